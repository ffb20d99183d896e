import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { frame, isPlaying, isRunning } from "../../state/runs";
import { toggle } from "../../state/shortcuts";
import { Button, count } from "../controls";
import { CheckNote } from "./CheckNote";

/** A kernel from a pixel's position and the time to a colour. */
export function Picture(): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawn = frame.value;
  useEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!drawn || !context) return;
    context.putImageData(new ImageData(new Uint8ClampedArray(drawn.pixels), drawn.size), 0, 0);
    for (const { lane } of drawn.check?.differences.filter(({ isClose }) => !isClose) ?? []) {
      context.strokeRect((lane % drawn.size) - 3, Math.floor(lane / drawn.size) - 3, 7, 7);
    }
  }, [drawn]);
  return (
    <div id="picture" class="picture" aria-busy={isRunning.value}>
      {drawn && (
        <>
          <canvas
            ref={canvas}
            width={drawn.size}
            height={drawn.size}
            role="img"
            aria-label="The kernel's picture"
          />
          <div class="summary">
            <p>
              {drawn.size} × {drawn.size} pixels {drawn.engine}.
            </p>
            {drawn.failures > 0 && (
              <p>{count(drawn.failures, "pixel")} without a result, in a pink check pattern.</p>
            )}
            <CheckNote check={drawn.check} />
            {drawn.animated && (
              <p class="row">
                <Button onClick={toggle(isPlaying)}>{isPlaying.value ? "Pause" : "Play"}</Button>
                <code>time = {drawn.time.toFixed(2)}</code>
              </p>
            )}
          </div>
        </>
      )}
    </div>
  );
}
