struct SplitMix: RandomNumberGenerator { var state: UInt64
  mutating func next() -> UInt64 { state &+= 0x9E3779B97F4A7C15; var z = state
    z = (z ^ (z >> 30)) &* 0xBF58476D1CE4E5B9; z = (z ^ (z >> 27)) &* 0x94D049BB133111EB; return z ^ (z >> 31) } }
public func kernel(seed: UInt64, rolls: Int) -> (Int, Float, Bool) {
  var g = SplitMix(state: seed); var total = 0
  for _ in 0..<rolls { total += Int.random(in: 1...6, using: &g) }
  total += Int(UInt8.random(in: 0..<200, using: &g)) + Int(Int32.random(in: -5..<5, using: &g))
  return (total, Float.random(in: 0..<1, using: &g), Bool.random(using: &g))
}