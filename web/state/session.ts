// Where the scene comes from: a link, an example, a file or a draft. Each has an entry in the
// browser's history, so Back and reload work, and an edit starts a new draft.
import { effect } from "@preact/signals";
import type { Bookmark, Focus, Scene } from "../../pkg/silscope";
import { EXAMPLES, type Example } from "../examples";
import { messageOf } from "../workers/client";
import { type Compiled, catalog, compiler, failure, lastGood } from "./compilation";
import { listDrafts, readDraft, writeDraft } from "./drafts";
import { isEmbedded, notice, section, sidePanel } from "./interface";
import { attachment, calls, focus, opened, run, setScene, work } from "./scene";

/** Larger files are read by the compiler but not put into the editor. */
const LARGEST_EDITABLE = 4_000_000;
const LARGEST_FILE = 500_000_000;
/** A larger text would crowd the drafts out of local storage, so it becomes one only if edited. */
const LARGEST_UNEDITED_DRAFT = 300_000;
const SAVE_PAUSE_MS = 300;

/** What an entry of the browser's history holds, besides its address. */
interface Visit {
  draft?: string;
  example?: string;
  lesson?: Bookmark;
  focus?: Focus;
}

let visit: Visit = {};
/** The work as it was opened or last saved. */
let kept: unknown;
let saveTimer: ReturnType<typeof setTimeout> | undefined;
let lastArrival = 0;

/** Opens the first scene, once the views are ready for it. */
export async function startSession(ready: Promise<void>): Promise<void> {
  addEventListener("popstate", () => {
    // The address has changed already, so only the draft is still to be saved.
    saveDraft();
    void arrive();
  });
  addEventListener("pagehide", save);
  document.addEventListener("visibilitychange", save);
  effect(() => {
    if (!opened.value || !work.value || !focus.value) return;
    clearTimeout(saveTimer);
    saveTimer = setTimeout(save, SAVE_PAUSE_MS);
    queueMicrotask(startDraft);
  });
  lastGood.subscribe(dropExampleCalls);
  try {
    [catalog.value] = await Promise.all([compiler.call("catalog"), ready]);
    await arrive();
  } catch (thrown) {
    failure.value = messageOf(thrown);
  }
}

let previous: Compiled | undefined;

/** An example's calls do not suit another function that is pasted over it. The user's own stay. */
function dropExampleCalls(good: Compiled | undefined): void {
  const isOther =
    previous?.scene === good?.scene &&
    previous?.overview.kernel?.signature !== good?.overview.kernel?.signature;
  previous = good;
  if (!isOther || !EXAMPLES.some((example) => example.calls === calls.peek())) return;
  [calls.value, run.value] = ["", { mode: "calls" }];
}

/** Opens what the address and its entry in the history name. */
async function arrive(): Promise<void> {
  const arrival = ++lastArrival;
  clearTimeout(saveTimer);
  const wanted: Visit = history.state ?? (location.hash ? {} : usualVisit());
  let found: [Visit, Scene];
  let problem: string | undefined;
  try {
    found = [wanted, await sceneOf(wanted)];
  } catch (thrown) {
    problem = `This could not be opened. ${messageOf(thrown)}`;
    found = [{ example: EXAMPLES[0].id }, await exampleScene(EXAMPLES[0])];
  }
  if (arrival !== lastArrival) return;
  visit = found[0];
  show({ ...found[1], focus: visit.focus ?? found[1].focus });
  notice.value = problem;
  if (problem) history.replaceState(visit, "", bareAddress());
}

function usualVisit(): Visit {
  const draft = isEmbedded ? undefined : listDrafts()[0];
  return draft ? { draft: draft.id } : { example: EXAMPLES[0].id };
}

async function sceneOf({ draft, example, lesson }: Visit): Promise<Scene> {
  if (draft) {
    const text = readDraft(draft);
    if (text === undefined) throw new Error("the draft has been deleted");
    return compiler.call("restoreScene", text);
  }
  if (lesson) return compiler.call("lessonScene", lesson);
  if (location.hash) return compiler.call("decodeLink", location.hash);
  const found = EXAMPLES.find(({ id }) => id === example);
  if (!found) throw new Error("a large file is not kept; open it again");
  return exampleScene(found);
}

