// Runs compute shaders in Chromium for crate/gpu's tests. Reads a JSON list of
// { name, wgsl, input, outputWords } and prints the list of their output buffers.
import { execSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { chromium } from "playwright-core";

async function runAll(jobs) {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const outputs = [];
  for (const { name, wgsl, input, outputWords } of jobs) {
    console.log(name);
    device.pushErrorScope("validation");
    const module = device.createShaderModule({ code: wgsl });
    const pipeline = device.createComputePipeline({ layout: "auto", compute: { module } });
    const buffers = [
      device.createBuffer({ size: 4 * input.length, usage: STORAGE | COPY_DST }),
      device.createBuffer({ size: 4 * outputWords, usage: STORAGE | COPY_SRC }),
    ];
    const readable = device.createBuffer({ size: 4 * outputWords, usage: MAP_READ | COPY_DST });
    device.queue.writeBuffer(buffers[0], 0, new Uint32Array(input));
    const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
    const layout = pipeline.getBindGroupLayout(0);
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout, entries }));
    pass.dispatchWorkgroups(Math.ceil(input[0] / 64));
    pass.end();
    encoder.copyBufferToBuffer(buffers[1], 0, readable, 0, readable.size);
    device.queue.submit([encoder.finish()]);
    const error = await device.popErrorScope();
    if (error) throw new Error(`${name}: ${error.message}`);
    await readable.mapAsync(GPUMapMode.READ);
    outputs.push([...new Uint32Array(readable.getMappedRange())]);
  }
  return outputs;
}

const jobs = await json(process.stdin);
// WebGPU needs a secure context, which a page from loopback is.
const server = createServer((_, response) => response.end("<!doctype html>"));
await once(server.listen(0, "127.0.0.1"), "listening");
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
  args: ["--disable-quic", "--enable-unsafe-webgpu"],
});
try {
  const page = await browser.newPage();
  // If the GPU's process dies, this is the only way to tell which shader killed it.
  page.on("console", (message) => console.error(`running ${message.text()}`));
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  console.log(JSON.stringify(await page.evaluate(runAll, jobs)));
} finally {
  await browser.close();
  server.close();
}
