struct H { var v: UInt64 = 7
 mutating func i<T: BinaryInteger>(_ x: T) { v = (v ^ UInt64(x._lowWord)) &* 0x100000001b3 &+ (v >> 29) }
 mutating func b(_ x: Bool) { i(x ? 1 : 2) }
 mutating func o<T: BinaryInteger>(_ x: T?) { if let x { i(x) } else { i(-77) } }
 mutating func f(_ x: Float) { i(x.isNaN ? 1 : x.bitPattern) }
 mutating func f(_ x: Double) { i(x.isNaN ? 1 : x.bitPattern) }
}
struct Squares: RandomAccessCollection { let endIndex: Int; var startIndex: Int { 0 }; subscript(i: Int) -> Int { i * i } }
struct Down: Sequence { let n: Int; func makeIterator() -> It { It(n: n) }
 struct It: IteratorProtocol { var n: Int; mutating func next() -> Int? { n -= 1; return n < 0 ? nil : n } } }
struct Bad: Error {}
func total<S: Sequence>(_ s: S) -> S.Element where S.Element: AdditiveArithmetic { var t = S.Element.zero; for x in s { t += x }; return t }
func ends<C: BidirectionalCollection>(_ c: C) -> (C.Element?, C.Element?, Int, Bool) { (c.first, c.last, c.count, c.isEmpty) }
public func kernel(_ op: Int, _ a: Int, _ b: Int) -> UInt64 {
 var h = H()
 switch op {
 case 0: for x in (a...b).reversed() { h.i(x) }; for x in (a..<b).reversed() { h.i(x) }
 case 1: for x in stride(from: Int8(a), through: 127, by: b * 9) { h.i(x) }; for x in stride(from: UInt8(b), to: 255, by: 50) { h.i(x) }; for x in stride(from: UInt8(b), through: 0, by: -2) { h.i(x) }
 case 2: for x in stride(from: Float(a), to: Float(b), by: 0.1) { h.f(x) }; for x in stride(from: Double(b), through: Double(a), by: -0.7) { h.f(x) }
 case 3: let r = a..<b; h.i(r.count); h.b(r.isEmpty); h.o(r.first); h.o(r.last); h.b(r.contains(3)); h.b(r.overlaps(2..<4)); h.b(r.overlaps(0...1)); h.i(r.clamped(to: 2..<5).count); h.b(r == 1..<9); h.i(ClosedRange(r).upperBound)
 case 4: let r = a...b; h.i(r.count); h.o(r.first); h.o(r.last); h.i(r.clamped(to: 2...5).lowerBound); h.i(Range(r).upperBound); h.o(r.min()); h.o(r.max()); switch b { case ..<0: h.i(1); case 0...3: h.i(2); case 9...: h.i(3); default: h.i(4) }
 case 5: for x in (a..<b).dropFirst() { h.i(x) }; for x in (a...b).dropLast(2) { h.i(x) }; for x in (a...b).prefix(3) { h.i(x) }; for x in (a..<b).suffix(2) { h.i(x) }
 case 6: for x in Down(n: b).prefix(3) { h.i(x) }; for x in Down(n: b).dropFirst(2) { h.i(x) }; for (i, x) in zip(1..., Down(n: b)) { h.i(i * x) }
 case 7: let s = Squares(endIndex: b); for x in s { h.i(x) }; for x in s.reversed() { h.i(x) }; h.i(s.count); h.o(s.firstIndex(of: 4)); h.o(s.lastIndex { $0 < 10 }); h.o(s.last { $0 % 2 == 0 }); for i in s.indices { h.i(i) }; h.b(s.contains(9))
 case 8: h.i(total(a...b)); h.f(total(stride(from: 0.5, to: 4, by: 1))); h.i(total(Down(n: b))); let e = ends(a..<b); h.o(e.0); h.o(e.1); h.i(e.2); h.b(e.3); h.o(ends(a...b).1); h.i(ends(Squares(endIndex: b)).2)
 case 9: h.i((a...b).reduce(into: 1) { $0 += $1 }); h.i((a...b).count { $0 % 2 == 0 }); (a..<b).forEach { h.i($0) }; h.o((a...b).min { $0 % 3 < $1 % 3 }); h.o((a...b).max { $0 % 3 < $1 % 3 }); h.b((a..<b).contains { $0 > 4 }); h.b((a..<b).elementsEqual(1...8))
 case 10: for x in sequence(first: b, next: { $0 > 1 ? $0 / 2 : nil }) { h.i(x) }; for x in sequence(state: (0, 1), next: { (s: inout (Int, Int)) -> Int? in s = (s.1, s.0 + s.1); return s.0 }).prefix(b) { h.i(x) }; for x in repeatElement(a, count: b) { h.i(x) }
 case 11: for x in (a...).lazy.map({ $0 * 3 }).prefix(while: { $0 < 20 }) { h.i(x) }; let m = (a..<b).lazy.map { $0 + b }; h.i(m.count); h.o(m.last); for x in m.reversed() { h.i(x) }; h.o((a...b).lazy.filter { $0 % 4 == 0 }.first); h.i((a...b).lazy.filter { $0 > 2 }.count)
 case 12: do { h.i(try (a...b).reduce(0) { if $1 == 7 { throw Bad() }; return $0 + $1 }) } catch { h.i(-1) }
 case 13: for x in (a...b).lazy.map({ $0 + 1 }).map({ $0 * 2 }) { h.i(x) }; for x in (a...b).lazy.filter({ $0 > 1 }).filter({ $0 < 7 }) { h.i(x) }; for x in (a...b).lazy.compactMap({ $0 > 2 ? $0 : nil }) { h.i(x) }
 default: break
 }
 return h.v
}
