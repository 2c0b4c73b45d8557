import { useState } from "react";
import { Button } from "../../components/Button";
import { DiffView } from "../../components/DiffView";
import { Badge, Banner } from "../../components/Feedback";
import { Markdown } from "../../components/Markdown";
import type { Decision, Draft } from "./api";
import { useText } from "./text";

function Drafts({ drafts }: { drafts: Draft[] }) {
  const t = useText();
  const [chosen, setChosen] = useState(drafts.length - 1);
  const [before, draft] = [drafts[chosen - 1], drafts[chosen]];
  if (!draft) return null;
  return (
    <section className="stack" aria-label={t.drafts}>
      <div className="row">
        {drafts.map(({ by }, index) => (
          <Button
            key={index}
            small
            variant="quiet"
            aria-pressed={index === chosen}
            onClick={() => setChosen(index)}
          >
            {index + 1}. {t.roles[by]}
          </Button>
        ))}
      </div>
      {before && <p className="eyebrow">{t.changes}</p>}
      {before ? <DiffView before={before.text} after={draft.text} /> : <Markdown text={draft.text} />}
      {draft.issues.length > 0 && (
        <Banner title={t.issues}>
          <ul>
            {draft.issues.map((issue, index) => (
              <li key={index}>{issue}</li>
            ))}
          </ul>
        </Banner>
      )}
    </section>
  );
}

function Decisions({ decisions }: { decisions: Decision[] }) {
  const t = useText();
  return (
    <section aria-label={t.decisions}>
      <p className="eyebrow">{t.decisions}</p>
      <ol className="routing-decisions">
        {decisions.map(({ at, to, by, reason }, index) => (
          <li key={index}>
            <strong>
              {t.roles[at] ?? at} → {t.roles[to] ?? to}
            </strong>{" "}
            <Badge tone={by === "rules" ? "neutral" : "info"}>{t.by[by]}</Badge>
            <p className="muted">{reason}</p>
          </li>
        ))}
      </ol>
    </section>
  );
}

/** How a text came to be. Differences are worked out only once it is opened. */
export function DraftHistory({ drafts, decisions }: { drafts: Draft[]; decisions: Decision[] }) {
  const t = useText();
  const [open, setOpen] = useState(false);
  return (
    <details className="draft-history no-print" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{t.history(drafts.length, decisions.length)}</summary>
      {open && (
        <div className="stack">
          <Drafts drafts={drafts} />
          <Decisions decisions={decisions} />
        </div>
      )}
    </details>
  );
}
