// Places the blocks of a graph. It is loaded only when a graph is first shown.
import { graphlib, layout } from "@dagrejs/dagre";
import type { Graph, GraphEdge, GraphNode } from "../../pkg/silscope";

/** One size for all, as in listing.css, so that a block's contents never move its neighbours. */
const BLOCK = { width: 104, height: 36 };
const ARROW = 6;

interface Point {
  x: number;
  y: number;
}

export interface Drawing {
  width: number;
  height: number;
  nodes: ({ node: GraphNode } & Point)[];
  edges: { edge: GraphEdge; path: string; head: string }[];
}

export function draw({ nodes, edges }: Graph): Drawing {
  const graph = new graphlib.Graph();
  graph.setGraph({ nodesep: 18, edgesep: 12, ranksep: 24, marginx: 20, marginy: 16 });
  for (const { id } of nodes) graph.setNode(`${id}`, { ...BLOCK });
  for (const { from, to } of edges) graph.setEdge(`${from}`, `${to}`, {});
  layout(graph);
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    nodes: nodes.map((node) => {
      const { x, y }: Point = graph.node(`${node.id}`);
      return { node, x: x - BLOCK.width / 2, y: y - BLOCK.height / 2 };
    }),
    edges: edges.map((edge) => {
      const points: Point[] = graph.edge(`${edge.from}`, `${edge.to}`).points;
      return { edge, path: curve(points), head: arrowhead(points) };
    }),
  };
}

/** Rounds each corner, from the middle of one segment to the middle of the next. */
function curve(points: Point[]): string {
  const parts = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index ? "L" : "M"}${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return parts.join("");
}

function arrowhead(points: Point[]): string {
  const [from, tip] = points.slice(-2) as [Point, Point];
  const angle = Math.atan2(from.y - tip.y, from.x - tip.x);
  const barb = (turn: number): string =>
    `${tip.x + ARROW * Math.cos(angle + turn)} ${tip.y + ARROW * Math.sin(angle + turn)}`;
  return `M${tip.x} ${tip.y}L${barb(0.5)}L${barb(-0.5)}Z`;
}
