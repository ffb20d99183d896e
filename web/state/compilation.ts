// Keeps the views in step with the scene, by asking the compiler's worker.
import { batch, computed, effect, signal } from "@preact/signals";
import type { Catalog, Focus, Overview, Spelling } from "../../pkg/silscope";
import { Client, messageOf } from "../workers/client";
import type { Compiler, Shown } from "../workers/compiler";
import type { Program } from "../workers/protocol";
import { showGraph, showMangled } from "./interface";
import { latest } from "./latest";
import { focus, opened, program } from "./scene";

export const compiler = new Client<Compiler>(
  () => new Worker(new URL("../workers/compiler.ts", import.meta.url), { type: "module" }),
  60,
);

export const catalog = signal<Catalog>();

export function describeOpcode(opcode: string): string | undefined {
  return catalog.value?.opcodes.find(({ name }) => name === opcode)?.summary;
}

export interface Compiled {
  /** Counts the scenes opened up to this one. */
  scene: number;
  program: Program;
  overview: Overview;
}

/** The last program that the compiler has read, with or without errors. */
export const lastRead = signal<Compiled>();
/** The last program without errors. It is the one on the screen. */
export const lastGood = signal<Compiled>();
export const shown = signal<Shown>();
/** Why the compiler gave no answer. */
export const failure = signal<string>();

export const isStale = computed(() => lastRead.value !== lastGood.value || !!failure.value);
export const isLoading = computed(
  () => lastRead.value?.program !== program.value && !failure.value,
);
export const spelling = computed<Spelling>(() => (showMangled.value ? "mangled" : "swift"));

interface Wish {
  scene: number;
  program: Program;
  focus: Focus;
  spelling: Spelling;
  withGraph: boolean;
}

/** The worker that holds the last good program. */
let holder = 0;
/** A program that killed the worker is not tried again. */
let fatal: Program | undefined;

async function refresh(wish: Wish): Promise<void> {
  let [read, good] = [lastRead.peek(), lastGood.peek()];
  try {
    if (holder !== compiler.generation && good) await compiler.call("load", good.program);
    holder = compiler.generation;
    const isRead = read?.program === wish.program && read.scene === wish.scene;
    if (!isRead && fatal !== wish.program) {
      fatal = wish.program;
      const overview = await compiler.call("load", wish.program);
      read = { scene: wish.scene, program: wish.program, overview };
      fatal = undefined;
      if (overview.accepted) good = read;
    }
    // Another scene is no earlier version of this one.
    if (good?.scene !== wish.scene) good = undefined;
    const seen = good && (await compiler.call("show", wish.focus, wish.spelling, wish.withGraph));
    batch(() => {
      [lastRead.value, lastGood.value, shown.value] = [read, good, seen];
      if (fatal !== wish.program) failure.value = undefined;
    });
  } catch (thrown) {
    failure.value = messageOf(thrown);
  }
}

export function startCompiling(): void {
  const request = latest(refresh);
  effect(() => {
    if (opened.value === 0) return;
    request({
      scene: opened.value,
      program: program.value,
      focus: focus.value,
      spelling: spelling.value,
      withGraph: showGraph.value,
    });
  });
}
