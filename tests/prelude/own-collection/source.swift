struct Ring { var slots = (0, 0, 0, 0); var head = 0
  subscript(i: Int) -> Int { get { switch i % 4 { case 0: slots.0; case 1: slots.1; case 2: slots.2; default: slots.3 } }
    set { switch i % 4 { case 0: slots.0 = newValue; case 1: slots.1 = newValue; case 2: slots.2 = newValue; default: slots.3 = newValue } } } }
extension Ring: MutableCollection, RandomAccessCollection { var startIndex: Int { 0 }; var endIndex: Int { 4 } }
public func kernel(_ seed: Int) -> (Int, Int, Int, Bool) {
  var r = Ring()
  for (i, x) in sequence(first: seed, next: { $0 * 7 % 31 }).prefix(4).enumerated() { r[i] = x }
  r.swapAt(0, 3); let before = r[0]
  r.sort(); r.reverse()
  return (before, r[0] - r[3], r.dropFirst().prefix { $0 > 5 }.count, r.starts(with: r.prefix(2)))
}