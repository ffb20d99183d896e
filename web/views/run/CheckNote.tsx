import type { JSX } from "preact";
import type { SampleCheck } from "../../../pkg/silscope";
import { count } from "../controls";

/** What the interpreter found when it repeated some of the GPU's lanes. */
export function CheckNote({ check }: { check: SampleCheck | undefined }): JSX.Element | null {
  if (!check) return null;
  const { sampled, differences } = check;
  if (differences.length === 0) {
    return <p class="plus">✓ The interpreter agrees on all {count(sampled, "sampled lane")}.</p>;
  }
  const areClose = differences.every(({ isClose }) => isClose);
  return (
    <details class={areClose ? undefined : "minus"}>
      {" "}
      <summary>
        {areClose ? "≈" : "✗"} {differences.length} of {count(sampled, "sampled lane")} differ from
        the interpreter
        {check.ulps !== undefined && `, by at most ${count(check.ulps, "ULP")}`}
      </summary>
      <ul>
        {differences.map(({ lane, message }) => (
          <li key={lane}>{message}</li>
        ))}
      </ul>
    </details>
  );
}
