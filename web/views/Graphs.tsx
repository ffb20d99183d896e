import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Graph, GraphNode } from "../../pkg/silscope";
import { shown } from "../state/compilation";
import { showGraph } from "../state/interface";
import { type Side, selectLine } from "../state/navigation";
import { count } from "./controls";
import type { Drawing } from "./graph-layout";

/** Laying out more blocks than this takes seconds, and the picture tells nothing. */
const MOST_BLOCKS = 400;

/** The control-flow graph before and after. Both have one layout, so a block stays where it is. */
export function Graphs({ graph }: { graph: Graph }): JSX.Element {
  const drawing = useSignal<Drawing>();
  const isTooLarge = graph.nodes.length > MOST_BLOCKS;
  useEffect(() => {
    if (isTooLarge) return;
    void import("./graph-layout").then(({ draw }) => {
      drawing.value = draw(graph);
    });
  }, [graph, isTooLarge, drawing]);

  if (isTooLarge) {
    return (
      <p class="empty">
        This function has {count(graph.nodes.length, "block")}; the graph shows up to {MOST_BLOCKS}.
      </p>
    );
  }
  const sides: Side[] = shown.value?.view.step ? ["before", "after"] : ["after"];
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls.
    <section class="graphs" aria-label="Control-flow graphs" tabIndex={0}>
      {sides.map((side) => (
        <div key={side} id={side}>
          {drawing.value && <Picture drawing={drawing.value} side={side} />}
        </div>
      ))}
    </section>
  );
}

function Picture({ drawing, side }: { drawing: Drawing; side: Side }): JSX.Element {
  const other = side === "before" ? "after" : "before";
  const { width, height, nodes, edges } = drawing;
  // After a lowering there are no blocks, and nothing to compare.
  const isCompared = nodes.some(({ node }) => node[other]);
  if (!nodes.some(({ node }) => node[side])) return <p class="empty">There are no blocks here.</p>;
  const alone = side === "before" ? "removed" : "added";
  return (
    <div class="graph" style={{ width: `${width}px`, height: `${height}px` }}>
      <svg width={width} height={height} aria-hidden="true">
        {edges
          .filter(({ edge }) => edge[side])
          .map(({ edge, path, head }) => (
            <g key={`${edge.from} ${edge.to}`} class={edge[other] || !isCompared ? "" : alone}>
              <path d={path} />
              <path d={head} class="head" />
            </g>
          ))}
      </svg>
      {nodes.map(({ node, x, y }) => {
        const state = node[other] || !isCompared ? node[side]?.changed && "changed" : alone;
        return <Block key={node.id} {...{ node, side, x, y }} state={state || "same"} />;
      })}
    </div>
  );
}

interface BlockProps {
  node: GraphNode;
  side: Side;
  state: "same" | "changed" | "added" | "removed";
  x: number;
  y: number;
}

function Block({ node, side, state, x, y }: BlockProps): JSX.Element | null {
  const block = node[side];
  if (!block) return null;
  function showCode(): void {
    selectLine(side, node.id);
    showGraph.value = false;
  }
  const sign = { same: "", changed: "~ ", added: "+ ", removed: "− " }[state];
  return (
    <button
      type="button"
      class={`block ${state}`}
      style={{ left: `${x}px`, top: `${y}px` }}
      title={`${block.label}: ${count(block.instructions, "instruction")}, ${state}`}
      onClick={showCode}
    >
      <strong>{sign + block.label}</strong>
      <small>
        {block.instructions} · {block.terminator}
      </small>
    </button>
  );
}
