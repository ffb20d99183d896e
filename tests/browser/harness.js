// Serves dist/ and drives Chromium. Any uncaught error, breach of the content security policy or
// request to another host fails the test in which it happens.
import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { after, before } from "node:test";
import { chromium } from "playwright-core";
import { encodeLink } from "../../pkg/node.js";

const WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

export function program(name) {
  return readFileSync(new URL(`../programs/${name}`, import.meta.url), "utf8");
}

export function launch({ webgpu }) {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
    args: ["--disable-quic", ...(webgpu ? WEBGPU : [])],
  });
}

export async function startServer() {
  const server = spawn(process.execPath, ["web/serve.js"], { env: { ...process.env, PORT: "0" } });
  const [greeting] = await once(server.stdout, "data");
  return { address: /http\S+/.exec(greeting)[0], stop: () => server.kill() };
}

/** Starts a server and a browser for the tests of one file. */
export function useSite({ webgpu = false } = {}) {
  const site = {
    /** A link to `slot.sil`, or to whatever the changes say. */
    link(changes = {}) {
      const passes = ["inline", "mem2reg", "dce"];
      const scene = { source: program("slot.sil"), passes, calls: "4\n-1\n", focus: {} };
      return encodeLink({ ...scene, run: { mode: "calls" }, ...changes }, site.address);
    },

    /** Opens an address as a new user, and waits for the panes. */
    async open(t, address = site.address, { browser = site.browser, ...options } = {}) {
      const context = await browser.newContext({
        viewport: { width: 1440, height: 900 },
        permissions: ["clipboard-read", "clipboard-write"],
        ...options,
      });
      const faults = [];
      context.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 60_000));
      context.on("weberror", (error) => faults.push(error.error().message));
      context.on("console", (message) => {
        if (message.text().includes("Content Security Policy")) faults.push(message.text());
      });
      context.on("request", (request) => {
        const url = request.url().replace(/^blob:/, "");
        if (!url.startsWith("http://127.0.0.1:")) faults.push(`request to ${url}`);
      });
      t.after(async () => {
        await context.close();
        assert.deepEqual(faults, []);
      });
      const page = await context.newPage();
      await page.goto(address);
      await page.locator("#after .line").first().waitFor();
      return page;
    },
  };
  before(async () => {
    Object.assign(site, await startServer(), { browser: await launch({ webgpu }) });
  });
  after(async () => {
    site.stop();
    await site.browser.close();
  });
  return site;
}

/** Waits until the element's text matches. */
export async function sees(page, selector, text) {
  await page.locator(selector, { hasText: text }).first().waitFor();
}

export function press(page, name) {
  return page
    .getByRole("button", { name, exact: typeof name === "string" })
    .first()
    .click();
}

export async function goToStep(page, pass) {
  const name = new RegExp(`^${pass}$`);
  await page.locator(".timeline .pass", { hasText: name }).first().click();
  await sees(page, "#step", name);
}

/** Replaces the whole source through the clipboard. */
export async function paste(page, text) {
  await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  await page.getByLabel("SIL source").focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.press("ControlOrMeta+v");
}

export function clipboard(page) {
  return page.evaluate(() => navigator.clipboard.readText());
}

export async function copy(page, button) {
  await press(page, button);
  await sees(page, "button", "Copied");
  return clipboard(page);
}

export async function answers(page) {
  await page.locator('#results[aria-busy="false"] .gpu').first().waitFor({ state: "attached" });
  const column = (name) => page.locator(`#results .${name}`).allTextContents();
  return { interpreter: await column("interpreter"), gpu: await column("gpu") };
}

/** The lines of one pane that match a selector, without their signs. */
export async function lines(page, selector) {
  return (await page.locator(`${selector} code`).allTextContents()).map((line) => line.trim());
}

export async function download(page, button) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return { name: file.suggestedFilename(), buffer: readFileSync(await file.path()) };
}

export async function openFile(page, name, buffer) {
  await press(page, "Open");
  await page.locator("input[type=file]").setInputFiles({ name, buffer, mimeType: "text/plain" });
}
