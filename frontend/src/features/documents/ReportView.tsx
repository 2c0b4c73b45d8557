import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useCallback, useState } from "react";
import { Button } from "../../components/Button";
import { ErrorBanner } from "../../components/Feedback";
import { Markdown } from "../../components/Markdown";
import type { ResultProps } from "../feature";
import { downloadReport, type Report, type Source } from "./api";
import { DraftHistory } from "./DraftHistory";
import { PassageModal } from "./PassageModal";
import { useText } from "./text";
import "./documents.css";

const FORMATS = { markdown: "Markdown", word: "Word" } as const;

/** An escaped \[3\] is a source's own footnote. An invisible joiner keeps it from passing for a citation. */
const withoutFootnotes = (text: string) => text.replace(/\\\[(?=\d+\\\])/g, "\\[\u2060");

export default function ReportView({ result, text }: ResultProps<Report>) {
  const t = useText();
  const [opened, setOpened] = useState<Source>();
  const save = useMutation({
    mutationFn: (format: keyof typeof FORMATS) => downloadReport(result.report, format),
  });
  const { sources, drafts = [], decisions = [] } = result;
  // The assistant may put other specialists' answers around the report, with numbers of their own.
  const at = text.indexOf(result.report);
  const [before, own, after] =
    at < 0 ? ["", text, ""] : [text.slice(0, at), result.report, text.slice(at + result.report.length)];
  const renderCitation = useCallback(
    (id: string) => {
      const source = sources.find((candidate) => String(candidate.id) === id);
      if (!source) return null;
      const label = t.source(source.id, source.location);
      return (
        <button
          type="button"
          className="citation"
          aria-label={label}
          title={label}
          onClick={() => setOpened(source)}
        >
          {id}
        </button>
      );
    },
    [sources, t],
  );
  return (
    <div className="stack">
      {before && <Markdown text={before} />}
      <Markdown text={withoutFootnotes(own)} renderCitation={renderCitation} />
      {after && <Markdown text={after} />}
      {decisions.length > 0 && <DraftHistory drafts={drafts} decisions={decisions} />}
      {(sources.length > 0 || drafts.length > 0) && (
        <div className="row no-print">
          {(["markdown", "word"] as const).map((format) => (
            <Button
              key={format}
              small
              icon={Download}
              aria-label={t.downloadAs(FORMATS[format])}
              onClick={() => save.mutate(format)}
            >
              {FORMATS[format]}
            </Button>
          ))}
        </div>
      )}
      {save.error && <ErrorBanner error={save.error} />}
      {opened && <PassageModal source={opened} onClose={() => setOpened(undefined)} />}
    </div>
  );
}
