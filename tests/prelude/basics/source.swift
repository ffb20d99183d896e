struct H { var v: UInt64 = 7
 mutating func i<T: BinaryInteger>(_ x: T) { v = (v ^ UInt64(x._lowWord)) &* 0x100000001b3 &+ (v >> 29) }
 mutating func b(_ x: Bool) { i(x ? 1 : 2) }
 mutating func o<T: BinaryInteger>(_ x: T?) { if let x { i(x) } else { i(-77) } }
 mutating func f(_ x: Float) { i(x.isNaN ? 1 : x.bitPattern) }
 mutating func f(_ x: Double) { i(x.isNaN ? 1 : x.bitPattern) }
}
struct Flags: OptionSet { let rawValue: UInt8; static let a = Flags(rawValue: 1), b = Flags(rawValue: 2), c = Flags(rawValue: 4) }
enum Level: Int, Comparable, CaseIterable { case low, mid, high; static func < (l: Level, r: Level) -> Bool { l.rawValue < r.rawValue } }
enum Size: Comparable { case small, large }
struct Money: Comparable, AdditiveArithmetic { var cents: Int; static var zero: Money { Money(cents: 0) }
 static func < (l: Money, r: Money) -> Bool { l.cents < r.cents }
 static func + (l: Money, r: Money) -> Money { Money(cents: l.cents + r.cents) }
 static func - (l: Money, r: Money) -> Money { Money(cents: l.cents - r.cents) } }
enum E: Error { case bad }
func check(_ x: Int) throws(E) -> Int { if x < 0 { throw .bad }; return x }
func lerp<F: BinaryFloatingPoint>(_ a: F, _ b: F, _ n: Int) -> F { let d: F = (b - a) * 0.25; let e: F = F(n) / 3; let g: F = abs(-a).rounded(.up); let r: F = (a + d + e).squareRoot(); return r + .pi + g }
func gcd<T: BinaryInteger>(_ a: T, _ b: T) -> T { b == 0 ? a : gcd(b, a % b) }
func bits<T: FixedWidthInteger>(_ x: T) -> Int { let a: T = x &<< 3; let b: T = x >> 2; var n = (a | b).nonzeroBitCount; n += T.bitWidth; let half: T = T.max / 2; if half > x { n += 1 }; n += Int(truncatingIfNeeded: x); let t = T(truncatingIfNeeded: 1000 as Int); return n + Int(t & 7) }
func norm<T: SignedNumeric & Comparable>(_ x: T) -> T { abs(x) * 2 + min(x, 3) }
public func kernel(_ op: Int, _ a: Int, _ b: Int) -> UInt64 {
 var h = H()
 switch op {
 case 0: var f: Flags = [.a, .c]; f.insert(Flags(rawValue: UInt8(b))); h.b(f.contains(.b)); h.o(f.remove(.a)?.rawValue); h.i(f.union(.b).subtracting(.c).rawValue); h.b(f.isEmpty); h.b(f.isSubset(of: [.a, .b, .c])); h.b(f.isDisjoint(with: .b)); f.formSymmetricDifference(.a); h.b(f == .a); h.i(f.rawValue)
 case 1: let l = Level(rawValue: a) ?? .high; h.b(l >= .mid); h.b(l != .low); h.i(max(l, .mid).rawValue); h.b((Level.low ... .mid).contains(l)); h.b((a > 0 ? Size.small : .large) < .large); for c in Level.allCases { h.i(c.rawValue) }
 case 2: var m = Money(cents: a), n = Money(cents: b); m += n; m -= Money(cents: 1); swap(&m, &n); h.i(min(m, n).cents); h.b(m <= n); h.b(m != n); h.i(max(a, b, 3)); h.i(min(a, b, 3, -1))
 case 3: let o: Int? = a > 0 ? a : nil, p: Int? = b > 3 ? b : nil; h.b(o == p); h.b(o != 1); h.b(nil == o); h.o(o ?? p); h.o(o.map { $0 + 1 }); h.o(o.flatMap { $0 > 1 ? $0 : nil }); var t = a > b; t.toggle(); h.b(t != (a == 0)); h.b((a, b) < (1, 10)); h.b((a, b) == (0, 0)); h.b((a, b, 1) >= (2, 4, 1)); h.i(o!)
 case 4: let r = Result { () throws(E) -> Int in try check(a) }; h.o(try? r.map { $0 + b }.get()); precondition(b != 4, "four"); assert(b >= 0); if b == 5 { fatalError() }
 case 5: h.f(lerp(Float(a), 7, b)); h.f(lerp(Double(b), 7, a)); h.i(gcd(UInt16(b), 12)); h.i(norm(Int8(a))); h.f(norm(Double(a))); h.i(unsafeBitCast(Float(a), to: UInt32.self))
 case 6: h.i(bits(Int16(a))); h.i(bits(UInt8(b)))
 case 7: var x = (0..<b).map { $0 * a % 5 }; x.append(3); x += [9, 1]; x.insert(7, at: 1); h.i(x.remove(at: 0)); x[0] += 2; x.swapAt(0, 1); let y = x; x.sort(); x.reverse(); for v in x + y { h.i(v) }; h.i(x.removeLast()); h.o(x.popLast()); h.b(x == y); h.o(y.sorted(by: >).first); h.i(y.filter { $0 > 1 }.count); h.i(y.compactMap { $0 > 2 ? $0 : nil }.count); h.i(Array(y.reversed())[0]); x.removeAll(); h.b(x.isEmpty); h.i(y[b + a])
 case 8: let y = [4, a, b, 2]; for v in y[1...] { h.i(v) }; h.i(y.dropFirst().reduce(0, +)); h.i(y.prefix(2).count); h.i(y[1..<3].max()!); h.i(Array(y.suffix(2))[0])
 default: break
 }
 return h.v
}
