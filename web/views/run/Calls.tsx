import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { AnswerRow } from "../../../pkg/silscope";
import { answers, areAnswersStale, isRunning } from "../../state/runs";
import { calls } from "../../state/scene";
import { count } from "../controls";

/** The table has a text field in each row, and would be slow with many more. */
const MOST_ROWS = 2000;

/** A row for each call, which is typed in place. The last row is always free for another. */
export function Calls({ example }: { example: string }): JSX.Element {
  const table = useRef<HTMLTableElement>(null);
  const wantedRow = useRef<number>(undefined);
  const lines = calls.value.split(/\r?\n/);
  if (lines.at(-1) !== "") lines.push("");
  const answerAt = new Map(answers.value?.rows.map((row) => [row.line, row]));

  function focusRow(index: number | undefined): void {
    if (index !== undefined) table.current?.querySelectorAll("input")[index]?.focus();
  }
  useLayoutEffect(() => {
    focusRow(wantedRow.current);
    wantedRow.current = undefined;
  });

  function replace(index: number, replacement: string[], thenFocus?: number): void {
    wantedRow.current = thenFocus;
    calls.value = lines.toSpliced(index, 1, ...replacement).join("\n");
  }

  function onKey(event: KeyboardEvent, index: number): void {
    const isRemoval = event.key === "Backspace" && !lines[index] && index < lines.length - 1;
    if (isRemoval) replace(index, [], Math.max(0, index - 1));
    else if (event.key === "Enter" || event.key === "ArrowDown") focusRow(index + 1);
    else if (event.key === "ArrowUp") focusRow(index - 1);
    else return;
    event.preventDefault();
  }

  function onPaste(
    event: ClipboardEvent & { currentTarget: HTMLInputElement },
    index: number,
  ): void {
    const pasted = event.clipboardData?.getData("text").trim() ?? "";
    if (!pasted.includes("\n")) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = event.currentTarget;
    const kept = [value.slice(0, selectionStart ?? 0), value.slice(selectionEnd ?? 0)].join("");
    replace(index, [...(kept ? [kept] : []), ...pasted.split(/\r?\n/)]);
  }

  const gpu = answers.value?.gpu;
  return (
    <>
      {gpu && "missing" in gpu && (
        <p class="bar gpu-note">The GPU column is empty: {gpu.missing}</p>
      )}
      <table
        ref={table}
        id="results"
        class={areAnswersStale.value ? "outdated" : undefined}
        aria-busy={isRunning.value}
      >
        <thead>
          <tr>
            <th scope="col">Arguments</th>
            <th scope="col">Interpreter</th>
            <th scope="col" title={gpu && "adapter" in gpu ? gpu.adapter : undefined}>
              WebGPU
            </th>
            <th scope="col">Note</th>
          </tr>
        </thead>
        <tbody>
          {lines.slice(0, MOST_ROWS).map((line, index) => (
            <tr>
              <td>
                <input
                  aria-label={index === lines.length - 1 ? "New call" : `Call ${index + 1}`}
                  placeholder={index === lines.length - 1 ? `Add a call: ${example}` : undefined}
                  spellcheck={false}
                  autocomplete="off"
                  value={line}
                  onInput={(event) => replace(index, [event.currentTarget.value])}
                  onKeyDown={(event) => onKey(event, index)}
                  onPaste={(event) => onPaste(event, index)}
                />
              </td>
              <AnswerCells row={answerAt.get(index)} />
            </tr>
          ))}
        </tbody>
      </table>
      {lines.length > MOST_ROWS && (
        <p class="bar">
          The table shows the first {count(MOST_ROWS, "call")}. Range runs many more.
        </p>
      )}
    </>
  );
}

function AnswerCells({ row }: { row: AnswerRow | undefined }): JSX.Element {
  if (!row) return <td colSpan={3} />;
  const sign = row.agreement && { same: "✓", close: "≈", different: "✗" }[row.agreement];
  const isBad = row.agreement === "different" || row.interpreter === undefined;
  return (
    <>
      <td class="interpreter">{row.interpreter}</td>
      <td class="gpu">{row.gpu}</td>
      <td class={isBad ? "remark minus" : "remark"}>
        {sign && (
          <span class={isBad ? undefined : "plus"} role="img" aria-label={row.agreement}>
            {sign}{" "}
          </span>
        )}
        {row.note}
      </td>
    </>
  );
}
