import type { JSX } from "preact";
import { dialog } from "../state/interface";
import { slide, turnPage } from "../state/lessons";
import { bookmark } from "../state/scene";
import { Button } from "./controls";
import { Prose } from "./Prose";

/** The step of the open lesson, above the panes that it drives. */
export function Lesson(): JSX.Element | null {
  const [shown, at] = [slide.value, bookmark.value];
  if (!shown || !at) return null;
  const isAsking = !!shown.question && !at.revealed;
  const isOver = !isAsking && at.step + 1 >= shown.steps;
  return (
    <section class="lesson" aria-label="Lesson">
      <header>
        <h2>{shown.lesson}</h2>
        <small>
          {at.step + 1} of {shown.steps}
        </small>
        <Button disabled={at.step === 0} onClick={() => turnPage(-1)}>
          Back
        </Button>
        <Button class="primary" onClick={isOver ? chooseAnother : () => turnPage(1)}>
          {isAsking ? "Reveal" : isOver ? "More lessons" : "Continue"}
        </Button>
        <Button class="quiet" icon="close" label="Close the lesson" onClick={close} />
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
      <div class="lesson-body" tabIndex={0} key={at.step}>
        <div class="lesson-text" aria-live="polite">
          <h3>{shown.title}</h3>
          <Paragraphs texts={shown.text} />
          {shown.question && (
            <p class="question">
              <strong>Predict.</strong> <Prose text={shown.question} />
            </p>
          )}
          <Paragraphs texts={shown.answer} />
        </div>
        {shown.swift && <pre>{shown.swift}</pre>}
      </div>
    </section>
  );
}

function Paragraphs({ texts }: { texts: string[] }): JSX.Element {
  const paragraphs = texts.map((text) => (
    <p key={text}>
      <Prose text={text} />
    </p>
  ));
  return <>{paragraphs}</>;
}

function chooseAnother(): void {
  dialog.value = "lessons";
}

function close(): void {
  bookmark.value = undefined;
}
