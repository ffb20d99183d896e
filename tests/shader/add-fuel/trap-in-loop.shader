// The first failure is the one that counts, though the lane runs on.
func @kernel(%a: i32) -> i32 {
  %r: i32 = loop (%i: i32 = %a) {
    trap_if (eq i32 %i, 2), "two"
    trap_if (ult i32 %i, 3), "less than \"three\""
    if (ult i32 4, %i) { exit_loop %i }
    continue (add i32 %i, 1)
  }
  return %r
}
