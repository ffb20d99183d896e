// The benchmark's kernels. kernels.sil is their SIL:
//
//     swiftc -emit-sil -O -parse-as-library -module-name kernels kernels.swift

public func hash32(_ seed: UInt32, _ rounds: UInt32) -> UInt32 {
    var h = seed
    for round in 0..<rounds {
        h = (h ^ (h >> 16)) &* 0x85EB_CA6B
        h = (h ^ (h >> 13)) &* 0xC2B2_AE35
        h = (h ^ (h >> 16)) &+ round
    }
    return h
}

public func hash64(_ seed: UInt32, _ rounds: UInt32) -> UInt32 {
    var h = UInt64(seed)
    for _ in 0..<rounds {
        h &+= 0x9E37_79B9_7F4A_7C15
        h = (h ^ (h >> 30)) &* 0xBF58_476D_1CE4_E5B9
        h = (h ^ (h >> 27)) &* 0x94D0_49BB_1331_11EB
        h ^= h >> 31
    }
    return UInt32(truncatingIfNeeded: h ^ (h >> 32))
}

/// The position of a pixel of a 512 by 512 picture, from -1 to 1.
func position(_ pixel: UInt32) -> (Float, Float) {
    (Float(pixel & 511) / 256 - 1, Float((pixel >> 9) & 511) / 256 - 1)
}

public func mandelbrot(_ pixel: UInt32, _ limit: UInt32) -> UInt32 {
    let (u, v) = position(pixel)
    let (re, im) = (1.5 * u - 0.5, 1.5 * v)
    var (x, y): (Float, Float) = (0, 0)
    var steps: UInt32 = 0
    while steps < limit && x * x + y * y <= 4 {
        (x, y) = (x * x - y * y + re, 2 * x * y + im)
        steps += 1
    }
    return steps
}

func scene(_ x: Float, _ y: Float, _ z: Float) -> Float {
    let ball = (x * x + y * y + (z - 3) * (z - 3)).squareRoot() - 1
    let ring = (x * x + (z - 3) * (z - 3)).squareRoot() - 1.8
    return min(ball, (ring * ring + y * y).squareRoot() - 0.2, y + 1)
}

public func rayMarch(_ pixel: UInt32, _ limit: UInt32) -> Float {
    let (u, v) = position(pixel)
    let scale = 1 / (u * u + v * v + 1).squareRoot()
    var distance: Float = 0
    for _ in 0..<limit {
        let step = scene(u * scale * distance, v * scale * distance, scale * distance)
        if step < 0.001 || distance > 40 { break }
        distance += step
    }
    return distance
}

func lattice(_ x: Int32, _ y: Int32) -> Float {
    var h = UInt32(bitPattern: x) &* 374_761_393 &+ UInt32(bitPattern: y) &* 668_265_263
    h = (h ^ (h >> 13)) &* 1_274_126_177
    return Float(h >> 8) / 16_777_216
}

public func noise(_ pixel: UInt32, _ octaves: UInt32) -> Float {
    var (x, y) = position(pixel)
    var (sum, weight): (Float, Float) = (0, 0.5)
    for _ in 0..<octaves {
        let (left, top) = (x.rounded(.down), y.rounded(.down))
        let (column, row) = (Int32(left), Int32(top))
        let (s, t) = (x - left, y - top)
        let (across, down) = (s * s * (3 - 2 * s), t * t * (3 - 2 * t))
        let upper = lattice(column, row) * (1 - across) + lattice(column + 1, row) * across
        let lower = lattice(column, row + 1) * (1 - across) + lattice(column + 1, row + 1) * across
        sum += weight * (upper * (1 - down) + lower * down)
        (x, y, weight) = (y * 1.125 + 0.5, x * 1.125, weight * 0.75)
    }
    return sum
}
