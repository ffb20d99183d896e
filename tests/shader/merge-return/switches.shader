// A return leaves the switch, and a test after the switch leaves the loop.
func @kernel(%a: i32) -> i32 {
  %sum: i32 = loop (%i: i32 = 0, %so_far: i32 = 0) {
    %step: i32 = switch i32 (add i32 %a, %i) {
      case 0, 1 { exit_switch 5 }
      case 2 { return %so_far }
      case 4 {
        if (eq i32 %i, 0) { return -1 }
        exit_switch (mul i32 %i, 3)
      }
      default { exit_switch 1 }
    }
    if (eq i32 %i, 2) { exit_loop %so_far }
    continue (add i32 %i, 1), (add i32 %so_far, %step)
  }
  return %sum
}
