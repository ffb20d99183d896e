import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";

/** Emits the service worker, with the list of the files that it is to keep. */
function offline(): Plugin {
  return {
    name: "offline",
    enforce: "post",
    generateBundle(_, bundle): void {
      const files = Object.keys(bundle).sort();
      // The other files carry a hash of their contents in their names.
      const page = readFileSync("index.html");
      const version = createHash("sha256").update(files.join()).update(page).digest("hex");
      const site = JSON.stringify({ version, files });
      const source = `const SITE = ${site};\n${readFileSync("web/service-worker.js", "utf8")}`;
      this.emitFile({ type: "asset", fileName: "service-worker.js", source });
    },
  };
}

export default defineConfig({
  base: "./",
  plugins: [offline()],
  worker: { format: "es" },
  build: {
    target: ["chrome123", "firefox125", "safari17.5"],
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
  },
});