async function exampleScene({
  source,
  calls,
  step,
  run = { mode: "calls" },
}: Example): Promise<Scene> {
  return { ...blankScene(), source: await source(), calls, run, focus: { step } };
}

function blankScene(): Scene {
  const passes = catalog.value?.presets[0]?.passes ?? [];
  return { source: "", passes, calls: "", run: { mode: "calls" }, focus: {} };
}

function show(scene: Scene, file?: File): void {
  setScene(scene, file);
  kept = work.peek();
  sidePanel.value = scene.focus.selection ? "line" : "run";
  section.value = scene.source || scene.excerpt || file ? "diff" : "source";
}

function bareAddress(): string {
  return location.pathname + location.search;
}

function go(next: Visit): void {
  save();
  history.pushState(next, "", bareAddress());
}

export function openExample(example: string): void {
  go({ example });
  void arrive();
}

/** A step that cannot be shown leaves the page as it is. */
export async function openLesson(lesson: Bookmark): Promise<void> {
  try {
    const scene = await compiler.call("lessonScene", lesson);
    go({ lesson });
    visit = { lesson };
    notice.value = undefined;
    show(scene);
  } catch (thrown) {
    notice.value = `The lesson cannot be shown. ${messageOf(thrown)}`;
  }
}

export function openDraft(draft: string): void {
  go({ draft });
  void arrive();
}

/** Opens a scene that is in no link and no draft yet. */
export function openScene(scene: Scene = blankScene(), file?: File): void {
  go({});
  visit = {};
  notice.value = undefined;
  show(scene, file);
  if (file || scene.source.length > LARGEST_UNEDITED_DRAFT) return;
  kept = undefined;
  save();
}

export function openText(source: string): void {
  openScene({ ...blankScene(), source });
}

export async function openFile(file: File): Promise<void> {
  try {
    if (file.size > LARGEST_FILE) throw new Error(`the limit is ${LARGEST_FILE / 1e6} MB`);
    if (file.name.endsWith(".silscope")) {
      openScene(await compiler.call("restoreScene", await file.text()));
    } else if (file.name.endsWith(".md")) {
      await openLesson({ markdown: await compiler.call("decode", file), step: 0, revealed: false });
    } else if (file.size > LARGEST_EDITABLE) {
      openScene(blankScene(), file);
    } else {
      openText(await compiler.call("decode", file));
    }
  } catch (thrown) {
    notice.value = `${file.name} could not be opened. ${messageOf(thrown)}`;
  }
}

function save(): void {
  if (!opened.peek()) return;
  const leavesOriginal = !visit.draft && (visit.example || visit.lesson || location.hash);
  saveDraft();
  visit = { ...visit, focus: focus.peek() };
  // Back returns from the first edit to the link or the example as it was.
  if (leavesOriginal && visit.draft) history.pushState(visit, "", bareAddress());
  else history.replaceState(visit, "");
}

/** A first edit enters the history at once, or a quick reload or Back would miss it. */
function startDraft(): void {
  if (visit.draft || kept === work.peek()) return;
  save();
  // It is saved again after the pause, when the compiler has found its title.
  if (visit.draft) kept = undefined;
}

function saveDraft(): void {
  if (kept === work.peek() || attachment.peek() || isEmbedded) return;
  kept = work.peek();
  try {
    visit = { draft: writeDraft(visit.draft, { ...work.peek(), focus: focus.peek() }, title()) };
  } catch {
    notice.value =
      "This browser has no room to keep your work. Save it as a file under Share, or delete " +
      "some drafts under Open.";
  }
}

function title(): string {
  const good = lastGood.peek();
  const lines = `${work.peek().source.split("\n").length} lines`;
  const name = good?.overview.kernel?.function.name ?? good?.overview.functions[0]?.name;
  return name && good?.program.source === work.peek().source ? `${name}, ${lines}` : lines;
}
