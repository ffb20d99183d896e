import type { JSX } from "preact";

/** A sentence from the compiler, with its `quoted code` and its %values picked out. */
export function Prose({ text }: { text: string }): JSX.Element {
  const parts = text.split(/(`[^`]+`|%\w+)/);
  const draw = (part: string, index: number): JSX.Element | string =>
    index % 2 ? <span class="term">{part.replaceAll("`", "")}</span> : part;
  return <>{parts.map(draw)}</>;
}
