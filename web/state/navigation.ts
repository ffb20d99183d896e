// Moves the focus: between functions, steps, rewrites and lines.
import { batch } from "@preact/signals";
import type { Focus, LineId, Step } from "../../pkg/silscope";
import { lastGood, shown } from "./compilation";
import { sidePanel } from "./interface";
import { focus } from "./scene";

export const SIDES = ["before", "after"] as const;
export type Side = (typeof SIDES)[number];

/** The focus with its defaults spelled out, as they are on the screen. */
export function pinnedFocus(): Focus {
  const view = shown.value?.view;
  if (!view) return focus.value;
  const symbol = lastGood.value?.overview.functions[view.function]?.symbol;
  const selection = shown.value?.inspection && focus.value.selection;
  return { ...focus.value, function: symbol, step: view.keys[view.step], selection };
}

export function showStep(step: number): void {
  const key = shown.value?.view.keys[step];
  focus.value = { ...pinnedFocus(), step: key, base: undefined, rewrite: undefined };
}

/** Whether the list of steps shows this one without being unfolded. */
export function isNotable(step: Step, index: number): boolean {
  return index === 0 || step.changed;
}

/** The nearest step in that direction that changes the function. */
export function neighbour(direction: 1 | -1): number | undefined {
  const view = shown.value?.view;
  if (!view) return undefined;
  // The focus is ahead of the screen while a key is held down.
  const asked = view.keys.indexOf(focus.value.step ?? "");
  const from = asked < 0 ? view.step : asked;
  const isBeyond = (step: Step, index: number): boolean =>
    (index - from) * direction > 0 && isNotable(step, index);
  const index = direction > 0 ? view.steps.findIndex(isBeyond) : view.steps.findLastIndex(isBeyond);
  return index < 0 ? undefined : index;
}

export function moveStep(direction: 1 | -1): void {
  const step = neighbour(direction);
  if (step !== undefined) showStep(step);
}

export function compareWith(base: number): void {
  focus.value = { ...pinnedFocus(), base: shown.value?.view.keys[base], rewrite: undefined };
}

/** Without a step, shows the first one that changes the function. */
export function showFunction(index: number, step?: number): void {
  const symbol = lastGood.value?.overview.functions[index]?.symbol;
  const key = step === undefined ? undefined : shown.value?.view.keys[step];
  focus.value = { function: symbol, step: key };
}

/** Going past either end returns to the whole pass. */
export function moveRewrite(direction: 1 | -1): void {
  const count = shown.value?.view.rewrites ?? 0;
  const next = (focus.value.rewrite ?? (direction > 0 ? -1 : count)) + direction;
  showRewrite(next >= 0 && next < count ? next : undefined);
}

export function showRewrite(rewrite: number | undefined): void {
  focus.value = { ...pinnedFocus(), rewrite };
}

export function selectLine(side: Side, line: LineId): void {
  const view = shown.value?.view;
  const step = view?.keys[side === "before" ? view.base : view.step];
  if (step === undefined) return;
  batch(() => {
    focus.value = { ...pinnedFocus(), selection: { step, line } };
    sidePanel.value = "line";
  });
}

export function clearSelection(): void {
  batch(() => {
    focus.value = { ...focus.value, selection: undefined };
    sidePanel.value = "run";
  });
}
