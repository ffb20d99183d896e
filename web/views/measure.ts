// The sizes of text in the panes, found without drawing it. The fonts match listing.css.
const CODE_FONT = '13px "JetBrains Mono", ui-monospace, monospace';
const PROSE_FONT = "12.5px Inter, system-ui, sans-serif";

const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
const wordWidths = new Map<string, number>();

/** Nothing may be measured before this is done. Without the fonts, their fallbacks are measured. */
export async function loadFonts(): Promise<void> {
  await Promise.allSettled([CODE_FONT, PROSE_FONT].map((font) => document.fonts.load(font)));
}

export function characterWidth(): number {
  const SAMPLE = 100;
  ruler.font = CODE_FONT;
  return ruler.measureText("0".repeat(SAMPLE)).width / SAMPLE;
}

/** How many lines a sentence takes when it is broken between words. */
export function proseLines(text: string, width: number): number {
  let [lines, used] = [1, 0];
  for (const word of text.split(" ")) {
    const needed = wordWidth(word);
    if (used > 0 && used + needed > width) [lines, used] = [lines + 1, 0];
    lines += Math.floor(needed / width);
    used += needed % width;
  }
  return lines;
}

/** With the space after it. All digits count as zeros, so that value names share one entry. */
function wordWidth(word: string): number {
  const shape = `${word.replace(/\d/g, "0")} `;
  let width = wordWidths.get(shape);
  if (width === undefined) {
    ruler.font = PROSE_FONT;
    width = ruler.measureText(shape).width;
    wordWidths.set(shape, width);
  }
  return width;
}
