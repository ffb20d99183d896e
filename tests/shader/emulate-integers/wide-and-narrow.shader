func @kernel(%a: i64) -> i64, i8, bool {
  %sum = add i64 %a, 0xffffffff
  %shifted = lshr i64 %sum, 4
  %small = trunc i64 %shifted to i8
  %wrapped = mul i8 %small, 3
  %is_negative = slt i8 %wrapped, 0
  return %shifted, %wrapped, %is_negative
}
