import type { JSX } from "preact";
import { dockHeight, sidePanel } from "../state/interface";
import { run } from "../state/scene";
import { toggleDock } from "../state/shortcuts";
import { Choice } from "./controls";
import { Inspector } from "./Inspector";
import { chooseMode, RunPanel } from "./run/RunPanel";
import { Source } from "./Source";

const TALLEST = 80;
/** Dragged lower than this, the dock closes. */
const SHORTEST = 10;

/** Below the panes: the source, and beside it the results or the selected line. */
export function Dock(): JSX.Element {
  const tab = sidePanel.value === "line" ? "line" : run.value.mode;
  function choose(chosen: typeof tab): void {
    sidePanel.value = chosen === "line" ? "line" : "run";
    if (chosen !== "line") chooseMode(chosen);
  }
  return (
    <>
      <Splitter />
      <div class={dockHeight.value ? "dock" : "dock closed"}>
        <Source />
        <section class="panel side" aria-label="Results and the selected line">
          <header>
            <Choice
              label="Panel"
              options={[
                ["calls", "Calls"],
                ["range", "Range"],
                ["picture", "Picture"],
                ["line", "Selected line"],
              ]}
              value={tab}
              onChange={choose}
            />
          </header>
          <div class="panel-body" hidden={tab === "line"}>
            <RunPanel />
          </div>
          {tab === "line" && <Inspector />}
        </section>
      </div>
    </>
  );
}

function resize(percent: number): void {
  dockHeight.value = percent < SHORTEST ? 0 : Math.min(Math.round(percent), TALLEST);
}

function Splitter(): JSX.Element {
  function drag(event: PointerEvent & { currentTarget: HTMLElement }): void {
    const whole = event.currentTarget.parentElement?.getBoundingClientRect();
    if (whole && event.currentTarget.hasPointerCapture(event.pointerId)) {
      resize(((whole.bottom - event.clientY) / whole.height) * 100);
    }
  }
  function nudge({ key }: KeyboardEvent): void {
    if (key === "ArrowUp") resize(dockHeight.value + SHORTEST);
    if (key === "ArrowDown") resize(dockHeight.value - SHORTEST);
    if (key === "Enter") toggleDock();
  }
  return (
    <hr
      class="splitter"
      tabIndex={0}
      aria-label="Height of the source and the results"
      aria-valuenow={dockHeight.value}
      aria-valuemax={TALLEST}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={drag}
      onDblClick={toggleDock}
      onKeyDown={nudge}
    />
  );
}
