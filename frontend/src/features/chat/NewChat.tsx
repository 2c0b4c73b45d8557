import { useMutation } from "@tanstack/react-query";
import { ArrowRight, Workflow } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { refreshLive, useMe } from "../../api/queries";
import { Empty, ErrorBanner } from "../../components/Feedback";
import { useGraphInfo } from "../graphInfo";
import { Composer } from "./Composer";
import { useText } from "./text";
import { startConversation } from "./useConversation";
import "./chat.css";

const FIRST = ["assistant", "dispatch", "sql", "report", "map", "coder", "research", "writer"];
const rank = (id: string) => (FIRST.includes(id) ? FIRST.indexOf(id) : FIRST.length);

export function NewChat() {
  const t = useText();
  const me = useMe();
  const graphInfo = useGraphInfo();
  const [, navigate] = useLocation();
  const graphIds = me.graphs.toSorted((a, b) => rank(a) - rank(b));
  const [graphId, setGraphId] = useState(graphIds[0] ?? "");
  const graph = graphInfo(graphId);
  const examples = [...(me.model ? graph.modelExamples : []), ...graph.examples];
  const start = async (text: string) => {
    navigate(`/threads/${await startConversation(graphId, text)}`);
    void refreshLive();
  };
  const trying = useMutation({ mutationFn: start });

  if (graphIds.length === 0)
    return (
      <Empty icon={Workflow} title={t.noGraphs}>
        {t.noGraphsNote}
      </Empty>
    );
  return (
    <div className="page">
      <div className="welcome">
        <div>
          <h1>{t.welcome}</h1>
          <p className="muted">{t.promise}</p>
        </div>
        <fieldset className="graph-picker" aria-label={t.graph}>
          {graphIds.map((id) => {
            const { title, icon: Icon } = graphInfo(id);
            return (
              <label key={id} title={id}>
                <input
                  type="radio"
                  name="graph"
                  value={id}
                  checked={id === graphId}
                  onChange={() => setGraphId(id)}
                />
                <Icon />
                <span className="truncate">{title}</span>
              </label>
            );
          })}
        </fieldset>
        <div className="stack">
          <p className="graph-summary">
            <code>{graphId}</code>
            {graph.summary}
          </p>
          <Composer graphId={graphId} onSend={start} />
        </div>
        {trying.error && <ErrorBanner error={trying.error} />}
        {examples.length > 0 && me.role !== "auditor" && (
          <section className="examples" aria-label={t.examples}>
            <h2 className="eyebrow">{t.examples}</h2>
            {examples.map((example) => (
              <button
                key={example}
                type="button"
                disabled={trying.isPending}
                onClick={() => trying.mutate(example)}
              >
                <span className="truncate">{example}</span>
                <ArrowRight />
              </button>
            ))}
          </section>
        )}
      </div>
    </div>
  );
}
