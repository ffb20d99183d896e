// Past a set depth, guards stand side by side and pass on the values that later ones use.
func @kernel(%v0: i32) -> i32 {
  if (eq i32 %v0, 0) { return %v0 }
  %v1 = add i32 %v0, 10
  if (eq i32 %v0, 1) { return %v1 }
  %v2 = add i32 %v1, 10
  if (eq i32 %v0, 2) { return %v2 }
  %v3 = add i32 %v2, 10
  if (eq i32 %v0, 3) { return %v3 }
  %v4 = add i32 %v3, 10
  if (eq i32 %v0, 4) { return %v4 }
  %v5 = add i32 %v4, 10
  if (eq i32 %v0, 5) { return %v5 }
  %v6 = add i32 %v5, 10
  if (eq i32 %v0, 6) { return %v6 }
  %v7 = add i32 %v6, 10
  if (eq i32 %v0, 7) { return %v7 }
  %v8 = add i32 %v7, 10
  return %v8
}
