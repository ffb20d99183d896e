// The lessons that come with the page, and the slide of the one that is open.
import { effect, signal } from "@preact/signals";
import type { Blurb, Slide } from "../../pkg/silscope";
import { messageOf } from "../workers/client";
import { compiler } from "./compilation";
import { notice, showGraph } from "./interface";
import { latest } from "./latest";
import { bookmark } from "./scene";
import { openLesson } from "./session";

const FILES = import.meta.glob<string>("../../lessons/*.md", { query: "?raw", import: "default" });

export interface ListedLesson extends Blurb {
  markdown: string;
}

export const slide = signal<Slide>();

/** In the order of their files' names. */
export function listLessons(): Promise<ListedLesson[]> {
  return Promise.all(
    Object.values(FILES).map(async (load) => {
      const markdown = await load();
      return { ...(await compiler.call("lessonBlurb", markdown)), markdown };
    }),
  );
}

export function startLesson(markdown: string): void {
  void openLesson({ markdown, step: 0, revealed: false });
}

/** Forwards, an open question is answered before the lesson goes on. */
export function turnPage(direction: 1 | -1): void {
  const [at, shown] = [bookmark.value, slide.value];
  if (!at || !shown) return;
  const step = at.step + direction;
  if (direction > 0 && shown.question && !at.revealed) void openLesson({ ...at, revealed: true });
  else if (step >= 0 && step < shown.steps)
    void openLesson({ ...at, step, revealed: direction < 0 });
}

export function startShowingSlides(): void {
  const request = latest(async (at: typeof bookmark.value): Promise<void> => {
    try {
      slide.value = at && (await compiler.call("lessonSlide", at));
      if (slide.peek()) showGraph.value = !!slide.peek()?.showsGraph;
    } catch (thrown) {
      notice.value = `The lesson cannot be shown. ${messageOf(thrown)}`;
    }
  });
  effect(() => request(bookmark.value));
}
