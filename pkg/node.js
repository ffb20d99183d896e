// The package's entry in Node, which cannot fetch a file: it loads the module from disk.
import { readFileSync } from "node:fs";
import { initSync } from "./silscope.js";

initSync({ module: readFileSync(new URL("./silscope_bg.wasm", import.meta.url)) });

export * from "./silscope.js";
export { default } from "./silscope.js";
