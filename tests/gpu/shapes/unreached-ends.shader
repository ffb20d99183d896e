// Chromium rejects a function whose end has no return and a loop with no exit, even if neither is
// reached. naga refuses an undefined value inside a function.
// call: 1
// call: 2
func @spin() -> i32 {
  loop {
    continue
  }
  unreachable
}

func @never() -> i32, f32 {
  unreachable
}

func @kernel(%a: i32) -> i32 {
  %unused: i32, %b: i32 = if (eq i32 %a, 100) {
    %x, %y = call @never()
    exit_if %x, (call @spin())
  } else {
    exit_if undef, (add i32 %a, 1)
  }
  if (ult i32 %a, 1000) {
    return %b
  }
  unreachable
}
