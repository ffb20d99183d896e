import { render } from "preact";
import { startCompiling } from "./state/compilation";
import { isEmbedded } from "./state/interface";
import { startShowingSlides } from "./state/lessons";
import { startRunning } from "./state/runs";
import { startSession } from "./state/session";
import { onPaste, onShortcut } from "./state/shortcuts";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/steps.css";
import "./styles/listing.css";
import "./styles/panels.css";
import "./styles/dialogs.css";
import "./styles/lesson.css";
import { App } from "./views/App";
import { loadFonts } from "./views/measure";

render(<App />, document.body);
addEventListener("keydown", onShortcut);
if (!isEmbedded) addEventListener("paste", onPaste);
startCompiling();
startShowingSlides();
if (!isEmbedded) startRunning();
await startSession(loadFonts());
// Where service workers are not allowed, the page works all the same, though not offline.
navigator.serviceWorker?.register("./service-worker.js").catch(() => {});
