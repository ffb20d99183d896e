// The worker's side of the protocol.
import init from "../../pkg/silscope";
import type { Methods, Reply, Request } from "./protocol";

export function serve(methods: Methods): void {
  const ready = init();
  let queue: Promise<void> = Promise.resolve();

  async function answer({ id, method, parameters }: Request): Promise<Reply> {
    try {
      await ready;
      return { id, result: await methods[method]?.(...parameters) };
    } catch (thrown) {
      // The module refuses with a plain Error. Its panics and overflows are of other classes.
      const isRefusal = thrown instanceof Error && thrown.constructor === Error;
      return isRefusal ? { id, error: thrown.message } : { id, crash: String(thrown) };
    }
  }

  // One request at a time, because a method holds its object for as long as it waits for the GPU.
  addEventListener("message", ({ data }: MessageEvent<Request>) => {
    queue = queue.then(async () => postMessage(await answer(data)));
  });
}

/** TypeScript declares it only for projects that are all worker. */
declare const FileReaderSync: new () => { readAsText(file: File): string };

/** A file is UTF-8, unless a byte order mark says otherwise. */
export function textOf(source: string | File): string {
  return typeof source === "string" ? source : new FileReaderSync().readAsText(source);
}
