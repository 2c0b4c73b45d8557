import { useMutation } from "@tanstack/react-query";
import { Download, ExternalLink } from "lucide-react";
import { Button } from "../../components/Button";
import { ErrorBanner } from "../../components/Feedback";
import { Modal } from "../../components/Modal";
import { downloadDocument, type Source } from "./api";
import { useText } from "./text";

function Passage({ source: { quote, passage = quote } }: { source: Source }) {
  const at = passage.indexOf(quote);
  if (at < 0 || quote === passage) return passage;
  return (
    <>
      {passage.slice(0, at)}
      <mark>{quote}</mark>
      {passage.slice(at + quote.length)}
    </>
  );
}

/** The passage as it stood when it was cited, with the quote marked. */
export function PassageModal({ source, onClose }: { source: Source; onClose(): void }) {
  const t = useText();
  const save = useMutation({ mutationFn: downloadDocument });
  const { document } = source;
  return (
    <Modal wide title={source.location} onClose={onClose}>
      {source.heading && <p className="eyebrow">{source.heading}</p>}
      <p className="passage verbatim">
        <Passage source={source} />
      </p>
      {save.error && <ErrorBanner error={save.error} />}
      {document && (
        <div className="row">
          {/^https?:\/\//.test(document) ? (
            <a className="button" href={document} target="_blank" rel="noreferrer">
              <ExternalLink />
              {t.openPage}
            </a>
          ) : (
            <Button icon={Download} onClick={() => save.mutate(document)}>
              {t.downloadFile}
            </Button>
          )}
        </div>
      )}
    </Modal>
  );
}
