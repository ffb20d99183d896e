struct Handle: ~Copyable { var id: Int; var uses = 0
  init(_ id: Int) { self.id = id }
  deinit { closed = closed &* 10 &+ id }
  borrowing func peek() -> Int { id + uses }
  mutating func touch() { uses += 1 }
  consuming func close() -> Int { uses } }
nonisolated(unsafe) var closed = 0
func double(_ x: consuming Int, _ y: borrowing Int) -> Int { x += copy y; return x }
public func kernel(_ n: Int, early: Bool) -> (Int, Int) {
  closed = 0; var r = 0
  do { var a = Handle(1); let b = Handle(2)
    for _ in 0..<n { a.touch() }
    r = a.peek() + b.peek()
    if early { r += a.close() }
    a = Handle(3); r += a.close(); r += b.peek() }
  return (double(r, n), closed)
}