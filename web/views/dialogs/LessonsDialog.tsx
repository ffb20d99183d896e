import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { notice } from "../../state/interface";
import { type ListedLesson, listLessons, startLesson } from "../../state/lessons";
import { messageOf } from "../../workers/client";
import { Button, closeDialog, Dialog } from "../controls";

export function LessonsDialog(): JSX.Element {
  const lessons = useSignal<ListedLesson[]>([]);
  useEffect(() => {
    listLessons().then(
      (listed) => {
        lessons.value = listed;
      },
      (thrown: unknown) => {
        notice.value = `The lessons could not be loaded. ${messageOf(thrown)}`;
      },
    );
  }, [lessons]);
  function start(markdown: string): void {
    closeDialog();
    startLesson(markdown);
  }
  return (
    <Dialog title="Lessons">
      <ol class="menu" id="lessons">
        {lessons.value.map(({ title, summary, markdown }, index) => (
          <li key={title}>
            <Button onClick={() => start(markdown)}>
              <strong>
                {index + 1}. {title}
              </strong>
              <small>{summary}</small>
            </Button>
          </li>
        ))}
      </ol>
      <p class="muted">
        A lesson is a Markdown file. Drop your own on the page, and Share makes a link to it.
      </p>
    </Dialog>
  );
}
