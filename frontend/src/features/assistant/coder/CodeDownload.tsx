import { Download } from "lucide-react";
import { Button } from "../../../components/Button";
import { download } from "../../../components/download";
import { defineText } from "../../../i18n";
import type { ResultProps } from "../../feature";

const useText = defineText(
  { download: (name: string) => `Download ${name}` },
  { download: (name) => `下载 ${name}` },
);

export function CodeDownload({
  result: { code, filename },
}: ResultProps<{ code: string; filename: string }>) {
  const t = useText();
  return (
    <div className="row">
      <Button small icon={Download} onClick={() => download(filename, code)}>
        {t.download(filename)}
      </Button>
    </div>
  );
}
