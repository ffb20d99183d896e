func @kernel(%a: i32) -> i32 {
  %is_big = ult i32 6, %a
  trap_if %is_big, "too big"
  trap_if (ult i32 6, %a), "checked already"
  %same: i32, %chosen: i32 = if (eq i32 %a, 1) { exit_if %a, 5 } else { exit_if %a, 6 }
  %r: i32 = loop (%i: i32 = 0, %fixed: i32 = %same, %unused: i32 = 1) {
    if (ule i32 %fixed, %i) { exit_loop (mul i32 %i, 1) }
    if %is_big { return 0 }
    continue (add i32 %i, 1), %fixed, (mul i32 %unused, 3)
  }
  return (add i32 %r, %chosen)
}
