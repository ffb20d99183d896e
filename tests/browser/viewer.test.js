// Seeing: diffs, reasons, provenance, graphs and the pipeline.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  download,
  goToStep,
  lines,
  openFile,
  paste,
  press,
  program,
  sees,
  useSite,
} from "./harness.js";

const site = useSite();

test("a step shows what changed, and why", async (t) => {
  const page = await site.open(t, site.link({ focus: { step: "mem2reg" } }));
  assert.deepEqual(await lines(page, "#before .removed"), [
    "%slot = alloc_stack $Builtin.Int32",
    "store %x to %slot",
    "%value = load %slot",
    "dealloc_stack %slot",
  ]);
  assert.deepEqual(await page.locator("#before mark").allTextContents(), ["%value", "%value"]);
  assert.deepEqual(await page.locator("#after mark").allTextContents(), ["%x", "%x"]);
  await sees(page, ".reason", "%slot");
  await sees(page, ".step:has([aria-current])", /−4.*ms/);
  await page.getByRole("img", { name: "The calls still give the same answers" }).first().waitFor();
});

test("a refusal is given on request", async (t) => {
  const page = await site.open(t, site.link());
  assert.equal(await page.locator(".refusal").count(), 0);
  await press(page, /left alone/);
  await sees(page, ".refusal", "noinline");
});

test("unchanged lines and idle passes fold", async (t) => {
  const passes = ["mem2reg", "mem2reg", "mem2reg", "dce"];
  const source = program("slot.sil").replace(
    "  return %result",
    `${"  debug_value %result\n".repeat(9)}$&`,
  );
  const page = await site.open(t, site.link({ source, passes, focus: { step: "dce" } }));
  const count = (await lines(page, "#after")).length;
  await press(page, /unchanged lines/);
  assert.ok((await lines(page, "#after")).length > count);
  await press(page, "2 idle passes");
  await page.locator(".idle .pass", { hasText: "mem2reg" }).last().click();
  await sees(page, ".bar", "Nothing changes in this function");
});

test("any two steps can be compared", async (t) => {
  const page = await site.open(t, site.link({ focus: { step: "dce" } }));
  await page.getByLabel("Compare with").selectOption({ label: "the input" });
  await sees(page, "#before .removed", "alloc_stack");
  await sees(page, "#before .removed", "%dead");
  await sees(page, ".reason", /^mem2reg: /);
  await goToStep(page, "spirv");
  await page.getByLabel("Compare with").selectOption({ label: "after inline" });
  await sees(page, "#before .lowered", "add_Int32");
  await sees(page, "#after .lowered", "OpIAdd");
});

test("a pass can be followed one rewrite at a time", async (t) => {
  const source = program("slot.sil").replace(
    "  %value",
    "  %idle = alloc_stack $Builtin.Int8\n  dealloc_stack %idle\n  %value",
  );
  const page = await site.open(t, site.link({ source, passes: ["mem2reg"] }));
  const all = await lines(page, "#before .removed");
  await press(page, /rewrites$/);
  await sees(page, ".rewrite", "1 of");
  const count = Number(/of (\d+)/.exec(await page.locator(".rewrite strong").textContent())[1]);
  const removed = [];
  for (let rewrite = 1; rewrite <= count; rewrite++) {
    await sees(page, ".rewrite strong", `${rewrite} of`);
    removed.push(...(await lines(page, "#before .removed")));
    await press(page, "Next rewrite");
  }
  assert.deepEqual(removed.sort(), all.sort());
  await page.locator(".rewrite").waitFor({ state: "detached" });
});

test("a line is followed from its callee through SPIR-V to WGSL", async (t) => {
  const page = await site.open(t, site.link());
  await page.locator("#after .added", { hasText: "add_Int32" }).click();
  await sees(page, ".life > li", /input, in twice.*%sum/);
  await sees(page, ".life > li", /changed by mem2reg/);
  await sees(page, ".life > li", /spirv.*OpIAdd/);
  await sees(page, ".inspector", /1 use.*apply/);
  assert.equal((await lines(page, "#after .live")).length, 3);
  await page.locator(".life").getByRole("button", { name: "wgsl" }).click();
  await sees(page, "#after .selected", " + ");

  await goToStep(page, "inline");
  await page.locator("#before .line", { hasText: "%dead" }).click();
  await sees(page, ".life > li", "removed by dce");
});

test("a selected value shows its ownership", async (t) => {
  const source = `class Box {}
sil [ossa] @keep : $@convention(thin) (@guaranteed Box) -> @owned Box {
bb0(%box : @guaranteed $Box):
  %copy = copy_value %box
  return %copy
}`;
  const page = await site.open(t, site.link({ source, passes: [] }));
  await page.locator("#after .line", { hasText: "copy_value" }).click();
  await sees(page, ".facts", "$Box, owned");
  await page.locator(".inspector").getByRole("button", { name: "return %copy" }).click();
  await sees(page, ".facts", "is consumed here");
  await page.getByText("Why this stops short of the GPU").click();
  await sees(page, ".refused", "plain values");
});

test("opcodes explain themselves, in the panes and in the editor", async (t) => {
  const page = await site.open(t, site.link());
  await page.locator("#before [data-opcode=alloc_stack]").hover();
  await sees(page, "[role=tooltip]", /alloc_stack .*stack/);
  await page.locator(".cm-line .t-opcode", { hasText: "return" }).first().hover();
  await sees(page, "[role=tooltip]", /^return /);
});

