// How the page calls the methods of a worker.
import type { Scene } from "../../pkg/silscope";

// biome-ignore lint/suspicious/noExplicitAny: only `any` accepts every list of parameters.
export type Methods = Record<string, (...parameters: any[]) => unknown>;

export interface Request {
  id: number;
  method: string;
  parameters: unknown[];
}

/** After a `crash` the WebAssembly module cannot be trusted; an `error` is an ordinary refusal. */
export type Reply = { id: number } & ({ result: unknown } | { error: string } | { crash: string });

/** What is compiled. A file too large to edit never becomes a string on the page's thread. */
export interface Program extends Pick<Scene, "passes" | "entry" | "excerpt"> {
  source: string | File;
}
