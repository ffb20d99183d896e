import type { JSX } from "preact";
import icon from "../icon.svg";
import { dialog, dockHeight, isEmbedded, notice, section, theme } from "../state/interface";
import { openFile } from "../state/session";
import { open } from "../state/shortcuts";
import { Button, Choice } from "./controls";
import { Dock } from "./Dock";
import { FunctionDialog } from "./dialogs/FunctionDialog";
import { HelpDialog } from "./dialogs/HelpDialog";
import { LessonsDialog } from "./dialogs/LessonsDialog";
import { OpenDialog } from "./dialogs/OpenDialog";
import { PipelineDialog } from "./dialogs/PipelineDialog";
import { ShareDialog } from "./dialogs/ShareDialog";
import { Lesson } from "./Lesson";
import { OpcodeHint } from "./OpcodeHint";
import { Stage } from "./Stage";
import { Steps } from "./Steps";

const DIALOGS = {
  open: OpenDialog,
  lessons: LessonsDialog,
  functions: FunctionDialog,
  pipeline: PipelineDialog,
  share: ShareDialog,
  help: HelpDialog,
};

export function App(): JSX.Element {
  const OpenedDialog = dialog.value && DIALOGS[dialog.value];
  return (
    <div
      class={isEmbedded ? "app embedded" : "app"}
      data-section={section.value}
      style={{ "--dock": `${dockHeight.value}%` }}
      onDragOverCapture={acceptFiles}
      onDropCapture={dropFile}
    >
      {!isEmbedded && <Masthead />}
      <Notice />
      {!isEmbedded && <Steps />}
      <main>
        <Lesson />
        <Stage />
        {!isEmbedded && <Dock />}
      </main>
      {!isEmbedded && <Sections />}
      {OpenedDialog && <OpenedDialog />}
      <OpcodeHint />
    </div>
  );
}

function acceptFiles(event: DragEvent): void {
  if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
}

function dropFile(event: DragEvent): void {
  const file = event.dataTransfer?.files[0];
  if (!file) return;
  event.preventDefault();
  event.stopPropagation();
  void openFile(file);
}

function Masthead(): JSX.Element {
  return (
    <header class="masthead">
      <h1>
        <img src={icon} alt="" width="22" height="22" />
        silscope
      </h1>
      <p>Swift’s SIL, pass by pass</p>
      <Button class="quiet" onClick={open("lessons")}>
        Lessons
      </Button>
      <Button class="quiet" onClick={open("open")}>
        Open
      </Button>
      <Button class="quiet" icon="theme" label="Switch light and dark" onClick={switchTheme} />
      <Button class="quiet" icon="help" label="Help" onClick={open("help")} />
      <Button class="primary" onClick={open("share")}>
        Share
      </Button>
    </header>
  );
}

/** Choosing what the system prefers goes back to following the system. */
function switchTheme(): void {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  theme.value = theme.value === opposite ? "system" : opposite;
}

function Notice(): JSX.Element | null {
  if (!notice.value) return null;
  const dismiss = (): void => {
    notice.value = undefined;
  };
  return (
    <div class="notice" role="alert">
      <p>{notice.value}</p>
      <Button class="quiet" icon="close" label="Dismiss" onClick={dismiss} />
    </div>
  );
}

/** A narrow screen shows one part at a time. */
function Sections(): JSX.Element {
  return (
    <nav class="sections" aria-label="Sections">
      <Choice
        label="Section"
        options={[
          ["source", "Source"],
          ["steps", "Steps"],
          ["diff", "Diff"],
          ["run", "Run"],
        ]}
        value={section.value}
        onChange={(chosen) => {
          section.value = chosen;
        }}
      />
    </nav>
  );
}
