// naga takes the sign of an operation from its operands' types, computes a signed modulus through a
// float, and lacks the instructions that give a carry or the high half of a product.
// call: -2000000001, 7
// call: 2000000001, -7
// call: -1, 31
func @kernel(%a: i32, %b: i32) -> i32, i32, i32, i32, i32, i32, f32, f32, i32, bool, bool, i64, bool, bool {
  %count = and i32 %b, 31
  %quotient = sdiv i32 %a, %b
  %remainder = srem i32 %a, %b
  %arithmetic = ashr i32 %a, %count
  %logical = lshr i32 %a, %count
  %negated = sub i32 0, %a
  %zeros = add i32 (clz i32 %a), (add i32 (ctz i32 %a), (popcount i32 %a))
  %signed = sitofp i32 %a to f32
  %unsigned = uitofp i32 %a to f32
  %back = fptosi f32 (fmul %signed, 0.5) to i32
  %less = slt i32 %a, %b
  %below = ult i32 %a, %b
  %product = mul i64 (sext i32 %a to i64), (zext i32 %b to i64)
  %carry = uadd_overflows i32 %a, %b
  %too_large = smul_overflows i32 %a, %b
  return %quotient, %remainder, %arithmetic, %logical, %negated, %zeros, %signed, %unsigned, %back, %less, %below, %product, %carry, %too_large
}
