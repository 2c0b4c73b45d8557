import { defineText, humanize } from "../i18n";
import { Badge, type Tone } from "./Feedback";

const useNames = defineText<Record<string, string>>(
  { open: "Waiting", stale: "Preview out of date", unknown: "Outcome unknown", unfinished: "Unfinished" },
  {
    open: "等待中",
    answered: "已回答",
    approved: "已批准",
    rejected: "已拒绝",
    edited: "已修改",
    expired: "已过期",
    withdrawn: "已撤回",
    done: "已完成",
    failed: "失败",
    refused: "不予执行",
    stale: "预览已过时",
    unknown: "结果未知",
    unfinished: "未结束",
  },
);

const TONES: Record<string, Tone> = {
  open: "info",
  answered: "ok",
  approved: "ok",
  done: "ok",
  rejected: "danger",
  failed: "danger",
  refused: "danger",
  expired: "warn",
  stale: "warn",
  unknown: "warn",
};

export function useStatusName() {
  const names = useNames();
  return (status: string) => names[status] ?? humanize(status);
}

/** The status of a request or of a turn. */
export function Status({ status }: { status: string }) {
  return <Badge tone={TONES[status]}>{useStatusName()(status)}</Badge>;
}
