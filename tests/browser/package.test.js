// The functions of the npm package, in Node. The page itself uses the module in a browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { optimize, parse, print } from "silscope";
import { program } from "./harness.js";

test("optimize returns a new module and leaves the old one", () => {
  const module = parse(program("slot.sil"));
  assert.deepEqual([module.ok, module.problems], [true, []]);
  assert.doesNotMatch(print(optimize(module)), /alloc_stack|%dead/);
  assert.match(print(optimize(module, { passes: ["dce"] })), /alloc_stack/);
  assert.match(print(module), /%dead/);
  assert.match(print(module, { operandTypes: true }), /return %result : \$Builtin.Int32/);
  assert.throws(() => optimize(module, { passes: ["magic"] }), /no pass named `magic`/);
});

test("places are counted in JavaScript's units", () => {
  const line = '  cond_fail %negative, "🙂" oops';
  const module = parse(program("slot.sil").replace('  cond_fail %negative, "negative"', line));
  const { location } = module.problems[0];
  assert.deepEqual([module.ok, location.line, location.column], [false, 16, 28]);
  assert.equal(line.slice(location.start, location.end), "oops");
  assert.throws(() => print(module), /^Error: 16:28: /);
});
