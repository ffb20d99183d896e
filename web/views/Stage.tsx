import type { JSX } from "preact";
import type { Language, Step, View } from "../../pkg/silscope";
import {
  compiler,
  failure,
  isLoading,
  isStale,
  lastGood,
  lastRead,
  shown,
} from "../state/compilation";
import { isEmbedded, section, showGraph, showRefusals, wrapLines } from "../state/interface";
import {
  compareWith,
  moveRewrite,
  moveStep,
  neighbour,
  pinnedFocus,
  showFunction,
  showRewrite,
} from "../state/navigation";
import { verdicts } from "../state/runs";
import { attachment, source } from "../state/scene";
import { toggle } from "../state/shortcuts";
import { Button, Choice, count, saveFile } from "./controls";
import { Diff } from "./Diff";
import { Graphs } from "./Graphs";
import { Prose } from "./Prose";

const LANGUAGES: Record<Language, string> = {
  sil: "SIL",
  shader: "Shader IR",
  spirv: "SPIR-V",
  wgsl: "WGSL",
};

/** One step: what it is, and the function before and after it. */
export function Stage(): JSX.Element {
  const seen = shown.value;
  return (
    <section class={isStale.value ? "stage stale" : "stage"} aria-label="Before and after">
      {isLoading.value && <Progress />}
      {seen ? (
        <>
          <Heading view={seen.view} />
          <Remarks view={seen.view} />
          <PaneTitles view={seen.view} />
          {seen.graph?.nodes.length ? <Graphs graph={seen.graph} /> : <Diff shown={seen} />}
        </>
      ) : (
        <Empty />
      )}
    </section>
  );
}

/** It fades in late, so that quick work shows none. */
function Progress(): JSX.Element {
  const file = attachment.value;
  const task = file ? `Reading ${file.name}, ${Math.ceil(file.size / 1e6)} MB` : "Compiling";
  return (
    <label class="progress">
      {task}… <progress />
    </label>
  );
}

function Empty(): JSX.Element {
  const hasErrors = lastRead.value && source.value.trim();
  return (
    <div class="empty">
      {failure.value ? (
        <p role="alert">{failure.value}</p>
      ) : (
        lastRead.value && (
          <p>{hasErrors ? "The source has errors." : "Paste SIL, or drop a file, to begin."}</p>
        )
      )}
    </div>
  );
}

function Heading({ view }: { view: View }): JSX.Element {
  const step = view.steps[view.step] as Step;
  const refusals = view.comparison.rows.filter((row) => row.refusal).length;
  const name = lastGood.value?.overview.functions[view.function]?.name;
  return (
    <header class="heading">
      <div class="joined">
        <StepButton direction={-1} />
        <StepButton direction={1} />
      </div>
      <div class="title" aria-live="polite">
        <h2>
          <span id="step">{step.pass}</span> <small id="function">{name}</small>
        </h2>
        <p title={step.description}>{step.description}</p>
      </div>
      <div class="tools">
        {refusals > 0 && (
          <Button
            label="Show why the pass left these lines alone"
            pressed={showRefusals.value}
            onClick={toggle(showRefusals)}
          >
            {refusals} left alone
          </Button>
        )}
        {view.rewrites > 1 && (
          <Button
            label="Step through this pass one rewrite at a time"
            pressed={!!view.rewrite}
            onClick={() => showRewrite(view.rewrite ? undefined : 0)}
          >
            {count(view.rewrites, "rewrite")}
          </Button>
        )}
        {view.comparison.before === "sil" && (
          <Choice
            label="View"
            options={[
              [false, "Code"],
              [true, "Graph"],
            ]}
            value={showGraph.value}
            onChange={(chosen) => {
              showGraph.value = chosen;
            }}
          />
        )}
        {isEmbedded && (
          <a href={location.pathname + location.hash} target="_blank" rel="noreferrer">
            Open in silscope
          </a>
        )}
      </div>
    </header>
  );
}

