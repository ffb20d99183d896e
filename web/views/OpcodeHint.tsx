import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { describeOpcode } from "../state/compilation";

const DELAY_MS = 350;
const WIDTH = 380;

/** Explains the opcode under the pointer, in the listings and in the editor. */
export function OpcodeHint(): JSX.Element | null {
  const hovered = useSignal<{ opcode: string; box: DOMRect }>();
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    function follow(event: Event): void {
      const target = event.composedPath()[0];
      clearTimeout(timer);
      hovered.value = undefined;
      if (event.type !== "pointermove" || !(target instanceof HTMLElement)) return;
      const opcode = target.matches("[data-opcode], .cm-line .t-opcode") && target.textContent;
      if (!opcode) return;
      timer = setTimeout(() => {
        hovered.value = { opcode, box: target.getBoundingClientRect() };
      }, DELAY_MS);
    }
    for (const type of ["pointermove", "keydown", "wheel"]) addEventListener(type, follow);
  }, [hovered]);

  const description = hovered.value && describeOpcode(hovered.value.opcode);
  if (!hovered.value || !description) return null;
  const { opcode, box } = hovered.value;
  const left = `${Math.max(0, Math.min(box.left, innerWidth - WIDTH))}px`;
  const place =
    box.top > innerHeight / 2
      ? { bottom: `${innerHeight - box.top + 6}px` }
      : { top: `${box.bottom + 6}px` };
  return (
    <p class="hint" role="tooltip" style={{ left, maxWidth: `${WIDTH}px`, ...place }}>
      <code class="t-opcode">{opcode}</code> {description}
    </p>
  );
}
