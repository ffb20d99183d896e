import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Highlights, Language, LineId, Row, RowKind } from "../../pkg/silscope";
import { shown } from "../state/compilation";
import { showRefusals, wrapLines } from "../state/interface";
import { clearSelection, SIDES, type Side, selectLine } from "../state/navigation";
import { opened } from "../state/scene";
import type { Shown } from "../workers/compiler";
import { Code } from "./Code";
import { count, useSize } from "./controls";
import { columnsIn, type Item, layOut, type RowItem, visible } from "./layout";
import { nextRow, type Sheet, scrollTarget } from "./movement";
import { Prose } from "./Prose";

/** Below this width, two panes would be too narrow to read. */
const NARROWEST_PAIR = 700;
/** How far beyond the visible part rows are drawn. */
const OVERSCAN = 200;

const SIGNS: Record<RowKind, [before: string, after: string]> = {
  same: ["", ""],
  changed: ["~", "~"],
  added: ["", "+"],
  removed: ["−", ""],
  moved: ["↱", "↳"],
  lowered: ["", "›"],
  beside: ["", ""],
};

interface Marks {
  selected: Set<LineId>;
  live: Set<LineId>;
  names: string[];
}

function marksOf(highlights: Highlights | undefined): Marks {
  const { selected, live, names = [] } = highlights ?? {};
  return { selected: new Set(selected), live: new Set(live), names };
}

/** The two panes, row by row. */
export function Diff({ shown: { view, inspection } }: { shown: Shown }): JSX.Element {
  const scroller = useRef<HTMLElement>(null);
  const { width, height } = useSize(scroller);
  const scrollTop = useSignal(0);
  const place = [opened.value, view.function, view.base, view.step, view.rewrite?.index].join();
  const opening = useSignal({ place, folds: new Set<number>() });
  const unfolded = opening.value.place === place ? opening.value.folds : undefined;

  const marks = useMemo(
    () => ({ before: marksOf(inspection?.before), after: marksOf(inspection?.after) }),
    [inspection],
  );
  const isUnified = width < NARROWEST_PAIR || view.step === 0;
  const paneWidth = isUnified ? width : width / 2;
  const columns = columnsIn(paneWidth);
  const [wrapsAll, showsRefusals] = [wrapLines.value, showRefusals.value];
  const items = useMemo(() => {
    const isSelected = (row: Row): boolean => isMarked(row, marks);
    const options = { width: paneWidth, isUnified, wrapsAll, showsRefusals, isSelected };
    return layOut(view.comparison, { ...options, unfolded: unfolded ?? new Set() });
  }, [view.comparison, paneWidth, isUnified, wrapsAll, showsRefusals, unfolded, marks]);
  const selected = useMemo(() => {
    const marked = items
      .filter((item) => item.type === "row")
      .filter(({ row }) => isMarked(row, marks));
    const isChosen = ({ row, sides }: RowItem): boolean =>
      sides.some((side) => row[side]?.id === inspection?.line.id);
    return marked.find(isChosen) ?? marked[0];
  }, [items, marks, inspection]);

  const laidOut = useRef<Sheet>(undefined);
  useLayoutEffect(() => {
    const panes = scroller.current;
    if (!panes || !height) return;
    const sheet = { place, items, selected, line: inspection?.line.id };
    panes.scrollTop = scrollTarget(laidOut.current, sheet, scrollTop.value, height);
    scrollTop.value = panes.scrollTop;
    laidOut.current = sheet;
  }, [items, height]);

  function moveSelection(event: KeyboardEvent): void {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const next = nextRow(items, selected, direction, scrollTop.value, event.shiftKey);
    const side = next?.sides.at(-1);
    const cell = side && next?.row[side];
    if (side && cell) selectLine(side, cell.id);
  }

  function unfold(start: number): void {
    opening.value = { place, folds: new Set([...(unfolded ?? []), start]) };
    scroller.current?.focus();
  }

  const last = items.at(-1);
  const drawn = visible(items, scrollTop.value - OVERSCAN, scrollTop.value + height + OVERSCAN);
  const rows = drawn.filter((item) => item.type === "row");
  return (
    <section
      ref={scroller}
      class={isUnified ? "diff unified" : "diff"}
      aria-label="Lines. The up and down keys select one; with Shift, the next change."
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and takes the arrow keys.
      tabIndex={0}
      onKeyDown={moveSelection}
      onScroll={(event) => {
        scrollTop.value = event.currentTarget.scrollTop;
      }}
    >
      <div class="sheet" style={{ height: `${last ? last.top + last.height : 0}px` }}>
        {SIDES.map((side) => (
          <div key={side} id={side} class="pane" style={{ "--columns": columns }}>
            {rows.map((item) => (
              <Line
                key={item.key}
                {...{ item, side, isUnified }}
                language={view.comparison[side]}
                marks={marks[side]}
              />
            ))}
          </div>
        ))}
        {drawn.map((item) => (
          <Across key={item.key} item={item} onUnfold={unfold} />
        ))}
      </div>
    </section>
  );
}

function isMarked(row: Row, marks: Record<Side, Marks>): boolean {
  return SIDES.some((side) => row[side] && marks[side].selected.has(row[side].id));
}

function placement({ top, height }: { top: number; height: number }): Record<string, string> {
  return { top: `${top}px`, height: `${height}px` };
}

interface LineProps {
  item: RowItem;
  side: Side;
  language: Language;
  marks: Marks;
  isUnified: boolean;
}

function Line({ item, side, language, marks, isUnified }: LineProps): JSX.Element | null {
  const { row, reason } = item;
  const cell = item.sides.includes(side) ? row[side] : undefined;
  if (!cell) {
    if (!reason) return null;
    return (
      <p class="reason" data-number={reason.number} style={placement({ ...item, ...reason })}>
        <Prose text={reason.text} />
      </p>
    );
  }
  const isSelected = marks.selected.has(cell.id);
  const kind = isUnified && row.kind === "changed" ? UNIFIED_KIND[side] : row.kind;
  const looks = ["line", kind, item.wraps && "wraps", isSelected && "selected"];
  looks.push(marks.live.has(cell.id) && "live", !!row.refusal && "left-alone");
  function choose(): void {
    if (!cell || getSelection()?.isCollapsed === false) return;
    if (isSelected) clearSelection();
    else selectLine(side, cell.id);
  }
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the panes handle the keys for all lines.
    // biome-ignore lint/a11y/noStaticElementInteractions: the same.
    <div class={looks.filter(Boolean).join(" ")} style={placement(item)} onClick={choose}>
      <span class="sign">{SIGNS[kind][side === "before" ? 0 : 1]}</span>
      <Code pieces={cell.pieces} language={language} names={marks.names} />
    </div>
  );
}

/** In one pane, a changed line reads as an old one and a new one. */
const UNIFIED_KIND: Record<Side, RowKind> = { before: "removed", after: "added" };

/** What spans both panes. */
function Across(props: { item: Item; onUnfold: (start: number) => void }): JSX.Element | null {
  const { item, onUnfold } = props;
  if (item.type === "row") return null;
  if (item.type === "note") {
    return (
      <p class={`note ${item.tone}`} style={placement(item)}>
        <Prose text={item.text} />
      </p>
    );
  }
  const { start, end } = item.fold;
  return (
    <button type="button" class="fold" style={placement(item)} onClick={() => onUnfold(start)}>
      {count(end - start, shown.value?.view.rewrite ? "other line" : "unchanged line")}
    </button>
  );
}
