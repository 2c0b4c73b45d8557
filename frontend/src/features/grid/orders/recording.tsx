import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { postJson } from "../../../api/http";
import { refreshLive } from "../../../api/queries";
import { Button } from "../../../components/Button";
import { ErrorBanner } from "../../../components/Feedback";
import { Modal } from "../../../components/Modal";
import { useCommonText } from "../../../components/text";
import { type Order, type Step, useWording } from "./order";
import { useOrderText } from "./text";

interface RecordProps {
  title: string;
  path: string;
  body: object;
  yes: string;
  no: string;
  variant: "primary" | "danger";
  /** False once the order has moved on, here or elsewhere. */
  possible: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Asks before a change that cannot be undone, and closes only once the server has it. */
function Record({ title, path, body, yes, no, variant, possible, onClose, children }: RecordProps) {
  const common = useCommonText();
  const sending = useMutation({ mutationFn: () => postJson(path, body), onSettled: refreshLive });
  const refused = sending.isError && !possible;
  return (
    <Modal title={title} onClose={onClose}>
      {children}
      {sending.error && <ErrorBanner error={sending.error} />}
      <div className="row order-choices">
        <Button onClick={onClose}>{refused ? common.close : no}</Button>
        {!refused && (
          // The second half of a double click must not answer the question that the first half opened.
          <Button
            variant={variant}
            busy={sending.isPending}
            onClick={({ detail }) => detail < 2 && sending.mutate(undefined, { onSuccess: onClose })}
          >
            {yes}
          </Button>
        )}
      </div>
    </Modal>
  );
}

/** `step` is the one that the person chose, even if someone else confirms it in the meantime. */
export function ConfirmStep({ order, step, onClose }: { order: Order; step: Step; onClose(): void }) {
  const t = useOrderText();
  const say = useWording();
  return (
    <Record
      title={t.confirmTitle(step.number, order.label)}
      path={`/api/orders/${order.number}/steps/${step.number}/confirm`}
      body={{}}
      yes={t.record}
      no={t.notYet}
      variant="primary"
      possible={order.may_operate && order.done < step.number}
      onClose={onClose}
    >
      <p className="order-readback">{say(step)}</p>
      <p className="muted">{t.confirmHelp}</p>
    </Record>
  );
}

export function CancelOrder({ order, onClose }: { order: Order; onClose(): void }) {
  const t = useOrderText();
  const [reason, setReason] = useState("");
  return (
    <Record
      title={t.cancelTitle(order.label)}
      path={`/api/orders/${order.number}/cancel`}
      body={{ reason: reason.trim() }}
      yes={t.cancel}
      no={t.keep}
      variant="danger"
      possible={order.may_operate}
      onClose={onClose}
    >
      <p>{t.cancelHelp(order.done)}</p>
      <label className="field">
        <span>{t.reason}</span>
        <input
          data-autofocus
          maxLength={2000}
          value={reason}
          onChange={({ target }) => setReason(target.value)}
        />
      </label>
    </Record>
  );
}
