import { ChevronLeft, ChevronRight } from "lucide-react";
import { IconButton } from "./Button";
import { useCommonText } from "./text";

interface PagerProps {
  offset: number;
  size: number;
  total: number;
  onChange(offset: number): void;
}

export function Pager({ offset, size, total, onChange }: PagerProps) {
  const t = useCommonText();
  if (total <= size && offset === 0) return null;
  return (
    <div className="pager">
      <IconButton
        small
        icon={ChevronLeft}
        label={t.previous}
        disabled={offset === 0}
        onClick={() => onChange(Math.max(0, offset - size))}
      />
      <span>{t.range(Math.min(offset + 1, total), Math.min(offset + size, total), total)}</span>
      <IconButton
        small
        icon={ChevronRight}
        label={t.next}
        disabled={offset + size >= total}
        onClick={() => onChange(offset + size)}
      />
    </div>
  );
}
