// Links, files, drafts and the browser's history.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  answers,
  copy,
  download,
  goToStep,
  lines,
  openFile,
  paste,
  press,
  program,
  sees,
  startServer,
  useSite,
} from "./harness.js";

const site = useSite();
const mine = program("slot.sil").replaceAll("twice", "mine");

test("a link restores source, pipeline, function, step, selection and calls", async (t) => {
  const page = await site.open(t, site.link({ passes: ["inline", "dce", "mem2reg", "dce"] }));
  await page.getByLabel("New call").fill("21");
  await goToStep(page, "mem2reg");
  await page.locator("#before .line", { hasText: "= alloc_stack" }).click();
  await sees(page, ".inspector", "removed by mem2reg");
  await press(page, "Share");

  const other = await site.open(t, await copy(page, "Copy link"));
  await sees(other, "#step", "mem2reg");
  await sees(other, "#before .selected", "alloc_stack");
  await sees(other, ".timeline", /inline.*dce.*mem2reg/);
  await sees(other, ".cm-line", "Small enough to read whole");
  assert.deepEqual((await answers(other)).interpreter, ["8", "trap", "42"]);
});

test("a cut-off, oversized or newer link says so", async (t) => {
  const links = {
    "cut off": site.link().slice(0, -20),
    "too large": `${site.address}#1.${"A".repeat(600_000)}`,
    "newer silscope": `${site.address}#2.AAAA`,
  };
  for (const [message, link] of Object.entries(links)) {
    await sees(await site.open(t, link), ".notice", message);
  }
});

test("one function's step can be shared by itself", async (t) => {
  const page = await site.open(t, site.link({ focus: { step: "mem2reg" } }));
  const reasons = await page.locator(".reason").allTextContents();
  await press(page, "Share");
  await press(page, "Only this function’s step");
  const other = await site.open(t, await copy(page, "Copy link"));
  await sees(other, ".source", "without its source");
  assert.deepEqual(await lines(other, "#before"), await lines(page, "#before"));
  assert.deepEqual(await other.locator(".reason").allTextContents(), reasons);
});

test("a scene can be saved as a file and opened again", async (t) => {
  const page = await site.open(t, site.link({ focus: { step: "dce" } }));
  await press(page, "Share");
  const { name, buffer } = await download(page, "Save as a file");
  const other = await site.open(t);
  await openFile(other, name, buffer);
  await sees(other, "#before .removed", "%dead");
});

test("a step can be copied as a Markdown diff", async (t) => {
  const page = await site.open(t, site.link({ focus: { step: "dce" } }));
  await press(page, "Share");
  const markdown = await copy(page, "Copy as Markdown diff");
  assert.match(markdown, /^```diff\n@@ dce on kernel @@\n.*\n- +%dead = builtin.*\n```\n$/s);
});

test("the embedded page shows only the step, and keeps nothing", async (t) => {
  const page = await site.open(t, site.link({ focus: { step: "mem2reg" } }));
  await press(page, "Share");
  const embedded = await site.open(t, /src="(.*?)"/.exec(await copy(page, "Copy embed code"))[1]);
  assert.equal(await embedded.locator(".rail, .dock, .masthead").count(), 0);
  await press(embedded, "Next step");
  await sees(embedded, "#step", "dce");
  assert.equal(await embedded.evaluate(() => localStorage.length), 0);
});

test("a draft survives a reload, an example, a link and an edit to that link", async (t) => {
  const page = await site.open(t);
  await paste(page, mine);
  await sees(page, ".cm-line", "@mine");
  await page.reload();
  await sees(page, ".cm-line", "@mine");

  await press(page, "Open");
  await press(page, /two yields/);
  await sees(page, ".cm-line", "Two yields");
  await page.goBack();
  await sees(page, ".cm-line", "@mine");

  await page.goto(site.link());
  await sees(page, ".cm-line", "@twice");
  await paste(page, mine.replaceAll("mine", "edited"));
  await page.waitForURL(site.address);
  await page.goBack();
  await sees(page, ".cm-line", "@twice");

  await press(page, "Open");
  assert.equal(await page.locator("#drafts li").count(), 2);
  await page.locator("#drafts li button").nth(2).click();
  await sees(page, ".cm-line", "@mine");
});

test("a draft of format 1 still opens", async (t) => {
  const page = await site.open(t);
  const sample = readFileSync("crate/driver/tests/samples/scene-1.silscope", "utf8");
  await page.evaluate((text) => localStorage.setItem("silscope.draft.sample", text), sample);
  const later = await page.context().newPage();
  await later.goto(site.address);
  await sees(later, "#before .removed", "%unused");
});

test("text from a link stays text", async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const source = program("slot.sil").replace(
    "  %dead",
    `  %text = string_literal utf8 "${markup}"\n  %dead`,
  );
  const page = await site.open(t, site.link({ source, calls: markup }));
  await sees(page, "#after", markup);
  await page.goto(site.link({ passes: [markup] }));
  await sees(page, ".problems", markup);
  assert.equal(await page.locator("main img").count(), 0);
});

test("the site works offline after the first visit", async (t) => {
  const server = await startServer();
  t.after(server.stop);
  const page = await site.open(t, server.address);
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  server.stop();
  await page.reload();
  await press(page, "Open");
  await press(page, /two entries/);
  await sees(page, "#results .interpreter", "87730");
});
