import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { catalog } from "../../state/compilation";
import { passes } from "../../state/scene";
import { Button, Choice, Dialog } from "../controls";

/** Adds, removes and reorders passes. The page behind follows each change. */
export function PipelineDialog(): JSX.Element {
  const list = useRef<HTMLOListElement>(null);
  const followed = useRef<[row: number, button: number]>(undefined);
  const { presets = [], passes: known = [] } = catalog.value ?? {};
  const chosen = passes.value;

  // The keyboard's focus travels with the pass that it moved.
  useLayoutEffect(() => {
    const [row = -1, button = 0] = followed.current ?? [];
    const buttons = list.current?.children[row]?.querySelectorAll("button");
    buttons?.[buttons[button]?.disabled ? 1 - button : button]?.focus();
    followed.current = undefined;
  });

  function move(index: number, direction: 1 | -1): void {
    followed.current = [index + direction, direction < 0 ? 0 : 1];
    passes.value = chosen.toSpliced(index, 1).toSpliced(index + direction, 0, chosen[index] ?? "");
  }
  function remove(index: number): void {
    followed.current = [Math.min(index, chosen.length - 2), 2];
    passes.value = chosen.toSpliced(index, 1);
  }
  function add(name: string): void {
    passes.value = [...chosen, name];
  }
  return (
    <Dialog title="Pipeline">
      <Choice
        label="Presets"
        options={presets.map(({ name, passes }): [string, string] => [passes.join(), name])}
        value={chosen.join()}
        onChange={(joined) => {
          passes.value = joined.split(",").filter(Boolean);
        }}
      />
      <div class="pipeline">
        <section aria-labelledby="in-order">
          <h3 id="in-order">Runs in this order</h3>
          <ol ref={list}>
            {chosen.map((name, index) => (
              <li>
                <span>{name}</span>
                <Button
                  class="quiet"
                  icon="up"
                  label={`Run ${name} earlier`}
                  disabled={index === 0}
                  onClick={() => move(index, -1)}
                />
                <Button
                  class="quiet"
                  icon="down"
                  label={`Run ${name} later`}
                  disabled={index === chosen.length - 1}
                  onClick={() => move(index, 1)}
                />
                <Button
                  class="quiet"
                  icon="close"
                  label={`Remove ${name}`}
                  onClick={() => remove(index)}
                />
              </li>
            ))}
          </ol>
          {chosen.length === 0 && <p class="muted">Only what the GPU needs.</p>}
        </section>
        <section aria-labelledby="add-pass">
          <h3 id="add-pass">Add a pass</h3>
          <ul class="menu">
            {known.map(({ name, summary }) => (
              <li key={name}>
                <Button onClick={() => add(name)}>
                  <strong>{name}</strong>
                  <small>{summary}</small>
                </Button>
              </li>
            ))}
          </ul>
        </section>
      </div>
    </Dialog>
  );
}
