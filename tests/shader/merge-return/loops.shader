// The continuing region must not run after a return, and still sees the body's values.
func @with_continuing(%a: i32) -> i32 {
  var $rounds: i32 = 0
  %total: i32 = loop (%i: i32 = 0) {
    %next = add i32 %i, 1
    if (eq i32 %i, 3) { exit_loop (load $rounds) }
    if (eq i32 %i, %a) { return %next }
    continue
  } continuing {
    store $rounds, %next
    next_iteration %next
  }
  return (mul i32 %total, 100)
}

// The loop is left only by returning.
func @only_returns(%a: i32) -> i32 {
  loop (%i: i32 = 0) {
    if (ule i32 %a, %i) { return %i }
    continue (add i32 %i, 2)
  }
  unreachable
}

func @unconditional(%a: i32) -> i32 {
  loop { return %a }
  unreachable
}

// Inside a loop, an `unreachable` stays, behind the test of the flag.
func @kernel(%a: i32) -> i32 {
  loop {
    loop {
      if (eq i32 %a, 4) { return (call @unconditional(%a)) }
      exit_loop
    }
    if (eq i32 %a, 5) { return (call @only_returns(%a)) } else { return (call @with_continuing(%a)) }
    unreachable
  }
  unreachable
}