test("a block has the same place in both graphs", async (t) => {
  const page = await site.open(t, site.link({ source: program("collatz-onone.sil") }));
  await press(page, "Graph");
  const place = (side, label) =>
    page.locator(`#${side} .block`, { hasText: label }).evaluate(({ style }) => style.cssText);
  assert.equal(await place("before", /bb1\d+ · cond_br/), await place("after", /bb1\d+ · cond_br/));
  await page.locator("#after .block.added").first().click();
  await sees(page, "#after .selected", /bb\d+/);
});

test("functions go by their Swift names", async (t) => {
  const page = await site.open(t, site.link({ source: program("collatz-onone.sil") }));
  await sees(page, "#before", 'function_ref @"successor(of:)"');
  await page.keyboard.press("m");
  await sees(page, "#before", "function_ref @$s4demo9successor");
  await page.keyboard.press("f");
  await page.getByRole("searchbox").fill("SUCC");
  await page.keyboard.press("Enter");
  await sees(page, "#function", "successor(of:)");
});

test("the pipeline can be edited, and taken to a terminal", async (t) => {
  const page = await site.open(t, site.link());
  await press(page, /^Pipeline/);
  await press(page, "Run mem2reg earlier");
  await press(page, "Remove dce");
  await press(page, /^simplify-cfg/);
  await press(page, "Close");
  await sees(page, ".timeline", /mem2reg.*inline/);
  await press(page, "Share");
  await sees(
    page,
    "#commands",
    "run input.sil --entry kernel --passes mem2reg,inline,simplify-cfg",
  );
  await press(page, "Close");
  await press(page, /^Pipeline/);
  await press(page, "-O");
  await sees(page, ".rail", "Pipeline: -O");
});

test("each stage can be downloaded", async (t) => {
  const page = await site.open(t, site.link());
  const starts = { dce: /sil_stage/, spirv: /^.{2}#/s, wgsl: /@compute/ };
  const names = [];
  for (const [step, contents] of Object.entries(starts)) {
    await goToStep(page, step);
    const { name, buffer } = await download(page, "Download this stage");
    assert.match(buffer.toString("latin1"), contents);
    names.push(name);
  }
  assert.deepEqual(names, ["dce.sil", "spirv.spv", "wgsl.wgsl"]);
});

test("an error shows its place, and the last good view stays, marked stale", async (t) => {
  const page = await site.open(t, site.link());
  const good = await lines(page, "#after");
  await paste(page, program("slot.sil").replace("(%n, %n)", "(%n, %nothing)"));
  await sees(page, ".problems", /error.*%nothing.*8:34.*builtin "add_Int32"/);
  await sees(page, ".cm-lintRange-error", /^%nothing$/);
  await sees(page, ".stale .bar", "Stale");
  assert.deepEqual(await lines(page, "#after"), good);
  await page.keyboard.press("ControlOrMeta+z");
  await page.locator(".stale").waitFor({ state: "detached" });
});

test("a long listing draws only what is visible", async (t) => {
  const step = (n) => `  %v${n + 1} = builtin "mul_Int32"(%v${n}, %v0) : $Builtin.Int32\n`;
  const body = Array.from({ length: 70_000 }, (_, n) => step(n)).join("");
  const source = `sil @long : $@convention(thin) (@inout Builtin.Int32, Builtin.Int32) -> Builtin.Int32 {
bb0(%p : $*Builtin.Int32, %v0 : $Builtin.Int32):\n${body}  return %v70000\n}\n`;
  const page = await site.open(t);
  await openFile(page, "long.sil", Buffer.from(source));
  await sees(page, "#function", "long");
  await sees(page, ".source", "too large to edit");
  assert.ok((await page.locator(".line").count()) < 200);
  await page.locator(".diff").evaluate((panes) => panes.scrollTo(0, panes.scrollHeight));
  await sees(page, "#after", "return %v70000");
});

test("a module can be pasted anywhere", async (t) => {
  const page = await site.open(t);
  await page.evaluate((text) => navigator.clipboard.writeText(text), program("slot.sil"));
  for (const target of [".cm-line >> nth=3", "h1"]) {
    await page.locator(target).click();
    await page.keyboard.press("ControlOrMeta+v");
    await sees(page, ".signature", "Builtin.Int32");
    await page.goBack();
    await sees(page, ".signature", "Int64");
  }
});

test("a file from PowerShell opens like any other", async (t) => {
  const page = await site.open(t);
  const text = `\ufeff${program("slot.sil").replaceAll("\n", "\r\n")}`;
  await openFile(page, "slot.sil", Buffer.from(text, "utf16le"));
  await sees(page, ".signature", "Builtin.Int32");
});

test("a dropped swiftc log gets the same views", async (t) => {
  const page = await site.open(t);
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "passes.log"));
    return transfer;
  }, program("passes.log"));
  await page.locator(".stage").dispatchEvent("drop", { dataTransfer });
  await sees(page, "#step", "AllocBoxToStack");
  await page.locator("#after .added", { hasText: "= alloc_stack" }).first().click();
  await sees(page, ".life", "made by AllocBoxToStack");
  await press(page, "Graph");
  await sees(page, "#after .block", "bb1");
});
