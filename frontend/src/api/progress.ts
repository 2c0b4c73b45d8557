import { type Message, textOf, turnEnd } from "./messages";
import type { RunEvent } from "./runs";

/** A node, a tool call or a routing decision. */
export interface Step {
  id: string;
  kind: "node" | "tool" | "route";
  name: string;
  /** The subgraph nodes that it runs inside, outermost first. */
  within: string[];
  state: "running" | "done" | "waiting" | "failed";
  by?: string;
  args?: unknown;
  summary?: string;
  ms?: number;
}

/** What the events of a run have told so far. */
export interface Progress {
  steps: Step[];
  messages: Message[];
  note?: { text: string; done?: number; total?: number };
  error?: string;
}

export const NO_PROGRESS: Progress = { steps: [], messages: [] };

type Task = { id: string; name: string; input?: unknown; error?: unknown; interrupts?: unknown[] };
type Custom =
  | ({ type: "tool"; phase: "start" | "end" | "error" } & Pick<
      Step,
      "id" | "name" | "args" | "summary" | "ms"
    >)
  | { type: "route"; route: string[]; by: string }
  | ({ type: "progress" } & NonNullable<Progress["note"]>);

const TOOL_STATES = { start: "running", end: "done", error: "failed" } as const;

function upsert<T extends { id: string }>(items: T[], item: T): T[] {
  const at = items.findLastIndex(({ id }) => id === item.id);
  return at < 0 ? [...items, item] : items.with(at, { ...items[at], ...item });
}

function taskState(task: Task): Step["state"] {
  if ("input" in task) return "running";
  if (task.interrupts?.length) return "waiting";
  return task.error ? "failed" : "done";
}

function withMessage(messages: Message[], message: Message, nested: boolean): Message[] {
  if (message.type === "AIMessageChunk") {
    const earlier = messages.find(({ id }) => id === message.id);
    const content = (earlier ? textOf(earlier) : "") + textOf(message);
    return content ? upsert(messages, { id: message.id, type: "ai", content }) : messages;
  }
  if (nested) return messages;
  // The turn's answer takes the place of the drafts that led to it.
  return turnEnd(message) ? [message] : upsert(messages, message);
}

function withCustom(progress: Progress, event: Custom | null, within: string[]): Progress {
  if (event?.type === "progress") return { ...progress, note: event };
  if (event?.type === "tool") {
    const step: Step = { ...event, kind: "tool", within, state: TOOL_STATES[event.phase] };
    return { ...progress, steps: upsert(progress.steps, step) };
  }
  if (event?.type !== "route" || !Array.isArray(event.route)) return progress;
  const id = `route-${progress.steps.length}`;
  const step: Step = { id, kind: "route", name: event.route.join(", "), by: event.by, within, state: "done" };
  return { ...progress, steps: [...progress.steps, step] };
}

export function advance(progress: Progress, { event, data }: RunEvent): Progress {
  const [mode, ...namespace] = event.split("|");
  const within = namespace.map((part) => part.replace(/:.*/, ""));
  switch (mode) {
    case "tasks": {
      const task = data as Task;
      const step: Step = { id: task.id, kind: "node", name: task.name, within, state: taskState(task) };
      return { ...progress, steps: upsert(progress.steps, step) };
    }
    case "messages": {
      const [message] = data as [Message];
      return { ...progress, messages: withMessage(progress.messages, message, within.length > 0) };
    }
    case "custom":
      return withCustom(progress, data as Custom, within);
    case "error": {
      const { error, message } = data as { error?: string; message?: string };
      return { ...progress, error: [error, message].filter(Boolean).join(": ") };
    }
    default:
      return progress;
  }
}
