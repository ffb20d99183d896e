struct Matrix<T: Numeric> { var a, b, c, d: T
  static var identity: Self { Self(a: 1, b: 0, c: 0, d: 1) }
  static func * (x: Self, y: Self) -> Self {
    let p: T = x.a * y.a + x.b * y.c; let q: T = x.a * y.b + x.b * y.d
    let r: T = x.c * y.a + x.d * y.c; let s: T = x.c * y.b + x.d * y.d
    return Self(a: p, b: q, c: r, d: s) }
  func power(_ n: some BinaryInteger) -> Self { var (r, m, k) = (Self.identity, self, n)
    while k > 0 { if !k.isMultiple(of: 2) { r = r * m }; k /= 2; if k != 0 { m = m * m } }
    return r } }
extension Matrix: Equatable where T: Equatable {}
public func kernel(_ n: UInt8) -> (Int32, Float, Bool) {
  let f = Matrix<Int32>(a: 1, b: 1, c: 1, d: 0).power(n)
  return (f.b, Matrix<Float>(a: 0.5, b: 1, c: 0, d: 2).power(Int(n)).b, f == .identity)
}