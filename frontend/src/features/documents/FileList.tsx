import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Download, FileText, FileWarning, Trash2 } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../../components/Button";
import { Badge, ErrorBanner } from "../../components/Feedback";
import { Modal } from "../../components/Modal";
import { useCommonText } from "../../components/text";
import { humanize } from "../../i18n";
import { DOCUMENTS_KEY, type DocumentItem, downloadDocument, removeDocument } from "./api";
import { useText } from "./text";

function ConfirmRemoval({ path, onClose }: { path: string; onClose(): void }) {
  const [t, common, queries] = [useText(), useCommonText(), useQueryClient()];
  const removal = useMutation({
    mutationFn: () => removeDocument(path),
    onSuccess: () => queries.invalidateQueries({ queryKey: DOCUMENTS_KEY }).then(onClose),
  });
  return (
    <Modal title={t.remove(path)} onClose={onClose}>
      <p>{t.removeWarning}</p>
      {removal.error && <ErrorBanner error={removal.error} />}
      <div className="row">
        <Button className="push" data-autofocus onClick={onClose}>
          {common.cancel}
        </Button>
        <Button variant="danger" busy={removal.isPending} onClick={() => removal.mutate()}>
          {t.removeNow}
        </Button>
      </div>
    </Modal>
  );
}

export function FileList({ items, mayChange }: { items: DocumentItem[]; mayChange: boolean }) {
  const t = useText();
  const [removing, setRemoving] = useState<string>();
  const save = useMutation({ mutationFn: downloadDocument });
  return (
    <>
      {save.error && <ErrorBanner error={save.error} />}
      <ul className="document-list plain-list" aria-label={t.files}>
        {items.map(({ path, passages, problem, removable }) => (
          <li key={path}>
            {problem ? <FileWarning className="muted" /> : <FileText className="muted" />}
            <div className="document-name">
              {path} {problem && <Badge tone="warn">{passages ? t.partlyRead : t.notRead}</Badge>}
              <p className="muted small">{problem ? `${humanize(problem)}.` : t.passages(passages)}</p>
            </div>
            {removable && mayChange && (
              <IconButton icon={Trash2} label={t.remove(path)} onClick={() => setRemoving(path)} />
            )}
            {passages > 0 && (
              <IconButton icon={Download} label={t.download(path)} onClick={() => save.mutate(path)} />
            )}
          </li>
        ))}
      </ul>
      {removing && <ConfirmRemoval path={removing} onClose={() => setRemoving(undefined)} />}
    </>
  );
}
