import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type Params, withParams } from "../../api/http";
import { Button } from "../../components/Button";
import { downloadFrom } from "../../components/download";
import { ErrorBanner } from "../../components/Feedback";
import { useText } from "./text";

export function Export({ params }: { params: Params }) {
  const t = useText();
  const saving = useMutation({
    mutationFn: () => downloadFrom(withParams("/api/audit/export", params), "audit.jsonl"),
  });
  return (
    <>
      {saving.error && <ErrorBanner error={saving.error} />}
      <Button icon={Download} busy={saving.isPending} onClick={() => saving.mutate()}>
        {t.export}
      </Button>
    </>
  );
}
