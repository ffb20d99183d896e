// The benchmark's kernels written directly, with no traps and no fuel. The benchmark puts the name of
// one in the place of KERNEL. The buffers are laid out as silscope's are.

@group(0) @binding(0) var<storage> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < input[0] {
        output[2 * id.x + 1] = bitcast<u32>(KERNEL(input[2 * id.x + 2], input[2 * id.x + 3]));
    }
}

fn hash32(seed: u32, rounds: u32) -> u32 {
    var h = seed;
    for (var round = 0u; round < rounds; round++) {
        h = (h ^ (h >> 16)) * 0x85ebca6bu;
        h = (h ^ (h >> 13)) * 0xc2b2ae35u;
        h = (h ^ (h >> 16)) + round;
    }
    return h;
}

// A 64-bit integer is its low word, then its high word.
fn multiply(a: vec2u, b: vec2u) -> vec2u {
    let first = (a.x >> 16) * (b.x & 0xffff) + (((a.x & 0xffff) * (b.x & 0xffff)) >> 16);
    let second = (a.x & 0xffff) * (b.x >> 16) + (first & 0xffff);
    let high = (a.x >> 16) * (b.x >> 16) + (first >> 16) + (second >> 16);
    return vec2(a.x * b.x, high + a.x * b.y + a.y * b.x);
}

fn xorshift(a: vec2u, by: u32) -> vec2u {
    return a ^ vec2((a.x >> by) | (a.y << (32 - by)), a.y >> by);
}

fn hash64(seed: u32, rounds: u32) -> u32 {
    var h = vec2(seed, 0);
    for (var round = 0u; round < rounds; round++) {
        let low = h.x + 0x7f4a7c15u;
        h = vec2(low, h.y + 0x9e3779b9u + u32(low < h.x));
        h = multiply(xorshift(h, 30), vec2(0x1ce4e5b9u, 0xbf58476du));
        h = multiply(xorshift(h, 27), vec2(0x133111ebu, 0x94d049bbu));
        h = xorshift(h, 31);
    }
    return h.x ^ h.y;
}

fn position(pixel: u32) -> vec2f {
    return vec2f(vec2(pixel, pixel >> 9) & vec2(511)) / 256 - 1;
}

fn mandelbrot(pixel: u32, limit: u32) -> u32 {
    let c = 1.5 * position(pixel) - vec2(0.5, 0);
    var z = vec2f();
    var steps = 0u;
    for (; (steps < limit) & (z.x * z.x + z.y * z.y <= 4); steps++) {
        z = vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    }
    return steps;
}

fn scene(p: vec3f) -> f32 {
    let q = p - vec3(0, 0, 3);
    return min(min(length(q) - 1, length(vec2(length(q.xz) - 1.8, q.y)) - 0.2), p.y + 1);
}

fn rayMarch(pixel: u32, limit: u32) -> f32 {
    let direction = normalize(vec3(position(pixel), 1));
    var distance = 0f;
    for (var n = 0u; n < limit; n++) {
        let step = scene(direction * distance);
        if (step < 0.001) | (distance > 40) {
            break;
        }
        distance += step;
    }
    return distance;
}

fn lattice(at: vec2i) -> f32 {
    var h = u32(at.x) * 374761393u + u32(at.y) * 668265263u;
    h = (h ^ (h >> 13)) * 1274126177u;
    return f32(i32(h >> 8)) * (1.0 / 16777216);
}

fn noise(pixel: u32, octaves: u32) -> f32 {
    var p = position(pixel);
    var sum = 0f;
    var weight = 0.5;
    for (var n = 0u; n < octaves; n++) {
        let corner = floor(p);
        let cell = vec2i(corner);
        let f = p - corner;
        let ease = f * f * (3 - 2 * f);
        let upper = mix(lattice(cell), lattice(cell + vec2(1, 0)), ease.x);
        let lower = mix(lattice(cell + vec2(0, 1)), lattice(cell + 1), ease.x);
        sum += weight * mix(upper, lower, ease.y);
        p = p.yx * 1.125 + vec2(0.5, 0);
        weight *= 0.75;
    }
    return sum;
}
