import type { JSX } from "preact";
import type { Kernel, Run } from "../../../pkg/silscope";
import { lastGood } from "../../state/compilation";
import { runFailure } from "../../state/runs";
import { entry, run } from "../../state/scene";
import { Calls } from "./Calls";
import { Picture } from "./Picture";
import { Range } from "./Range";

let lastRange: { kernel: Kernel | undefined; call: string } | undefined;

export function chooseMode(mode: Run["mode"]): void {
  const kernel = lastGood.value?.overview.kernel;
  if (run.value.mode === mode) return;
  if (run.value.mode === "range") lastRange = { kernel, call: run.value.call };
  const isSameKernel = lastRange?.kernel?.signature === kernel?.signature;
  const call = (isSameKernel ? lastRange?.call : kernel?.exampleRange) ?? "";
  run.value = mode === "range" ? { mode, call } : { mode };
}

export function RunPanel(): JSX.Element {
  const overview = lastGood.value?.overview;
  if (!overview?.kernel) return <p class="empty">{overview?.whyNoKernel}</p>;
  const { kernel, entries } = overview;
  const way = run.value;
  return (
    <>
      <div class="signature">
        <select
          aria-label="Function to run"
          value={kernel.function.symbol}
          onChange={(event) => {
            entry.value = event.currentTarget.value;
          }}
        >
          {entries.map(({ symbol, name }) => (
            <option key={symbol} value={symbol}>
              {name}
            </option>
          ))}
        </select>
        <code title={kernel.signature}>{kernel.signature}</code>
      </div>
      {runFailure.value && (
        <p class="bar warning" role="alert">
          {runFailure.value}
        </p>
      )}
      {way.mode === "calls" && <Calls example={kernel.exampleCall} />}
      {way.mode === "range" && <Range call={way.call} example={kernel.exampleRange} />}
      {way.mode === "picture" && <Picture />}
    </>
  );
}
