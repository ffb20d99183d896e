import type { Run } from "../../pkg/silscope";

export interface Example {
  id: string;
  title: string;
  summary: string;
  source: () => Promise<string>;
  calls: string;
  run?: Run;
  /** The step to open on, if not the first that changes something. */
  step?: string;
}

function text(loading: Promise<{ default: string }>): Promise<string> {
  return loading.then((loaded) => loaded.default);
}

/** The page opens on the first. */
export const EXAMPLES: [Example, ...Example[]] = [
  {
    id: "collatz",
    title: "Collatz steps",
    summary: "Raw SILGen output: boxes, borrows and library calls melt into a tight loop.",
    source: () => text(import("./collatz.sil?raw")),
    step: "allocbox-to-stack",
    calls: "6\n27\n837799\n9223372036854775807\n",
  },
  {
    id: "factors",
    title: "Counting prime factors",
    summary: "The output of swiftc -O, with an early return for merge-return to work on.",
    source: () => text(import("./factors.sil?raw")),
    calls: "12\n97\n1024\n4294967295\n",
    run: { mode: "range", call: "1...100_000" },
  },
  {
    id: "ripples",
    title: "Ripples",
    summary: "A kernel from a pixel and the time to a colour, animated on the GPU.",
    source: () => text(import("./ripples.sil?raw")),
    calls: "0.5, 0.5, 0\n0.1, 0.9, 2.5\n",
    run: { mode: "picture" },
  },
  {
    id: "two-yields",
    title: "A coroutine with two yields",
    summary: "Swift 6.2 does not inline this one.",
    source: () => text(import("./two-yields.sil?raw")),
    step: "mandatory-inlining",
    calls: "-3, 0\n-3, 1\n5, 0\n5, 1\n",
  },
  {
    id: "irreducible",
    title: "A loop with two entries",
    summary: "Control flow that no nesting of ifs and loops can spell without help.",
    source: () => text(import("./irreducible.sil?raw")),
    step: "structurize",
    calls: "0, 0\n1, 0\n0, 1\n1, 1\n",
  },
];
