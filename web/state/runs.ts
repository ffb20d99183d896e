// Keeps the answers in step with the scene, by asking the runner's worker.
import { batch, computed, effect, signal } from "@preact/signals";
import type { Answers, Frame, Plot, Run, Verdict } from "../../pkg/silscope";
import { Client, messageOf } from "../workers/client";
import type { Program } from "../workers/protocol";
import type { RunnerApi } from "../workers/runner";
import { isStale, lastGood } from "./compilation";
import { sidePanel } from "./interface";
import { latest } from "./latest";
import { calls, run } from "./scene";

/** How long typing must pause before a run starts. */
const PAUSE_MS = 120;
/** How long a run that nobody wants any more may go on. */
const GRACE_MS = 1500;
const PICTURE_SIZE = 384;

const runner = new Client<RunnerApi>(
  () => new Worker(new URL("../workers/runner.ts", import.meta.url), { type: "module" }),
  100,
);

interface Job {
  program: Program;
  calls: string;
  run: Run;
  isMoving: boolean;
}

export const answers = signal<Answers>();
/** For each step, whether the calls still give the same answers after it. */
export const verdicts = signal<Verdict[]>([]);
export const plot = signal<Plot>();
export const frame = signal<Frame>();
export const isPlaying = signal(!matchMedia("(prefers-reduced-motion: reduce)").matches);
export const runFailure = signal<string>();

const job = computed<Job | undefined>(() => {
  const good = lastGood.value;
  if (!good?.overview.kernel) return undefined;
  const isMoving = run.value.mode === "picture" && isPlaying.value && sidePanel.value === "run";
  return { program: good.program, calls: calls.value, run: run.value, isMoving };
});
const answered = signal<Job>();
export const isRunning = computed(() => !lastGood.value || answered.value !== job.value);
export const areAnswersStale = computed(() => isRunning.value || isStale.value);

let loaded: { program: Program; generation: number } | undefined;
let active: Job | undefined;
/** The picture's clock, in seconds. It stands still while the picture is paused. */
let time = 0;

async function perform(wanted: Job): Promise<void> {
  const isWanted = (): boolean => job.peek() === wanted;
  const finish = (problem?: string): void =>
    batch(() => {
      [answered.value, runFailure.value] = [wanted, problem];
    });
  active = wanted;
  try {
    await load(wanted.program);
    if (wanted.run.mode === "calls") {
      answers.value = await runner.call("interpret", wanted.calls);
      if (isWanted()) answers.value = await runner.call("runOnGpu");
    } else if (wanted.run.mode === "range") {
      plot.value = await runner.call("plot", wanted.run.call);
    } else {
      frame.value = await runner.call("draw", PICTURE_SIZE, time, true);
    }
    if (!isWanted()) return;
    finish();
    const checked = await runner.call("checkEach", wanted.calls);
    if (isWanted()) verdicts.value = checked;
    if (wanted.isMoving) await animate(isWanted);
  } catch (thrown) {
    if (!isWanted()) return;
    if (answered.peek() !== wanted) answers.value = plot.value = frame.value = undefined;
    finish(messageOf(thrown));
  } finally {
    active = undefined;
  }
}

async function load(program: Program): Promise<void> {
  if (loaded?.program === program && loaded.generation === runner.generation) return;
  loaded = undefined;
  await runner.call("load", program);
  loaded = { program, generation: runner.generation };
}

/** The interpreter's check of the first frame stays on show while the later ones go by. */
async function animate(isWanted: () => boolean): Promise<void> {
  const start = performance.now() - time * 1000;
  const first = frame.peek();
  while (first?.animated && isWanted()) {
    time = ((await new Promise(requestAnimationFrame)) - start) / 1000;
    const next = await runner.call("draw", PICTURE_SIZE, time, false);
    frame.value = { ...next, check: first.check };
  }
}

export function startRunning(): void {
  const request = latest(perform);
  effect(() => {
    const wanted = job.value;
    verdicts.value = [];
    if (!wanted) return;
    const start = setTimeout(() => request(wanted), active || answered.peek() ? PAUSE_MS : 0);
    const abandon = setTimeout(() => {
      if (active && active !== wanted) runner.stop("A newer run took its place.");
    }, GRACE_MS);
    return () => {
      clearTimeout(start);
      clearTimeout(abandon);
    };
  });
}
