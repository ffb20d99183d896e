import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Plot } from "../../../pkg/silscope";
import { areAnswersStale, isRunning, plot } from "../../state/runs";
import { run } from "../../state/scene";
import { Choice, count, useSize } from "../controls";
import { CheckNote } from "./CheckNote";

const MARGIN = { left: 64, right: 12, top: 10, bottom: 22 };

/** One call in which one argument is a range, and a plot of its answers. */
export function Range({ call, example }: { call: string; example: string }): JSX.Element {
  const chosen = useSignal(0);
  const drawn = plot.value;
  const series = Math.min(chosen.value, (drawn?.series.length ?? 1) - 1);
  return (
    <div id="range" class="range" aria-busy={isRunning.value}>
      <div class="row">
        <input
          aria-label="A call with one range"
          placeholder={example}
          spellcheck={false}
          value={call}
          onInput={(event) => {
            run.value = { mode: "range", call: event.currentTarget.value };
          }}
        />
        {drawn && drawn.series.length > 1 && (
          <Choice
            label="Result to plot"
            options={drawn.series.map((_, index): [number, string] => [index, `.${index}`])}
            value={series}
            onChange={(index) => {
              chosen.value = index;
            }}
          />
        )}
      </div>
      {drawn && <Chart plot={drawn} series={series} />}
      {drawn && (
        <div class="summary">
          <p>
            {count(drawn.calls, "call")} {drawn.engine}
            {drawn.failures > 0 && `; ${drawn.failures.toLocaleString("en")} without a result (×)`}.
          </p>
          <CheckNote check={drawn.check} />
        </div>
      )}
    </div>
  );
}

function short(number: number): string {
  const isPlain = number === 0 || (Math.abs(number) < 1e7 && Math.abs(number) >= 1e-3);
  return isPlain ? `${Number(number.toPrecision(7))}`.slice(0, 8) : number.toExponential(1);
}

/** A column stands for one call, or for many as a bar from their least to their greatest answer. */
function Chart({ plot, series }: { plot: Plot; series: number }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(box);
  const spans = plot.series[series] ?? [];
  const values = spans.flatMap((span) => span ?? []);
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const x = (column: number): number =>
    MARGIN.left + ((column + 0.5) / spans.length) * (right - MARGIN.left);
  const y = (value: number): number =>
    bottom - (high > low ? (value - low) / (high - low) : 0.5) * (bottom - MARGIN.top);
  const bars = spans.map((span, at) => (span ? `M${x(at)} ${y(span[0])}V${y(span[1])}` : ""));
  const crosses = plot.failedColumns.map((at) => `M${x(at) - 2} ${bottom + 2}l4 4m0 -4l-4 4`);
  const flags = plot.differingColumns.map((at) => `M${x(at) - 3} 1h6l-3 6Z`);
  const description = `From ${plot.from} to ${plot.to}, the answers lie between ${low} and ${high}`;
  return (
    <div ref={box} class={areAnswersStale.value ? "chart outdated" : "chart"}>
      <svg width={width} height={height} role="img" aria-label={description}>
        <path class="axis" d={`M${MARGIN.left} ${MARGIN.top}V${bottom}H${right}`} />
        <path class={spans.length < 200 ? "data sparse" : "data"} d={bars.join("")} />
        <path class="failed" d={crosses.join("")} />
        <path class="differing" d={flags.join("")} />
        <g text-anchor="end">
          <text x={MARGIN.left - 6} y={MARGIN.top + 6}>
            {short(high)}
          </text>
          <text x={MARGIN.left - 6} y={bottom}>
            {short(low)}
          </text>
          <text x={right} y={height - 3}>
            {plot.to}
          </text>
        </g>
        <text x={MARGIN.left} y={height - 3}>
          {plot.from}
        </text>
      </svg>
    </div>
  );
}
