import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { lastGood, shown } from "../../state/compilation";
import { section } from "../../state/interface";
import { showFunction } from "../../state/navigation";
import { Button, closeDialog, Dialog } from "../controls";

const MOST_LISTED = 100;

export function FunctionDialog(): JSX.Element {
  const query = useSignal("");
  const view = shown.value?.view;
  const changed = new Set(view?.others);
  const words = query.value.toLowerCase().split(" ");
  const matches = (lastGood.value?.overview.functions ?? [])
    .map((one, index) => ({ ...one, index, text: `${one.name} ${one.symbol}`.toLowerCase() }))
    .filter(({ text }) => words.every((word) => text.includes(word)));

  function choose(index: number): void {
    closeDialog();
    showFunction(index, changed.has(index) ? view?.step : undefined);
    section.value = "diff";
  }
  function onKey(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !matches[0]) return;
    event.preventDefault();
    choose(matches[0].index);
  }
  return (
    <Dialog title="Functions">
      <input
        type="search"
        aria-label="Search by Swift name or symbol"
        placeholder="Search by Swift name or symbol"
        autofocus
        value={query.value}
        onInput={(event) => {
          query.value = event.currentTarget.value;
        }}
        onKeyDown={onKey}
      />
      <ul class="menu">
        {matches.slice(0, MOST_LISTED).map(({ index, name, symbol }) => (
          <li key={index}>
            <Button pressed={index === view?.function} onClick={() => choose(index)}>
              <code>{name}</code>
              <small>
                {changed.has(index) && <strong>changed in this step · </strong>}
                {symbol}
              </small>
            </Button>
          </li>
        ))}
      </ul>
      <p class="muted" role="status">
        {matches.length === 0 && "No function matches."}
        {matches.length > MOST_LISTED && `${matches.length - MOST_LISTED} more match.`}
      </p>
    </Dialog>
  );
}
