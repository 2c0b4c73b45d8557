import { useMutation } from "@tanstack/react-query";
import { Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { Conversation } from "../../api/conversation";
import { refreshLive } from "../../api/queries";
import { deleteThread, updateThread } from "../../api/threads";
import { Button, IconButton } from "../../components/Button";
import { ErrorBanner } from "../../components/Feedback";
import { Modal } from "../../components/Modal";
import { useCommonText } from "../../components/text";
import { useText } from "./text";

interface ConfirmProps {
  title: string;
  label: string;
  variant: "primary" | "danger";
  act(form: FormData): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

function Confirm({ title, label, variant, act, onClose, children }: ConfirmProps) {
  const common = useCommonText();
  const acting = useMutation({
    mutationFn: act,
    onSuccess: () => {
      onClose();
      void refreshLive();
    },
  });
  return (
    <Modal title={title} onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          acting.mutate(new FormData(event.currentTarget));
        }}
      >
        {children}
        {acting.error && <ErrorBanner error={acting.error} />}
        <div className="row">
          <Button className="push" onClick={onClose}>
            {common.cancel}
          </Button>
          <Button type="submit" variant={variant} busy={acting.isPending}>
            {label}
          </Button>
        </div>
      </form>
    </Modal>
  );
}

export function ThreadActions({ conversation, title }: { conversation: Conversation; title: string }) {
  const t = useText();
  const [, navigate] = useLocation();
  const [asking, setAsking] = useState<"rename" | "remove">();
  const close = () => setAsking(undefined);
  const rename = async (form: FormData) => {
    await updateThread(conversation.threadId, { title: String(form.get("title")).trim() });
    await conversation.sync();
  };
  const remove = async () => {
    await deleteThread(conversation.threadId);
    navigate("/");
  };
  return (
    <>
      <IconButton icon={Pencil} label={t.rename} onClick={() => setAsking("rename")} />
      <IconButton icon={Trash2} label={t.remove} onClick={() => setAsking("remove")} />
      {asking === "rename" && (
        <Confirm title={t.rename} label={t.save} variant="primary" act={rename} onClose={close}>
          <input
            data-autofocus
            name="title"
            aria-label={t.title}
            required
            pattern=".*\S.*"
            maxLength={200}
            defaultValue={title}
          />
        </Confirm>
      )}
      {asking === "remove" && (
        <Confirm title={t.removeTitle} label={t.remove} variant="danger" act={remove} onClose={close}>
          <p>{t.removeNote}</p>
        </Confirm>
      )}
    </>
  );
}
