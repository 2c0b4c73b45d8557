import { Graph, layout } from "@dagrejs/dagre";
import { useQuery } from "@tanstack/react-query";
import type { ConversationState } from "../../api/conversation";
import type { Step } from "../../api/progress";
import { type Drawing, readDrawing } from "../../api/threads";
import { ErrorBanner, Loading } from "../../components/Feedback";
import { useText } from "./text";

type Point = { x: number; y: number };

const NODE_HEIGHT = 28;
const CHARACTER_WIDTH = 7.3;

/** Through the first and last points, and rounded at those between. */
function curve(points: Point[]): string {
  return points
    .map(({ x, y }, index) => {
      const next = points[index + 1];
      if (index === 0) return `M${x},${y}`;
      return next ? `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}` : `L${x},${y}`;
    })
    .join(" ");
}

function layOut({ nodes, edges }: Drawing, rankdir: "TB" | "LR") {
  const graph = new Graph();
  graph.setGraph({
    rankdir,
    nodesep: 12,
    edgesep: 8,
    ranksep: rankdir === "TB" ? 30 : 20,
    marginx: 8,
    marginy: 8,
  });
  for (const { id } of nodes) {
    const name = String(id).replace(/^__|__$/g, "");
    graph.setNode(String(id), { width: name.length * CHARACTER_WIDTH + 22, height: NODE_HEIGHT });
  }
  for (const { source, target } of edges) graph.setEdge(source, target, {});
  layout(graph);
  return {
    size: graph.graph() as { width: number; height: number },
    nodes: nodes.map(({ id }) => ({
      ...(graph.node(String(id)) as Point & { width: number }),
      id: String(id),
    })),
    edges: edges.map((edge) => ({ ...edge, path: curve(graph.edge(edge.source, edge.target).points) })),
  };
}

/** Top to bottom, unless many nodes side by side make that the wider of the two. */
function narrowest(drawing: Drawing) {
  const [down, across] = [layOut(drawing, "TB"), layOut(drawing, "LR")];
  return across.size.width < down.size.width ? across : down;
}

function stateOf(
  node: string,
  { progress, running, latest, viewed }: ConversationState,
): Step["state"] | undefined {
  if (viewed || !running) {
    if ((viewed ?? latest)?.next.includes(node)) return "waiting";
    if (viewed) return undefined;
  }
  const runs = progress.steps.filter(
    ({ kind, name, within }) => kind === "node" && name === node && !within.length,
  );
  if (running && runs.some(({ state }) => state === "running")) return "running";
  return runs.findLast(({ state }) => state !== "running")?.state;
}

/** The graph as the server describes it. Dashed edges are conditional. */
export default function GraphView({ graphId, state }: { graphId: string; state: ConversationState }) {
  const t = useText();
  const { data, error, refetch } = useQuery({
    queryKey: ["drawing", graphId],
    queryFn: async () => narrowest(await readDrawing(graphId)),
    staleTime: Number.POSITIVE_INFINITY,
  });
  if (!data) return error ? <ErrorBanner error={error} retry={refetch} /> : <Loading />;
  const { width, height } = data.size;
  const ends: Record<string, string> = { __start__: t.start, __end__: t.end };
  return (
    <div className="drawing">
      <svg viewBox={`0 0 ${width} ${height}`} style={{ maxWidth: width, minWidth: width * 0.6 }}>
        <title>{graphId}</title>
        <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">
          <path d="M0,0 L8,4 L0,8 z" />
        </marker>
        {data.edges.map(({ path, conditional }, index) => (
          <path
            key={index}
            d={path}
            className={`edge ${conditional ? "conditional" : ""}`}
            markerEnd="url(#arrow)"
          />
        ))}
        {data.nodes.map(({ id, x, y, width }) => {
          const lit = stateOf(id, state);
          return (
            <g
              key={id}
              className={`node ${lit ?? ""} ${ends[id] ? "end" : ""}`}
              transform={`translate(${x},${y})`}
            >
              {lit && <title>{`${id}: ${t.nodeStates[lit]}`}</title>}
              <rect
                x={-width / 2}
                y={-NODE_HEIGHT / 2}
                width={width}
                height={NODE_HEIGHT}
                rx={ends[id] ? 14 : 7}
              />
              <text>{ends[id] ?? id}</text>
            </g>
          );
        })}
      </svg>
      <ul className="plain-list row small muted">
        {Object.entries(t.nodeStates).map(([name, label]) => (
          <li key={name} className={`key ${name}`}>
            {label}
          </li>
        ))}
      </ul>
    </div>
  );
}
