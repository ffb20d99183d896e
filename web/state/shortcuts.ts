// The keys that work wherever nothing is being typed.
import type { Signal } from "@preact/signals";
import { dialog, dockHeight, showGraph, showMangled, showRefusals, wrapLines } from "./interface";
import { turnPage } from "./lessons";
import { clearSelection, moveRewrite, moveStep, showRewrite } from "./navigation";
import { focus } from "./scene";
import { openText } from "./session";

interface Shortcut {
  key: string;
  label?: string;
  does: string;
  act: () => void;
}

export const SHORTCUTS: Shortcut[] = [
  { key: "ArrowRight", label: "→", does: "Next step", act: () => moveStep(1) },
  { key: "ArrowLeft", label: "←", does: "Previous step", act: () => moveStep(-1) },
  { key: ".", does: "Next rewrite of this pass", act: () => moveRewrite(1) },
  { key: ",", does: "Previous rewrite", act: () => moveRewrite(-1) },
  { key: "Escape", label: "Esc", does: "Clear the selection, or show the whole pass", act: back },
  { key: "g", does: "Control-flow graph", act: toggle(showGraph) },
  { key: "r", does: "Why lines were left alone", act: toggle(showRefusals) },
  { key: "w", does: "Wrap long lines", act: toggle(wrapLines) },
  { key: "m", does: "Mangled names", act: toggle(showMangled) },
  { key: "d", does: "Hide or show the source and the results", act: toggleDock },
  { key: "f", does: "Find a function", act: open("functions") },
  { key: "p", does: "Edit the pipeline", act: open("pipeline") },
  { key: "l", does: "Lessons", act: open("lessons") },
  { key: "]", does: "Go on with the lesson", act: () => turnPage(1) },
  { key: "[", does: "Go back in the lesson", act: () => turnPage(-1) },
  { key: "o", does: "Open", act: open("open") },
  { key: "s", does: "Share", act: open("share") },
  { key: "?", does: "Help", act: open("help") },
];

export function toggle(flag: Signal<boolean>): () => void {
  return () => {
    flag.value = !flag.value;
  };
}

export function open(name: typeof dialog.value): () => void {
  return () => {
    dialog.value = name;
  };
}

export function toggleDock(): void {
  dockHeight.value = dockHeight.value ? 0 : 33;
}

function back(): void {
  if (focus.value.selection) clearSelection();
  else showRewrite(undefined);
}

function isTyping(event: Event): boolean {
  const fields = "input, select, textarea, [contenteditable]";
  return event.composedPath().some((target) => target instanceof Element && target.matches(fields));
}

/** Pasting outside the editor starts a new draft. */
export function onPaste(event: ClipboardEvent): void {
  const text = event.clipboardData?.getData("text");
  if (text?.trim() && !isTyping(event) && !dialog.value) openText(text);
}

export function onShortcut(event: KeyboardEvent): void {
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  if (isTyping(event) || isModified || event.defaultPrevented || dialog.value) return;
  const shortcut = SHORTCUTS.find(({ key }) => key === event.key);
  if (!shortcut) return;
  event.preventDefault();
  shortcut.act();
}
