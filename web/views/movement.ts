// Where the selection and the view move to in the panes.
import type { LineId } from "../../pkg/silscope";
import { type Item, LINE_HEIGHT, type RowItem, visible } from "./layout";

export interface Sheet {
  /** Names the function and the two versions. */
  place: string;
  items: Item[];
  selected: RowItem | undefined;
  line: LineId | undefined;
}

function isChange(item: Item): boolean {
  return item.type === "row" && item.row.kind !== "same" && item.row.kind !== "beside";
}

/** Where to scroll to when one sheet takes the place of another. */
export function scrollTarget(
  old: Sheet | undefined,
  now: Sheet,
  top: number,
  height: number,
): number {
  if (old?.place !== now.place) {
    const first = now.selected ?? now.items.find(isChange);
    return !first || first.top < height / 2 ? 0 : first.top - height / 4;
  }
  // Rows open and close above the one that the user is looking at, which must not move.
  const inSight = visible(old.items, top, top + height);
  const anchor = inSight.find(({ key }) => key === now.selected?.key) ?? inSight[0];
  const moved = anchor && now.items.find(({ key }) => key === anchor.key);
  const steady = anchor && moved ? top + moved.top - anchor.top : top;
  if (!now.selected || now.line === old.line) return steady;
  const lowest = now.selected.top + now.selected.height + LINE_HEIGHT - height;
  return Math.min(Math.max(steady, lowest), now.selected.top);
}

/** Without a selection, the first row in sight. */
export function nextRow(
  items: Item[],
  from: RowItem | undefined,
  direction: number,
  scrollTop: number,
  onlyChanges: boolean,
): RowItem | undefined {
  const line = (item: RowItem): LineId | undefined => (item.row.after ?? item.row.before)?.id;
  const rows = items
    .filter((item) => item.type === "row")
    .filter((item) => (!onlyChanges || isChange(item)) && (!from || line(item) !== line(from)));
  if (!from) return rows.find((item) => item.top >= scrollTop);
  return direction > 0
    ? rows.find((item) => item.top > from.top)
    : rows.findLast((item) => item.top < from.top);
}
