import type { JSX } from "preact";
import type { EventKind, Language, LifeEvent, Line, View } from "../../pkg/silscope";
import { tokenize } from "../highlight";
import { describeOpcode, lastGood, shown } from "../state/compilation";
import { section } from "../state/interface";
import { pinnedFocus, showFunction, showStep } from "../state/navigation";
import { focus } from "../state/scene";
import { Code } from "./Code";
import { Button, count } from "./controls";
import { Prose } from "./Prose";

const MOST_LINES = 8;
const VERBS: Record<EventKind, string> = {
  written: "was in the",
  made: "made by",
  changed: "changed by",
  became: "replaced in",
  removed: "removed by",
  absorbed: "has no line of its own after",
};

/** All about the selected line. */
export function Inspector(): JSX.Element {
  const { view, inspection } = shown.value ?? {};
  const selection = focus.value.selection;
  if (!view || !inspection || !selection) {
    return <p class="empty">Select a line to see its uses, and follow it through every step.</p>;
  }
  const { line, facts, uses, life } = inspection;
  const language = view.steps[view.keys.indexOf(selection.step)]?.language ?? "sil";
  const opcode = tokenize(line.text, language).find(({ kind }) => kind === "opcode")?.text;
  function select({ id }: Line): void {
    focus.value = { ...pinnedFocus(), selection: { step: selection?.step ?? "", line: id } };
  }
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls.
    <section class="inspector panel-body" aria-label="Selected line" tabIndex={0}>
      <p class="subject" aria-live="polite">
        <Code pieces={[line.text.trim()]} language={language} />
      </p>
      <p class="muted">{language === "sil" && opcode && describeOpcode(opcode)}</p>
      <dl class="facts">
        {facts.map(({ subject, text }) => (
          <div>
            <dt>{subject}</dt>
            <dd>{text}</dd>
          </div>
        ))}
      </dl>
      <h3>Life</h3>
      <ol class="life">
        {life.map((event) => (
          <LifeItem key={event.step} event={event} view={view} />
        ))}
      </ol>
      {uses.length > 0 && <h3>{count(uses.length, "use")}</h3>}
      <Lines lines={uses} language={language} onSelect={select} />
    </section>
  );
}

function LifeItem({ event, view }: { event: LifeEvent; view: View }): JSX.Element {
  const step = view.steps[event.step];
  const isElsewhere = event.function !== view.function;
  const isTranslated =
    event.kind === "became" && step?.language !== view.steps[event.step - 1]?.language;
  function visit(): void {
    if (isElsewhere) showFunction(event.function, event.step);
    else showStep(event.step);
    section.value = "diff";
  }
  return (
    <li aria-current={event.step === view.step && !isElsewhere ? "step" : undefined}>
      <p>
        {isTranslated ? "translated by" : VERBS[event.kind]}{" "}
        <Button class="link" onClick={visit}>
          {step?.pass}
        </Button>
        {isElsewhere && `, in ${lastGood.value?.overview.functions[event.function]?.name}`}
        {event.reason && (
          <span class="muted">
            {" "}
            — <Prose text={event.reason} />
          </span>
        )}
      </p>
      <Lines lines={event.lines} language={step?.language ?? "sil"} />
    </li>
  );
}

interface LinesProps {
  lines: Line[];
  language: Language;
  onSelect?: (line: Line) => void;
}

function Lines({ lines, language, onSelect }: LinesProps): JSX.Element {
  return (
    <ul class="lines">
      {lines.slice(0, MOST_LINES).map((line) => {
        const code = <Code pieces={[line.text.trim()]} language={language} />;
        return (
          <li key={line.id}>
            {onSelect ? <Button onClick={() => onSelect(line)}>{code}</Button> : code}
          </li>
        );
      })}
      {lines.length > MOST_LINES && <li class="muted">and {lines.length - MOST_LINES} more</li>}
    </ul>
  );
}
