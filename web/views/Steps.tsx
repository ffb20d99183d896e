import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Step, Verdict, View } from "../../pkg/silscope";
import { catalog, lastGood, shown } from "../state/compilation";
import { section } from "../state/interface";
import { compareWith, isNotable, showStep } from "../state/navigation";
import { verdicts } from "../state/runs";
import { passes } from "../state/scene";
import { open } from "../state/shortcuts";
import { Button, count, Icon } from "./controls";
import { ProblemText } from "./Problems";

/** The function on show, and the steps that it goes through. */
export function Steps(): JSX.Element {
  const view = shown.value?.view;
  const overview = lastGood.value?.overview;
  const functions = overview?.functions ?? [];
  const name = view && functions[view.function]?.name;
  const preset = catalog.value?.presets.find((one) => `${one.passes}` === `${passes.value}`);
  const hasPipeline = overview?.input !== "log" && overview?.input !== "excerpt";
  return (
    <nav class="rail" aria-label="Steps">
      <h2>
        Function <small>{view && `${view.function + 1} of ${functions.length}`}</small>
      </h2>
      <Button class="picker" label={name} disabled={!view} onClick={open("functions")}>
        <code>{name ?? "none"}</code>
        <Icon name="search" />
      </Button>
      <h2>
        Steps
        {hasPipeline && (
          <Button class="link" label="Edit the pipeline" onClick={open("pipeline")}>
            Pipeline: {preset?.name ?? "custom"}
          </Button>
        )}
      </h2>
      <div class="timeline">
        {view && <Timeline view={view} />}
        {overview?.gpuRefusal && (
          <details class="refused">
            <summary>Why this stops short of the GPU</summary>
            <ProblemText problem={overview.gpuRefusal} />
          </details>
        )}
      </div>
    </nav>
  );
}

function Timeline({ view }: { view: View }): JSX.Element {
  const unfolded = useSignal<string[]>([]);
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    list.current?.querySelector(`[data-step="${view.step}"]`)?.scrollIntoView({ block: "nearest" });
  }, [view.step]);

  const isShown = (step: Step, index: number): boolean =>
    isNotable(step, index) || index === view.step || verdicts.value[index]?.kind === "differs";
  const items: JSX.Element[] = [];
  for (let start = 0; start < view.steps.length; ) {
    const first = view.steps[start] as Step;
    const key = view.keys[start] as string;
    if (first.implied && !view.steps[start - 1]?.implied) {
      items.push(<li class="divider">To the GPU</li>);
    }
    const endsRun = (step: Step, index: number): boolean =>
      index > start && (isShown(step, index) || step.implied !== first.implied);
    const next = isShown(first, start) ? start + 1 : view.steps.findIndex(endsRun);
    const run = view.steps.slice(start, next < 0 ? undefined : next);
    if (run.length === 1 || unfolded.value.includes(key)) {
      items.push(...run.map((_, offset) => <StepItem view={view} index={start + offset} />));
    } else {
      const unfold = (): void => {
        unfolded.value = [...unfolded.value, key];
      };
      items.push(
        <li class="idle">
          <Button label={run.map((step) => step.pass).join(", ")} onClick={unfold}>
            {count(run.length, "idle pass", "idle passes")}
          </Button>
        </li>,
      );
    }
    start += run.length;
  }
  return <ol ref={list}>{items}</ol>;
}

function StepItem({ view, index }: { view: View; index: number }): JSX.Element {
  const step = view.steps[index] as Step;
  const isCompared = view.base < index && index <= view.step;
  function choose(event: MouseEvent): void {
    if (event.shiftKey && index < view.step) compareWith(index);
    else showStep(index);
    section.value = "diff";
  }
  return (
    <li class={`${isNotable(step, index) ? "step" : "idle"}${isCompared ? " compared" : ""}`}>
      <button
        type="button"
        title={step.description}
        aria-current={index === view.step ? "step" : undefined}
        data-step={index}
        onClick={choose}
      >
        <span class="pass">{step.pass}</span>
        <VerdictMark verdict={index > 0 && step.changed ? verdicts.value[index] : undefined} />
        {isNotable(step, index) && (
          <span class="figures">
            <SizeChange step={step} earlier={view.steps[index - 1]} />
            {step.milliseconds !== undefined && <span>{duration(step.milliseconds)}</span>}
          </span>
        )}
      </button>
    </li>
  );
}

function SizeChange({ step, earlier }: { step: Step; earlier?: Step }): JSX.Element {
  if (step.language !== earlier?.language) {
    return <span>{step.added > 0 && count(step.added, "instruction")}</span>;
  }
  return (
    <span>
      {step.added > 0 && <span class="plus">+{step.added} </span>}
      {step.removed > 0 && <span class="minus">−{step.removed}</span>}
      {step.added + step.removed === 0 && "same size"}
    </span>
  );
}

function duration(milliseconds: number): string {
  if (milliseconds < 0.05) return "<0.1 ms";
  return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;
}

function VerdictMark({ verdict }: { verdict?: Verdict }): JSX.Element | null {
  if (!verdict || verdict.kind === "unchecked") return null;
  const isSame = verdict.kind === "same";
  const label = isSame ? "The calls still give the same answers" : verdict.message;
  return (
    <span class={`verdict ${verdict.kind}`} role="img" title={label} aria-label={label}>
      {isSame ? "✓" : "✗"}
    </span>
  );
}
