// Nothing reads the flag, so it goes; so does the `unreachable` that is now reached.
func @both_arms(%a: i32) -> i32 {
  if (eq i32 %a, 1) { return 10 } else { return 20 }
  unreachable
}

// A final return without a value needs no guard.
func @no_value(%a: i32) {
  if (eq i32 %a, 1) { return }
  return
}

// The exit that moves into the guard passes its values on through it.
func @nested(%a: i32) -> i32 {
  %r: i32 = if (ult i32 %a, 3) {
    %x: i32 = if (eq i32 %a, 1) { return 10 } else { exit_if 7 }
    exit_if (add i32 %x, %a)
  } else {
    exit_if 0
  }
  return %r
}

// Only an exit follows the inner `if`; an `unreachable` after a returning one becomes an exit.
func @only_exits(%a: i32) -> i32 {
  if (ult i32 %a, 2) {
    if (eq i32 %a, 1) { return 10 }
  } else {
    if (eq i32 %a, 2) { return 20 } else { return 30 }
    unreachable
  }
  return 40
}

// Successive guards nest, and the last return has a guard of its own.
func @kernel(%a: i32) -> i32 {
  call @no_value(%a)
  if (eq i32 %a, 4) { return (call @both_arms(%a)) }
  %b = add i32 (call @nested(%a)), (call @only_exits(%a))
  if (eq i32 %a, 2) { return %b }
  return (call @both_arms(%a))
}
