import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { EXAMPLES } from "../../examples";
import { type Draft, deleteDraft, listDrafts } from "../../state/drafts";
import { openDraft, openExample, openFile, openScene } from "../../state/session";
import { Button, closeDialog, Dialog } from "../controls";

function thenClose(action: () => unknown): () => void {
  return () => {
    closeDialog();
    action();
  };
}

export function OpenDialog(): JSX.Element {
  const picker = useRef<HTMLInputElement>(null);
  const drafts = useSignal(listDrafts());
  function remove({ id, title }: Draft): void {
    if (!confirm(`Delete the draft “${title}”?`)) return;
    deleteDraft(id);
    drafts.value = listDrafts();
  }
  const openPicked = thenClose(() => {
    const file = picker.current?.files?.[0];
    if (file) void openFile(file);
  });
  return (
    <Dialog title="Open">
      <div class="row">
        <Button onClick={thenClose(() => openScene())}>New draft</Button>
        <Button onClick={() => picker.current?.click()}>Choose a file…</Button>
        <input ref={picker} type="file" hidden onChange={openPicked} />
      </div>
      <p class="muted">
        SIL, shader IR, a swiftc pass log, a lesson or a saved scene. Nothing is uploaded.
      </p>
      <h3>Examples</h3>
      <ul class="menu">
        {EXAMPLES.map(({ id, title, summary }) => (
          <li key={id}>
            <Button onClick={thenClose(() => openExample(id))}>
              <strong>{title}</strong>
              <small>{summary}</small>
            </Button>
          </li>
        ))}
      </ul>
      {drafts.value.length > 0 && <h3>Your drafts</h3>}
      <ul class="menu" id="drafts">
        {drafts.value.map((draft) => (
          <li key={draft.id}>
            <Button onClick={thenClose(() => openDraft(draft.id))}>
              <strong>{draft.title}</strong>
              <small>{new Date(draft.saved).toLocaleString()}</small>
            </Button>
            <Button class="quiet" icon="close" label="Delete" onClick={() => remove(draft)} />
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
