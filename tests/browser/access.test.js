// The keyboard, both themes, a phone, and axe-core's rules.
import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { answers, paste, press, sees, useSite } from "./harness.js";

const site = useSite();

async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => axe.run({ preload: false }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
    [],
  );
}

for (const colorScheme of ["light", "dark"]) {
  test(`no view has serious findings, in ${colorScheme}`, async (t) => {
    const page = await site.open(t, site.address, { colorScheme });
    await answers(page);
    await assertAccessible(page);
    await page.locator("#after .added").first().click();
    await sees(page, ".inspector", "allocbox-to-stack");
    await assertAccessible(page);
    await press(page, "Graph");
    await press(page, "Range");
    await sees(page, "#range", "calls in the interpreter");
    await assertAccessible(page);
    for (const key of ["o", "f", "p", "s", "?"]) {
      await page.keyboard.press(key);
      await page.locator("dialog").waitFor();
      await assertAccessible(page);
      await page.keyboard.press("Escape");
      await page.locator("dialog").waitFor({ state: "detached" });
    }
    await paste(page, "sil @broken : $(");
    await sees(page, ".problems", "error");
    await assertAccessible(page);
  });
}

test("the theme can be switched, and is remembered", async (t) => {
  const page = await site.open(t);
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await press(page, "Switch light and dark");
  await page.reload();
  await page.locator("#step").waitFor();
  assert.notEqual(await paper(), light);
});

test("the keyboard walks through steps and lines", async (t) => {
  const page = await site.open(t, site.link());
  await page.keyboard.press("ArrowRight");
  await sees(page, "#step", "mem2reg");
  await page.locator(".diff").focus();
  await page.keyboard.press("Shift+ArrowDown");
  await sees(page, ".inspector .subject", "alloc_stack");
  await page.keyboard.press("ArrowDown");
  await sees(page, ".inspector .subject", "store");
  await page.keyboard.press("ArrowLeft");
  await sees(page, "#after .selected", "store");
  await page.keyboard.press("Escape");
  await page.locator(".selected").first().waitFor({ state: "detached" });
  await page.keyboard.press("d");
  await page.locator(".dock").waitFor({ state: "hidden" });
});

test("a phone shows one part at a time, and nothing overflows", async (t) => {
  const phone = { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true };
  const page = await site.open(t, site.link(), phone);
  const parts = { Source: ".cm-editor", Run: "#results", Steps: ".timeline", Diff: ".unified" };
  for (const [part, selector] of Object.entries(parts)) {
    await press(page, part);
    const { x, width } = await page.locator(selector).boundingBox();
    assert.ok(x >= 0 && width > 350 && x + width <= 375, `${part} is ${width} wide`);
    await assertAccessible(page);
  }
  await press(page, "Steps");
  await press(page, /^dce/);
  await sees(page, "#before .removed", "%dead");
});
