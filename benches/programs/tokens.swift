enum Token {
    case digit(Int), plus, times, end
}

func token(at position: Int, in seed: Int) -> Token {
    let mixed = (position &* 7919 &+ seed) % 23
    switch mixed {
    case 0: return .end
    case 1, 2, 3: return .plus
    case 4, 5: return .times
    default: return .digit(mixed % 10)
    }
}

public func kernel(_ seed: Int, _ length: Int) -> Int {
    var (sum, product, number, position) = (0, 1, 0, 0)
    while position < length {
        switch token(at: position, in: seed) {
        case .digit(let digit): number = (number * 10 + digit) % 1000
        case .times: (product, number) = (product * number % 1009, 0)
        case .plus, .end: (sum, product, number) = (sum + product * number, 1, 0)
        }
        position += 1
    }
    return sum
}
