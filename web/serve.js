#!/usr/bin/env node
// Serves the built site to this machine only. PORT chooses the port; 0 takes any free one.
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

const USUAL_PORT = 5170;
const site = fileURLToPath(new URL("../dist", import.meta.url));
const server = createServer(sirv(site, { dev: true }));

server.on("listening", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`silscope is at http://127.0.0.1:${port}/`);
});
server.on("error", (/** @type {NodeJS.ErrnoException} */ error) => {
  if (error.code === "EADDRINUSE" && !process.env.PORT) return server.listen(0, "127.0.0.1");
  console.error(`error: ${error.message}`);
  process.exit(1);
});
server.listen(Number(process.env.PORT ?? USUAL_PORT), "127.0.0.1");
