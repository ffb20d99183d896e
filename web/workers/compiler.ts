// The worker that compiles, and derives every view.
import type { Focus, Graph, Inspection, Overview, Spelling, View } from "../../pkg/silscope";
import * as silscope from "../../pkg/silscope";
import { serve, textOf } from "./host";
import type { Program } from "./protocol";

export interface Shown {
  view: View;
  inspection: Inspection | undefined;
  graph: Graph | undefined;
}

let instance: silscope.Viewer | undefined;

function viewer(): silscope.Viewer {
  instance ??= new silscope.Viewer();
  return instance;
}

const methods = {
  load({ source, passes, entry, excerpt }: Program): Overview {
    if (excerpt) return viewer().loadExcerpt(excerpt);
    return viewer().load(textOf(source), passes, entry);
  },

  show(focus: Focus, spelling: Spelling, withGraph: boolean): Shown | undefined {
    const view = viewer().view(focus, spelling);
    if (!view) return undefined;
    const graph = withGraph ? viewer().graph(focus) : undefined;
    return { view, inspection: viewer().inspect(focus), graph };
  },

  download: (focus: Focus): silscope.Download => viewer().download(focus),
  markdown: (focus: Focus, spelling: Spelling): string => viewer().markdown(focus, spelling),
  excerpt: (focus: Focus): silscope.Excerpt => viewer().excerpt(focus),
  commands: (focus: Focus): string => viewer().commands(focus),
  decode: textOf,
  catalog: silscope.catalog,
  lessonBlurb: silscope.lessonBlurb,
  lessonScene: silscope.lessonScene,
  lessonSlide: silscope.lessonSlide,
  encodeLink: silscope.encodeLink,
  decodeLink: silscope.decodeLink,
  restoreScene: silscope.restoreScene,
};

export type Compiler = typeof methods;
serve(methods);