function StepButton({ direction }: { direction: 1 | -1 }): JSX.Element {
  return (
    <Button
      icon={direction > 0 ? "right" : "left"}
      label={direction > 0 ? "Next step" : "Previous step"}
      disabled={neighbour(direction) === undefined}
      onClick={() => moveStep(direction)}
    />
  );
}

/** Whatever must be said about the step, in bars above the panes. */
function Remarks({ view }: { view: View }): JSX.Element {
  const verdict = verdicts.value[view.step];
  const { rows } = view.comparison;
  const isIdle = rows.every((row) => row.kind === "same");
  const showSource = (): void => {
    section.value = "source";
  };
  return (
    <>
      {isStale.value && (
        <p class="bar warning" role="status">
          <strong>Stale.</strong>
          {failure.value ??
            (source.value.trim() ? "The source has errors." : "The source is empty.")}{" "}
          This is the last version that worked.
          <Button class="link narrow-only" onClick={showSource}>
            Show the source
          </Button>
        </p>
      )}
      {verdict?.kind === "differs" && <p class="bar warning">✗ {verdict.message}</p>}
      {isIdle && view.step > 0 && !view.rewrite && <Idle view={view} />}
      {!isIdle && !rows.some((row) => row.before) && <p class="bar">This function is new.</p>}
      {!isIdle && !rows.some((row) => row.after) && <p class="bar">This function is removed.</p>}
      {view.rewrite && (
        <div class="bar rewrite">
          <Button
            class="quiet"
            icon="left"
            label="Previous rewrite"
            onClick={() => moveRewrite(-1)}
          />
          <strong>
            {view.rewrite.index + 1} of {view.rewrites}
          </strong>
          <Button class="quiet" icon="right" label="Next rewrite" onClick={() => moveRewrite(1)} />
          <p aria-live="polite">
            <Prose text={view.rewrite.reason} />
          </p>
        </div>
      )}
    </>
  );
}

function Idle({ view }: { view: View }): JSX.Element {
  const MOST_NAMED = 4;
  const functions = lastGood.value?.overview.functions ?? [];
  return (
    <p class="bar">
      Nothing changes in this function. {view.others.length > 0 && "The pass changes:"}
      {view.others.slice(0, MOST_NAMED).map((other) => (
        <Button key={other} class="link" onClick={() => showFunction(other, view.step)}>
          {functions[other]?.name}
        </Button>
      ))}
      {view.others.length > MOST_NAMED && `and ${view.others.length - MOST_NAMED} more`}
    </p>
  );
}

function PaneTitles({ view }: { view: View }): JSX.Element {
  const describe = (index: number): string => (index ? `after ${view.keys[index]}` : "the input");
  // Comparing with an idle step is comparing with the one before it.
  const bases = view.steps
    .slice(0, view.step)
    .flatMap((step, index) => (index === 0 || step.changed || index === view.base ? [index] : []));
  return (
    <div class="pane-titles">
      {view.step > 0 && (
        <div>
          <strong>Before</strong>
          <select
            aria-label="Compare with"
            value={view.base}
            onChange={(event) => compareWith(Number(event.currentTarget.value))}
          >
            {bases.map((index) => (
              <option key={index} value={index}>
                {describe(index)}
              </option>
            ))}
          </select>
          <span class="language">{LANGUAGES[view.comparison.before]}</span>
        </div>
      )}
      <div>
        <strong>{view.step > 0 ? "After" : "As given"}</strong>
        <span class="language">{LANGUAGES[view.comparison.after]}</span>
        <Button
          class="quiet"
          icon="wrap"
          label="Wrap long lines"
          pressed={wrapLines.value}
          onClick={toggle(wrapLines)}
        />
        <Button class="quiet" icon="download" label="Download this stage" onClick={download} />
      </div>
    </div>
  );
}

function download(): void {
  void saveFile(async () => {
    const { name, bytes } = await compiler.call("download", pinnedFocus());
    return [name, new Uint8Array(bytes)];
  });
}
