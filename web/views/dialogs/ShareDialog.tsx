import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Scene } from "../../../pkg/silscope";
import { catalog, compiler, shown, spelling } from "../../state/compilation";
import { serialize } from "../../state/drafts";
import { pinnedFocus } from "../../state/navigation";
import { attachment, work } from "../../state/scene";
import { messageOf } from "../../workers/client";
import { Button, Choice, CopyButton, count, Dialog, saveFile } from "../controls";

type Extent = "whole" | "step";

async function sceneOf(extent: Extent): Promise<Scene> {
  const focus = pinnedFocus();
  if (extent === "whole") {
    if (attachment.value) throw new Error("This file is too large to share whole.");
    return { ...work.value, focus };
  }
  const excerpt = await compiler.call("excerpt", focus);
  return { source: "", passes: [], calls: "", run: { mode: "calls" }, focus: {}, excerpt };
}

function embedding(link: string): string {
  const address = link.replace("#", "?embed#");
  return `<iframe src="${address}" title="silscope" width="100%" height="480"></iframe>`;
}

export function ShareDialog(): JSX.Element {
  const extent = useSignal<Extent>(attachment.value ? "step" : "whole");
  const link = useSignal<string>();
  const problem = useSignal<string>();
  const commands = useSignal("");
  const chosen = extent.value;

  useEffect(() => {
    async function encode(): Promise<void> {
      link.value = problem.value = undefined;
      try {
        const scene = await sceneOf(chosen);
        const made = await compiler.call("encodeLink", scene, location.origin + location.pathname);
        if (extent.value === chosen) link.value = made;
      } catch (thrown) {
        if (extent.value === chosen) problem.value = messageOf(thrown);
      }
      if (shown.value) commands.value = await compiler.call("commands", pinnedFocus());
    }
    void encode();
  }, [chosen, extent, link, problem, commands]);

  const made = link.value ?? "";
  const isLong = made.length > (catalog.value?.shortLink ?? 0);
  const save = (): Promise<void> =>
    saveFile(async () => ["scene.silscope", serialize(await sceneOf(chosen))]);
  return (
    <Dialog title="Share">
      {shown.value && (
        <Choice
          label="What to share"
          options={[
            ["whole", "Everything"],
            ["step", "Only this function’s step"],
          ]}
          value={chosen}
          onChange={(value) => {
            extent.value = value;
          }}
        />
      )}
      <div class="row">
        <input
          id="link"
          aria-label="Link"
          readOnly
          autofocus
          value={made}
          onFocus={(event) => event.currentTarget.select()}
        />
        <CopyButton class="primary" disabled={!made} text={() => made}>
          Copy link
        </CopyButton>
      </div>
      <p class={problem.value ? "minus" : "muted"} role="status">
        {problem.value}
        {made &&
          `${count(made.length, "character")}. The link holds it all; no server keeps a copy.`}
        {isLong && " Some chat programs cut a link this long; a file is safe."}
      </p>
      <div class="row">
        <Button onClick={save}>Save as a file</Button>
        <CopyButton disabled={!made} text={() => embedding(made)}>
          Copy embed code
        </CopyButton>
        {shown.value && (
          <CopyButton text={() => compiler.call("markdown", pinnedFocus(), spelling.value)}>
            Copy as Markdown diff
          </CopyButton>
        )}
      </div>
      {commands.value && (
        <>
          <h3>The same in a terminal</h3>
          <pre id="commands">{commands.value}</pre>
          <CopyButton text={() => commands.value}>Copy the commands</CopyButton>
        </>
      )}
    </Dialog>
  );
}
