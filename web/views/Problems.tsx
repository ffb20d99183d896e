import type { JSX } from "preact";
import type { Location, Problem } from "../../pkg/silscope";
import { Button } from "./controls";

type OnJump = (location: Location) => void;

export function Problems(props: { problems: Problem[]; onJump: OnJump }): JSX.Element | null {
  if (props.problems.length === 0) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls.
    <ul class="problems" aria-label="Problems" tabIndex={0}>
      {props.problems.map((problem) => (
        <li class={problem.severity}>
          <strong>{problem.severity}: </strong>
          <ProblemText problem={problem} onJump={props.onJump} />
        </li>
      ))}
    </ul>
  );
}

export function ProblemText(props: { problem: Problem; onJump?: OnJump }): JSX.Element {
  const { problem, onJump } = props;
  return (
    <>
      {problem.message}
      {problem.location && <Excerpt location={problem.location} onJump={onJump} />}
      {problem.labels.map(({ message, location }) => (
        <>
          <p>{message}</p>
          <Excerpt location={location} onJump={onJump} />
        </>
      ))}
      {problem.notes.map((note) => (
        <p>{note}</p>
      ))}
    </>
  );
}

function Excerpt({ location, onJump }: { location: Location; onJump?: OnJump }): JSX.Element {
  const place = `${location.line}:${location.column}`;
  const [before, guilty, after] = location.excerpt;
  return (
    <div class="excerpt">
      {onJump ? (
        <Button class="link" label="Go to this place" onClick={() => onJump(location)}>
          {place}
        </Button>
      ) : (
        <span>{place}</span>
      )}
      <code>
        {before}
        <mark>{guilty}</mark>
        {after}
      </code>
    </div>
  );
}
