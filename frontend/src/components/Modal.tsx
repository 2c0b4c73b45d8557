import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { createPortal } from "react-dom";
import { IconButton } from "./Button";
import { useCommonText } from "./text";

interface ModalProps {
  title: string;
  onClose(): void;
  wide?: boolean;
  children: ReactNode;
}

/** Open for as long as it is mounted. The browser traps the focus and closes it on Escape. */
export function Modal({ title, onClose, wide, children }: ModalProps) {
  const t = useCommonText();
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => opener?.focus();
  }, []);
  return createPortal(
    <dialog
      ref={dialog}
      className={`modal ${wide ? "wide" : ""}`}
      aria-labelledby={titleId}
      onClose={onClose}
    >
      <div className="modal-head">
        <h2 id={titleId}>{title}</h2>
        <IconButton icon={X} label={t.close} onClick={onClose} />
      </div>
      <div className="stack">{children}</div>
    </dialog>,
    document.body,
  );
}
