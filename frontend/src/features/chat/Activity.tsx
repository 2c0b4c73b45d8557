import { Check, ChevronRight, CircleAlert, CornerDownRight, LoaderCircle, Pause } from "lucide-react";
import type { Progress, Step } from "../../api/progress";
import { Fields } from "../../components/Fields";
import { formatMilliseconds } from "../../i18n/time";
import { useText } from "./text";

const ICONS = { running: LoaderCircle, done: Check, waiting: Pause, failed: CircleAlert };
const BOOKKEEPING = /^(begin|finish|__.*)$/;

function StepRow({ step, running }: { step: Step; running: boolean }) {
  const t = useText();
  // A step that was cut off never reports its end.
  const state = step.state === "running" && !running ? "waiting" : step.state;
  const Icon = step.kind === "route" ? CornerDownRight : ICONS[state];
  const line = (
    <>
      <Icon
        className={state === "running" ? "spin" : state}
        role="img"
        aria-hidden={false}
        aria-label={t.nodeStates[state]}
      />
      {step.kind === "tool" ? (
        <code>{step.name}</code>
      ) : (
        <span>{[...step.within, step.name || "—"].join(" › ")}</span>
      )}
      <span className="truncate muted">{step.kind === "route" ? t.routed(step.by) : step.summary}</span>
      {step.ms !== undefined && <span className="push muted">{formatMilliseconds(step.ms)}</span>}
    </>
  );
  if (step.kind !== "tool") return <li className="step">{line}</li>;
  return (
    <li className="tool">
      <details>
        <summary className="step">{line}</summary>
        <div className="context stack">
          <Fields value={step.args ?? {}} />
          {step.summary && <p className="verbatim">→ {step.summary}</p>}
        </div>
      </details>
    </li>
  );
}

/** Which agent is doing what, from the run's own events. It is open while the run lasts. */
export function Activity({ progress, running }: { progress: Progress; running: boolean }) {
  const t = useText();
  const { note } = progress;
  const steps = progress.steps.filter(({ kind, name }) => kind !== "node" || !BOOKKEEPING.test(name));
  if (!running && steps.length === 0) return null;
  return (
    <details className="activity" open={running}>
      <summary>
        {running ? <LoaderCircle className="spin" /> : <ChevronRight className="chevron" />}
        <span role="status">{running ? (note?.text ?? t.working) : t.steps(steps.length)}</span>
        {running && note?.total ? (
          <progress value={note.done} max={note.total} aria-label={note.text} />
        ) : null}
      </summary>
      <ol className="plain-list">
        {steps.map((step) => (
          <StepRow key={step.id} step={step} running={running} />
        ))}
      </ol>
    </details>
  );
}
