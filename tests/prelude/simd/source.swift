struct H { var v: UInt64 = 7
 mutating func i<T: BinaryInteger>(_ x: T) { v = (v ^ UInt64(x._lowWord)) &* 0x100000001b3 &+ (v >> 29) }
 mutating func b(_ x: Bool) { i(x ? 1 : 2) }
 mutating func o<T: BinaryInteger>(_ x: T?) { if let x { i(x) } else { i(-77) } }
 mutating func f(_ x: Float) { i(x.isNaN ? 1 : x.bitPattern) }
 mutating func f(_ x: Double) { i(x.isNaN ? 1 : x.bitPattern) }
}
func hs<V: SIMD>(_ h: inout H, _ v: V) where V.Scalar: BinaryInteger { for i in v.indices { h.i(v[i]) } }
func hf<V: SIMD>(_ h: inout H, _ v: V) where V.Scalar == Float { for i in 0..<v.scalarCount { h.f(v[i]) } }
public func kernel(_ op: Int, _ a: Int, _ b: Int) -> UInt64 {
 var h = H()
 switch op {
 case 0: var v = SIMD3<Float>(Float(a), 2, Float(b)); let w = SIMD3(x: 1, y: Float(b), z: -0.0); v += w; v *= 2; v.x -= 1; v[1] = 5; hf(&h, v / w); hf(&h, -w); hf(&h, 2 - v); h.f(v.sum()); h.f(v.min()); hf(&h, v.squareRoot()); hf(&h, (v / 3).rounded(.down)); hf(&h, pointwiseMax(v, w)); h.b(v == w); h.b(v != .zero); hf(&h, SIMD4(v, 1)); hf(&h, v.addingProduct(w, w))
 case 1: h.f(SIMD2<Float>(repeating: -0.0).sum()); h.f(SIMD2<Float>(.nan, Float(a)).max()); hf(&h, SIMD2<Float>.one); hf(&h, SIMD4<Float>(SIMD4<Int32>(1, 2, Int32(a), 4))); hs(&h, SIMD2<Int32>(SIMD2<Float>(1.5, Float(b) / 2), rounding: .up)); hs(&h, SIMD2<Int32>(SIMD2<Float>(-1.5, 2.5)))
 case 2: var v = SIMD4<Int16>(1, Int16(a), Int16(b), -9); let w = v &* 3 &+ 1; hs(&h, w / 2); hs(&h, w % 5); hs(&h, ~v & w | 4); v &<<= 2; v &-= w; v ^= 3; hs(&h, v); h.i(v.min()); h.i(v.max()); hs(&h, v.nonzeroBitCount); hs(&h, v.evenHalf); hs(&h, v.oddHalf); hs(&h, SIMD4<UInt8>(clamping: w)); hs(&h, v[SIMD2<Int>(3, 0)])
 case 3: let v = SIMD4<Int32>(1, Int32(a), Int32(b), 4); let m = (v .> 1) .& (v .<= 5); h.b(any(m)); h.b(all(.!m .| (v .== 4))); h.b(m[1]); hs(&h, v.replacing(with: 0, where: m)); hs(&h, v.clamped(lowerBound: .zero, upperBound: .one)); h.i(v[b])
 case 4: let v = SIMD8<UInt8>(1, 2, 3, 4, 5, 6, 7, UInt8(b)); h.i(v.wrappedSum()); hs(&h, v.highHalf); let l: SIMD4<Int> = [1, a, b, 4]; hs(&h, l); h.i(SIMD16<Int8>(repeating: 3).wrappedSum()); h.i(SIMD64<Int8>(repeating: 3).wrappedSum())
 default: break
 }
 return h.v
}
