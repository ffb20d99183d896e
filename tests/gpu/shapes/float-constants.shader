// naga refuses NaN and infinity, drops the sign of zero, and prints the greatest float too large.
// Chromium rejects constant expressions that overflow.
// call: 1
// call: 0
func @kernel(%a: i32) -> f32, f32, f32, f32, f32, f32, f32, f32 {
  %is_one = eq i32 %a, 1
  %zero: f32 = loop (%carried: f32 = -0.0, %n: i32 = %a) {
    if (eq i32 %n, 0) {
      exit_loop %carried
    }
    continue inf, (sub i32 %n, 1)
  }
  %greatest = select f32 %is_one, 3.4028235e38, -3.4028235e38
  return NaN, -inf, -0.0, %zero, %greatest, (fmul 3e38, 3e38), (fdiv 1.0, 0.0), (bitcast i32 0x7f800000 to f32)
}
