// naga or Chromium rejects a constant division by zero, a constant shift by the width or with a
// result that does not fit, and a constant index out of bounds, even where nothing reaches them.
// call: 5
// call: -9
array @memory[4]

func @kernel(%a: i32) -> i32, i32, i32, i32, i32, i32, i32, i32 {
  if (eq i32 %a, 100) {
    store @memory[9], %a
  }
  %by_zero = add i32 (udiv i32 %a, 0), (srem i32 %a, 0)
  %by_difference = sdiv i32 %a, (sub i32 1, 1)
  %out = add i32 (shl i32 %a, 32), (ashr i32 %a, 40)
  %least = sdiv i32 0x80000000, -1
  return %by_zero, %by_difference, %out, %least, (shl i32 -1, 4), (shl i32 1, 31), (sdiv i32 %a, 0x80000000), (load @memory[1])
}
