struct Body {
    var x: Int, y: Int, dx: Int, dy: Int
    mutating func advance(toward other: Body) {
        if other.x > x { dx += 1 } else if other.x < x { dx -= 1 }
        if other.y > y { dy += 1 } else if other.y < y { dy -= 1 }
        x += dx
        y += dy
    }
    var energy: Int { dx * dx + dy * dy }
}

public func kernel(_ seed: Int, _ steps: Int) -> Int {
    var a = Body(x: seed % 97, y: seed % 89, dx: 0, dy: 1)
    var b = Body(x: -40, y: 25, dx: 1, dy: 0)
    var (peak, left) = (0, steps)
    while left > 0 {
        a.advance(toward: b)
        b.advance(toward: a)
        if a.energy + b.energy > peak { peak = a.energy + b.energy }
        left -= 1
    }
    return peak
}
