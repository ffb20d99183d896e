// Where each row of a comparison goes on the screen. The font is monospaced, so heights are known
// without drawing anything, and only what is visible needs to be drawn.
import type { Comparison, Fold, Row } from "../../pkg/silscope";
import { SIDES, type Side } from "../state/navigation";
import { characterWidth, proseLines } from "./measure";

/** These match listing.css. */
export const LINE_HEIGHT = 20;
const FOLD_HEIGHT = 26;
const HANGING_INDENT = 6;
const CODE_MARGINS = 34;
const PROSE_MARGINS = 58;
/** A line wraps at most this often. */
const MOST_WRAPS = 30;

export interface Options {
  /** Of one pane. */
  width: number;
  /** One pane, with the old and the new lines above each other. */
  isUnified: boolean;
  wrapsAll: boolean;
  showsRefusals: boolean;
  /** The starts of the folds that the user has opened. */
  unfolded: ReadonlySet<number>;
  /** Rows that are never folded or cut short. */
  isSelected: (row: Row) => boolean;
}

export type Item = { top: number; height: number; key: string } & (
  | { type: "row"; row: Row; sides: Side[]; wraps: boolean; reason?: Reason }
  | { type: "note"; text: string; tone: "reason" | "refusal" }
  | { type: "fold"; fold: Fold }
);

export type RowItem = Extract<Item, { type: "row" }>;

/** It stands on the empty side of its row, and may reach down over the next ones. */
interface Reason {
  /** Counts the rewrites from 1. */
  number: number;
  /** Empty where the number alone points back to it. */
  text: string;
  height: number;
}

export function layOut(comparison: Comparison, options: Options): Item[] {
  const { rows, folds, reasons } = comparison;
  const { width, isUnified } = options;
  const columns = columnsIn(width);
  const items: Item[] = [];
  let top = 0;
  /** The last reason written beside a row. */
  let beside: { side: Side; bottom: number } | undefined;

  function add(item: Item, isClearOfReason = false): void {
    if (beside && !isClearOfReason) {
      // The row above grows until its reason fits.
      const above = items.at(-1) as Item;
      above.height += Math.max(0, beside.bottom - top);
      [top, beside] = [above.top + above.height, undefined];
    }
    item.top = top;
    items.push(item);
    top += item.height;
  }

  function addNote(key: string, text: string, tone: "reason" | "refusal"): void {
    const height = proseHeight(text, isUnified ? width : 2 * width);
    add({ type: "note", key: `${tone} ${key}`, top, height, text, tone });
  }

  function addRow(index: number, row: Row): void {
    const sides = sidesOf(row, isUnified);
    const text = reasons[row.explains ?? -1] ?? "";
    const hasRoom = !isUnified && sides.length === 1;
    if (text && !hasRoom) addNote(`${index}`, text, "reason");
    const wraps = options.wrapsAll || options.isSelected(row) || hidesChange(row, columns);
    for (const together of isUnified ? sides.map((side) => [side]) : [sides]) {
      const lines = wraps ? together.map((side) => lineCount(row, side, columns)) : [1];
      const height = Math.max(...lines) * LINE_HEIGHT;
      const item: RowItem = {
        ...{ type: "row", key: `${index} ${together}`, top, height },
        ...{ row, sides: together, wraps },
      };
      const rewrite = row.explains ?? row.continues;
      add(item, hasRoom && rewrite === undefined && sides[0] === beside?.side);
      if (rewrite !== undefined && hasRoom) {
        item.reason = { number: rewrite + 1, text, height: proseHeight(text, width) };
        beside = { side: sides[0] as Side, bottom: item.top + item.reason.height };
      }
    }
    if (row.refusal && options.showsRefusals)
      addNote(`${index}`, `Left alone: ${row.refusal}`, "refusal");
  }

  const mustShow = (row: Row): boolean =>
    options.isSelected(row) || (options.showsRefusals && !!row.refusal);
  const foldAt = new Map(folds.map((fold) => [fold.start, fold]));
  for (let index = 0; index < rows.length; index++) {
    const fold = options.unfolded.has(index) ? undefined : foldAt.get(index);
    if (fold && !rows.slice(fold.start, fold.end).some(mustShow)) {
      add({ type: "fold", key: `fold ${index}`, top, height: FOLD_HEIGHT, fold });
      index = fold.end - 1;
    } else {
      addRow(index, rows[index] as Row);
    }
  }
  return items;
}

function sidesOf(row: Row, isUnified: boolean): Side[] {
  const sides = SIDES.filter((side) => row[side]);
  const showsOnlyResult = isUnified && (row.kind === "same" || row.kind === "beside");
  return showsOnlyResult ? sides.filter((side) => side === "after") : sides;
}

/** Whether cutting the row short would hide a changed operand. */
function hidesChange(row: Row, columns: number): boolean {
  return [row.before, row.after].some((cell) => {
    if (!cell || cell.pieces.length < 2) return false;
    const upToLastChange = cell.pieces.length % 2 ? cell.pieces.slice(0, -1) : cell.pieces;
    return upToLastChange.join("").length >= columns;
  });
}

function lineCount(row: Row, side: Side, columns: number): number {
  const length = row[side]?.pieces.join("").length ?? 0;
  const wraps = Math.ceil((length - columns) / (columns - HANGING_INDENT));
  return 1 + Math.min(Math.max(0, wraps), MOST_WRAPS);
}

/** The characters that fit on one line of a pane. */
export function columnsIn(width: number): number {
  return Math.max(20, Math.floor((width - CODE_MARGINS) / characterWidth()));
}

function proseHeight(text: string, width: number): number {
  const lines = proseLines(text, Math.max(100, width - PROSE_MARGINS));
  return Math.min(lines, MOST_WRAPS) * LINE_HEIGHT;
}

/** The items that touch the range from `top` to `bottom`. */
export function visible(items: Item[], top: number, bottom: number): Item[] {
  return items.slice(firstBelow(items, top), firstBelow(items, bottom) + 1);
}

function firstBelow(items: Item[], edge: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const item = items[middle] as Item;
    if (item.top + item.height <= edge) low = middle + 1;
    else high = middle;
  }
  return low;
}
