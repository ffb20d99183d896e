// Times the wasm module and the page in Chromium, on the inputs that the command's benchmark wrote.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { launch, openFile, sees, startServer } from "../tests/browser/harness.js";

const SIX_PASSES = ["sroa", "mem2reg", "constant-propagation", "cse", "simplify-cfg", "dce"];
const folder = join(process.env.CARGO_TARGET_DIR ?? "target", "tmp");
const input = (name) => readFileSync(join(folder, name));
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
const report = (job, milliseconds) =>
  console.log(`  ${job.padEnd(44)}${milliseconds.toFixed(1).padStart(8)} ms`);

async function timeModule(page, address) {
  await page.route("**/pkg/*", (route) =>
    route.fulfill({ path: `.${new URL(route.request().url()).pathname}` }),
  );
  await page.goto(`${address}pkg/silscope.js`);
  for (const name of ["orbit-small", "orbit-large", "tokens-small", "tokens-large"]) {
    const time = async ([source, passes]) => {
      const { default: init, parse, optimize, print } = await import("/pkg/silscope.js");
      await init();
      const once = () => {
        const start = performance.now();
        const before = parse(source);
        const after = optimize(before, { passes });
        print(after);
        const elapsed = performance.now() - start;
        for (const module of [before, after]) module.free();
        return elapsed;
      };
      return Math.min(...Array.from({ length: 7 }, once));
    };
    report(
      `six passes, ${name}`,
      await page.evaluate(time, [`${input(`${name}.sil`)}`, SIX_PASSES]),
    );
  }
}

/** From a key's event to the first change of the right pane, without waiting for the next paint. */
async function latency(page, keys) {
  const times = [];
  for (const key of keys) {
    await page.evaluate(() => {
      window.answered = new Promise((resolve) => {
        const pane = document.querySelector("#after").closest(".stage");
        const watch = ({ timeStamp }) => {
          const before = pane.querySelector("#after").textContent;
          const observer = new MutationObserver(() => {
            if (pane.querySelector("#after")?.textContent === before) return;
            observer.disconnect();
            resolve(performance.now() - timeStamp);
          });
          observer.observe(pane, { subtree: true, childList: true, characterData: true });
        };
        addEventListener("keydown", watch, { once: true, capture: true });
      });
    });
    await page.keyboard.press(key);
    times.push(await page.evaluate(() => window.answered));
    await page.waitForTimeout(500);
  }
  return median(times);
}

async function open(page, name, buffer, label) {
  const start = performance.now();
  await openFile(page, name, buffer);
  await sees(page, "#function", label);
  return performance.now() - start;
}

async function timePage(page, address) {
  await page.goto(address);
  await page.locator("#after .line").first().waitFor();

  // The source ends in a short function, and typing changes its constant, which the diff shows.
  const edited = `sil @edited : $() -> Builtin.Int64 {\nbb0:\n  br bb2\nbb1:\n  return %0\nbb2:\n  br bb3\nbb3:\n  %0 = integer_literal $Builtin.Int64, 1\n  br bb1 }`;
  await open(page, "small.sil", Buffer.from(`${input("orbit-small.sil")}\n${edited}`), "kernel");
  await page.keyboard.press("f");
  await page.keyboard.type("edited\n");
  await sees(page, "#function", "edited");
  await page.getByLabel("SIL source").focus();
  for (const key of ["ControlOrMeta+End", "ArrowUp", "End"]) await page.keyboard.press(key);
  report("keystroke to new diff, 500 lines, -O", await latency(page, [..."23456789012"]));

  await page.getByLabel("SIL source").blur();
  report(
    "opening 100,000 lines, -O",
    await open(page, "large.sil", input("orbit-large.sil"), "kernel"),
  );
  await page.waitForTimeout(3000);
  report("changing step, 100,000 lines", await latency(page, Array(7).fill("ArrowRight")));
}

const server = await startServer();
const browser = await launch({ webgpu: false });
try {
  console.log("\nChromium");
  await timeModule(await browser.newPage(), server.address);
  await timePage(await browser.newPage({ viewport: { width: 1440, height: 900 } }), server.address);
} finally {
  await browser.close();
  server.stop();
}
