import { batch, effect } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { lastRead } from "../state/compilation";
import { attachment, entry, excerpt, focus, opened, source } from "../state/scene";
import { openScene } from "../state/session";
import { Button, count } from "./controls";
import { Editor } from "./editor";
import { Problems } from "./Problems";

const INPUTS = { sil: "SIL", shader: "Shader IR", log: "swiftc pass log", excerpt: "Excerpt" };

function edit(text: string, replacesAll: boolean): void {
  batch(() => {
    source.value = text;
    // A different program starts from its own first change.
    if (replacesAll) [focus.value, entry.value] = [{}, undefined];
  });
}

export function Source(): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor>(undefined);
  useLayoutEffect(() => {
    if (!host.current) return;
    const created = new Editor(host.current, edit);
    editor.current = created;
    opened.subscribe(() => created.open(source.peek()));
    effect(() => {
      const read = lastRead.value;
      // Places in an older text would mark the wrong lines; the old marks move with the edits.
      if (read?.program.source !== source.peek()) return;
      queueMicrotask(() => created.mark(read.overview.problems));
    });
  }, []);

  const overview = lastRead.value?.overview;
  const problems = overview?.problems ?? [];
  const errors = problems.filter(({ severity }) => severity === "error").length;
  const absence = whyNoSource();
  return (
    <section class="panel source" aria-label="Source">
      <header>
        <h2>Source</h2>
        <span class="language">{overview && INPUTS[overview.input]}</span>
        <span class={errors ? "status minus" : "status"} role="status">
          {errors > 0 && `✗ ${count(errors, "error")}`}
          {errors === 0 && problems.length > 0 && count(problems.length, "warning")}
        </span>
      </header>
      <div ref={host} class="editor" hidden={!!absence} />
      {absence && (
        <div class="empty">
          <p>{absence}</p>
          <Button onClick={() => openScene()}>Start a new draft</Button>
        </div>
      )}
      <Problems problems={problems} onJump={(location) => editor.current?.jumpTo(location)} />
    </section>
  );
}

function whyNoSource(): string | undefined {
  if (attachment.value) return `${attachment.value.name} is too large to edit here.`;
  return excerpt.value && "This link holds one step of one function, without its source.";
}
