import assert from "node:assert/strict";
import { test } from "node:test";
import { copy, lines, openFile, press, program, sees, useSite } from "./harness.js";

const site = useSite();

test("a lesson drives the view, keeps an answer back, and survives a reload", async (t) => {
  const page = await site.open(t);
  await press(page, "Lessons");
  await press(page, /Dead code, with lifetimes/);
  await sees(page, ".lesson h3", "Nothing uses these");
  await press(page, "Continue");
  await sees(page, ".question", "the cube, the sum, or both?");
  await sees(page, "#step", "input");
  assert.equal(await page.getByText("Only the cube").count(), 0);

  await press(page, "Reveal");
  await sees(page, "#step", "dce");
  await page.reload();
  await sees(page, ".lesson", "Only the cube");
  await sees(page, "#step", "dce");
  assert.ok(!(await lines(page, "#after")).join().includes("mul_Int32"));

  await page.goBack();
  await sees(page, ".lesson button", "Reveal");
  await press(page, "Open");
  assert.equal(await page.locator("#drafts li").count(), 0);
});

test("a teacher's own lesson opens from a file and travels as a link, as text", async (t) => {
  const fence = "```";
  const lesson = [
    "# Slots",
    `${fence}sil\n${program("slot.sil")}${fence}`,
    "## Promote",
    "Mind the `<img src=x onerror=alert(1)>`. <script>alert(2)</script>",
    `${fence}view\npasses: inline, mem2reg\nstep: mem2reg\n${fence}`,
  ].join("\n\n");
  const page = await site.open(t);
  await openFile(page, "slots.md", Buffer.from(lesson));
  await sees(page, "#step", "mem2reg");
  await press(page, "Share");

  const student = await site.open(t, await copy(page, "Copy link"));
  await sees(student, ".lesson", "<img src=x onerror=alert(1)>");
  await sees(student, "#step", "mem2reg");
  assert.equal(await student.locator(".lesson :is(img, script)").count(), 0);
});

test("a broken lesson is refused with its line", async (t) => {
  const page = await site.open(t);
  await openFile(page, "notes.md", Buffer.from("# Notes\n\n## First\n"));
  await sees(page, ".notice", "line 3 of the lesson");
});
