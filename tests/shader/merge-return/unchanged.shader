// A function with no nested return, and an entry point, stay as they are.
func @kernel(%a: i32) -> i32 {
  %b: i32 = if (eq i32 %a, 1) { exit_if 5 } else { exit_if (add i32 %a, 1) }
  return %b
}

entry func @main() {
  if (eq i32 (lane), 0) { return }
  return
}
