// CodeMirror, set up for SIL.
import { defaultKeymap, history, historyKeymap, selectAll } from "@codemirror/commands";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Range, type Text } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import type { Location, Problem } from "../../pkg/silscope";
import { tokenize } from "../highlight";
import editorStyles from "../styles/editor.css?inline";
import tokenStyles from "../styles/tokens.css?inline";

const PLACEHOLDER = "Paste the output of  swiftc -emit-sil -O file.swift  or drop a file here.";

export class Editor {
  readonly #view: EditorView;

  /**
   * Inside a shadow root CodeMirror styles itself without an inline style element, which the content
   * security policy forbids.
   */
  constructor(
    host: HTMLElement,
    private readonly onEdit: (text: string, replacesAll: boolean) => void,
  ) {
    const root = host.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(tokenStyles + editorStyles);
    root.adoptedStyleSheets = [sheet];
    this.#view = new EditorView({ parent: root, root });
  }

  /** Starts afresh, with nothing to undo. */
  open(text: string): void {
    const extensions = [
      lineNumbers(),
      history(),
      search({ top: true }),
      placeholder(PLACEHOLDER),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      EditorView.contentAttributes.of({ "aria-label": "SIL source", tabindex: "0" }),
      EditorView.decorations.of(colours),
      EditorView.domEventHandlers({ paste: makeRoomForModule }),
      EditorView.updateListener.of(({ docChanged, changes, startState, state }) => {
        if (!docChanged) return;
        let replacesAll = false;
        changes.iterChangedRanges((from, to) => {
          replacesAll ||= to - from === startState.doc.length;
        });
        // After pasting a whole program, its beginning is the place to be.
        if (replacesAll)
          queueMicrotask(() => this.#view.dispatch({ effects: EditorView.scrollIntoView(0) }));
        this.onEdit(state.doc.toString(), replacesAll);
      }),
    ];
    this.#view.setState(EditorState.create({ doc: text, extensions }));
  }

  mark(problems: Problem[]): void {
    const { state } = this.#view;
    const diagnostics = problems.flatMap(({ severity, message, location, labels }) => [
      ...(location ? [{ ...rangeOf(state.doc, location), severity, message }] : []),
      ...labels.map(
        (label): Diagnostic => ({
          ...rangeOf(state.doc, label.location),
          severity: "info",
          message: label.message,
        }),
      ),
    ]);
    this.#view.dispatch(setDiagnostics(state, diagnostics));
  }

  jumpTo(location: Location): void {
    const { from } = rangeOf(this.#view.state.doc, location);
    const effects = EditorView.scrollIntoView(from, { y: "center" });
    this.#view.dispatch({ selection: { anchor: from }, effects });
    this.#view.focus();
  }
}

/** A whole module cannot stand inside another, so it takes the other's place. Undo brings that back. */
function makeRoomForModule(event: ClipboardEvent, view: EditorView): void {
  const { doc, selection } = view.state;
  const rest = doc.sliceString(0, selection.main.from) + doc.sliceString(selection.main.to);
  const isModule = (text: string): boolean => /^sil_stage /m.test(text);
  if (isModule(event.clipboardData?.getData("text") ?? "") && isModule(rest)) selectAll(view);
}

function rangeOf(doc: Text, { line, start, end }: Location): { from: number; to: number } {
  const { from, to } = doc.line(Math.min(line, doc.lines));
  return { from: Math.min(from + start, to), to: Math.min(from + end, to) };
}

function colours({ state: { doc }, viewport }: EditorView): DecorationSet {
  const marks: Range<Decoration>[] = [];
  const last = doc.lineAt(viewport.to).number;
  for (let number = doc.lineAt(viewport.from).number; number <= last; number++) {
    const line = doc.line(number);
    let at = line.from;
    for (const { kind, text } of tokenize(line.text, "sil")) {
      const isPlain = kind === "plain" || kind === "word";
      if (!isPlain) marks.push(Decoration.mark({ class: `t-${kind}` }).range(at, at + text.length));
      at += text.length;
    }
  }
  return Decoration.set(marks);
}
