import type { JSX } from "preact";
import { SHORTCUTS } from "../../state/shortcuts";
import { Dialog } from "../controls";

const COMMANDS = `swiftc -emit-silgen -parse-as-library file.swift
swiftc -emit-sil -O -parse-as-library file.swift
swiftc -O -Xllvm -sil-print-all -c file.swift 2> passes.log`;

export function HelpDialog(): JSX.Element {
  return (
    <Dialog title="Help">
      <p>
        Make your function <code>public</code>, then paste or drop what one of these gives: raw SIL,
        optimized SIL, or a log of Swift’s own passes.
      </p>
      <pre>{COMMANDS}</pre>
      <h3>Signs</h3>
      <p>
        <kbd>+</kbd> added, <kbd>−</kbd> removed, <kbd>~</kbd> changed, <kbd>↱</kbd> <kbd>↳</kbd>{" "}
        moved, <kbd>›</kbd> translated. A bar beside the lines is the selected value’s live range. A
        ✓ beside a step says that the calls still give the same answers after it.
      </p>
      <h3>Keys</h3>
      <dl class="keys">
        {[{ key: "↑ ↓", label: undefined, does: "Select a line, in the panes" }, ...SHORTCUTS].map(
          ({ key, label, does }) => (
            <div key={key}>
              <dt>
                <kbd>{label ?? key}</kbd>
              </dt>
              <dd>{does}</dd>
            </div>
          ),
        )}
      </dl>
    </Dialog>
  );
}
