// Names that WGSL reserves, or that the entry point and naga use themselves, and a `continuing` region
// that uses a value of its loop's body.
// call: 3
var @input: i64 = -5

func @main(%loop: i32, %select: i32) -> i32 {
  var $fuel: i32 = 2
  %fn = select i32 (ult i32 %loop, %select), (load $fuel), %select
  return %fn
}

func @bitcast(%u32: i32) -> i32 {
  return (ashr i32 %u32, 1)
}

func @kernel(%7up: i32) -> i32, i64 {
  %var: i32 = loop (%i: i32 = 0, %sum: i32 = 0) continuing (%more: i32) {
    %next = add i32 %i, 1
    if (eq i32 %i, 9) {
      exit_loop %sum
    }
    switch i32 %i {
      case 2, 4 {
        continue %sum
      }
      default {
      }
    }
    continue (add i32 %sum, (call @main(%i, %7up)))
  } continuing {
    next_iteration %next, %more
  }
  return (call @bitcast(%var)), (load @input)
}
