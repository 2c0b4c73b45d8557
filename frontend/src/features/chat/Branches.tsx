import { useMutation } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, GitBranch } from "lucide-react";
import type { Conversation, ConversationState } from "../../api/conversation";
import { useMe } from "../../api/queries";
import { Button, IconButton } from "../../components/Button";
import { Banner, ErrorBanner } from "../../components/Feedback";
import { useText } from "./text";

/** Switches between a thread's branches, and says so when the latest state is not the one on screen. */
export function Branches({ conversation, state }: { conversation: Conversation; state: ConversationState }) {
  const t = useText();
  const me = useMe();
  const { head, latest, viewed, running } = state;
  const moving = useMutation({ mutationFn: (move: () => Promise<void>) => move() });
  const view = (id?: string) => moving.mutate(() => conversation.view(id));
  const ends = [...new Set([...(head?.leftBranches ?? []), latest?.id])];
  const at = ends.indexOf((viewed ?? latest)?.id);
  const actions = (
    <div className="row">
      {viewed?.next.length && me.role !== "auditor" ? (
        <Button small disabled={running} onClick={() => moving.mutate(() => conversation.proceed())}>
          {t.runFromHere}
        </Button>
      ) : null}
      <Button small onClick={() => view()}>
        {t.toLatest}
      </Button>
    </div>
  );
  return (
    <>
      {moving.error && <ErrorBanner error={moving.error} />}
      {viewed && (
        <Banner tone="info" action={actions}>
          {t.elsewhere}
        </Banner>
      )}
      {ends.length > 1 && at >= 0 && !running && (
        <div className="pager branches">
          <IconButton
            small
            icon={ChevronLeft}
            label={t.previousBranch}
            disabled={at === 0}
            onClick={() => view(ends[at - 1])}
          />
          <GitBranch />
          <span>{t.branch(at + 1, ends.length)}</span>
          <IconButton
            small
            icon={ChevronRight}
            label={t.nextBranch}
            disabled={at === ends.length - 1}
            onClick={() => view(ends[at + 1])}
          />
        </div>
      )}
    </>
  );
}
