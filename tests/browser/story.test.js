// A new user's first session, and the three ways to run, on real WebGPU.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  answers,
  copy,
  download,
  goToStep,
  launch,
  lines,
  paste,
  press,
  program,
  sees,
  useSite,
} from "./harness.js";

const site = useSite({ webgpu: true });

async function openExample(t, title) {
  const page = await site.open(t);
  await press(page, "Open");
  await press(page, title);
  return page;
}

test("from swiftc's output to the GPU, and on to another browser", async (t) => {
  const page = await site.open(t);
  assert.ok(await page.locator(".line.added, .line.removed").count(), "the example shows a diff");

  await paste(page, program("collatz.sil"));
  await sees(page, ".signature", "(Int32, Int64)");
  const visited = [];
  while (visited.at(-1) !== "wgsl") {
    const current = await page.locator("[aria-current=step]").getAttribute("data-step");
    await press(page, "Next step");
    await page.locator(`[aria-current=step]:not([data-step="${current}"])`).waitFor();
    visited.push(await page.locator("#step").textContent());
    assert.notDeepEqual(await lines(page, "#before"), await lines(page, "#after"));
  }
  assert.ok(visited.includes("structurize") && visited.includes("spirv"), visited.join());
  await sees(page, "#before", "Op");
  await sees(page, "#after", "let ");

  // These are the answers of the native Swift binary.
  const swift = { 27: "111, 9232", "-1": "-1, -1", "3074457345618258603": "trap", 1: "0, 1" };
  const calls = ["27", "-1", "3074457345618258603", "1"];
  for (const call of calls) await page.getByLabel("New call").fill(call);
  const expected = calls.map((call) => swift[call]);
  assert.deepEqual(await answers(page), { interpreter: expected, gpu: expected });
  await sees(page, "#results .remark", "arithmetic overflow");

  await goToStep(page, "structurize");
  const shown = await lines(page, "#after");
  await press(page, "Share");
  const link = await copy(page, "Copy link");
  assert.ok(link.length < 2000, `${link.length} characters`);

  const plainBrowser = await launch({ webgpu: false });
  const other = await site.open(t, link, { browser: plainBrowser });
  t.after(() => plainBrowser.close());
  assert.equal(await other.locator("#step").textContent(), "structurize");
  assert.deepEqual(await lines(other, "#after"), shown);
  assert.deepEqual(await answers(other), { interpreter: expected, gpu: ["", "", "", ""] });
  await sees(other, ".gpu-note", "WebGPU");
});

test("a bad call is explained in its row, and the others still run", async (t) => {
  const page = await site.open(t, site.link({ calls: "1\nnine\n2\n" }));
  assert.deepEqual(await answers(page), { interpreter: ["2", "", "4"], gpu: ["2", "", "4"] });
  await sees(page, "#results .remark", "expected a whole number");
});

test("an endless loop runs out of fuel, and the next run works", async (t) => {
  const endless = program("slot.sil").replace("  return %sum", "  br spin\nspin:\n  br spin");
  const page = await site.open(t, site.link({ source: endless, calls: "1", passes: [] }));
  assert.deepEqual(await answers(page), { interpreter: ["out of fuel"], gpu: ["out of fuel"] });
  await paste(page, program("slot.sil"));
  await sees(page, "#results .gpu", /^2$/);
});

test("a range of a million calls is plotted and sampled", async (t) => {
  const run = { mode: "range", call: "-1000..<999_000" };
  const page = await site.open(t, site.link({ run }));
  await sees(page, "#range", "1,000,000 calls on WebGPU; 1,000 without a result");
  await sees(page, "#range", "The interpreter agrees on all 64 sampled lanes");
  await page.getByRole("img", { name: "the answers lie between 0 and 1997998" }).waitFor();
  await page.getByLabel("A call with one range").fill("0...2_000_000");
  await sees(page, "[role=alert]", "take larger steps");
});

test("a picture moves, can be paused, and its floats show their distance", async (t) => {
  const page = await openExample(t, /Ripples/);
  await sees(page, "#picture", "pixels on WebGPU");
  await sees(page, "#picture", /sampled lanes.*ULP|agrees on all/);
  const canvas = page.locator("#picture canvas");
  const first = await canvas.evaluate((element) => element.toDataURL());
  await page.waitForFunction((old) => document.querySelector("canvas").toDataURL() !== old, first);
  await press(page, "Pause");
  await page.locator('#picture[aria-busy="false"]').waitFor();
  await sees(page, "#picture button", "Play");

  await press(page, "Calls");
  const { interpreter, gpu } = await answers(page);
  const remarks = await page.locator("#results .remark").allTextContents();
  for (const [row, remark] of remarks.entries()) {
    assert.match(remark, interpreter[row] === gpu[row] ? /^✓/ : /^≈ \d+ ULPs? apart/);
  }
});

test("every example compiles down to WGSL and agrees with the interpreter", async (t) => {
  const page = await site.open(t);
  await press(page, "Open");
  const titles = await page.locator("dialog .menu strong").allTextContents();
  await press(page, "Close");
  for (const title of titles) {
    await press(page, "Open");
    await press(page, new RegExp(title));
    await page.waitForFunction(() => history.state.focus && !document.querySelector(".progress"));
    await press(page, "Calls");
    await answers(page);
    await sees(page, ".timeline", "wgsl");
    for (const remark of await page.locator("#results .remark").allTextContents()) {
      assert.match(remark, /^[✓≈]/, title);
    }
  }
});

test("pasted shader IR goes through merge-return and runs", async (t) => {
  const page = await openExample(t, /prime factors/);
  await sees(page, "#range", "calls on WebGPU");
  await goToStep(page, "structurize");
  const { buffer } = await download(page, "Download this stage");
  await paste(page, buffer.toString());
  await sees(page, ".source .language", "Shader IR");
  await sees(page, "#step", "merge-return");
  await press(page, "Calls");
  await page.getByLabel("New call").fill("360");
  const expected = ["6"];
  assert.deepEqual(await answers(page), { interpreter: expected, gpu: expected });
});
