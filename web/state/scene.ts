// What the user has chosen. Everything on the screen is derived from this.
import { batch, computed, signal } from "@preact/signals";
import type { Bookmark, Excerpt, Focus, Run, Scene } from "../../pkg/silscope";
import type { Program } from "../workers/protocol";

export const source = signal("");
/** A file too large to edit, which takes the place of the source. */
export const attachment = signal<File>();
export const excerpt = signal<Excerpt>();
export const bookmark = signal<Bookmark>();
export const passes = signal<string[]>([]);
export const entry = signal<string>();
export const calls = signal("");
export const run = signal<Run>({ mode: "calls" });
export const focus = signal<Focus>({});
/** Counts the scenes opened so far. */
export const opened = signal(0);

export const program = computed<Program>(() => ({
  source: attachment.value ?? source.value,
  passes: passes.value,
  entry: entry.value,
  excerpt: excerpt.value,
}));

/** The part of the scene that is the user's work, as opposed to where they are looking. */
export const work = computed<Omit<Scene, "focus">>(() => ({
  source: source.value,
  passes: passes.value,
  entry: entry.value,
  calls: calls.value,
  run: run.value,
  lesson: bookmark.value,
  excerpt: excerpt.value,
}));

export function setScene(scene: Scene, file?: File): void {
  batch(() => {
    source.value = scene.source;
    attachment.value = file;
    excerpt.value = scene.excerpt;
    bookmark.value = scene.lesson;
    passes.value = scene.passes;
    entry.value = scene.entry;
    calls.value = scene.calls;
    run.value = scene.run;
    focus.value = scene.focus;
    opened.value++;
  });
}
