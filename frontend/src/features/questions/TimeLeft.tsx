import { Clock } from "lucide-react";
import { useClock } from "../../components/clock";
import { useLanguage } from "../../i18n";
import { formatMoment, formatSpan } from "../../i18n/time";
import { useText } from "./text";

const URGENT_SECONDS = 600;

export function TimeLeft({ until }: { until: string }) {
  const t = useText();
  const language = useLanguage();
  const seconds = (now: number) => (Date.parse(until) - now) / 1000;
  const text = useClock((now) => (seconds(now) > 0 ? t.left(formatSpan(seconds(now), language)) : t.expired));
  const urgent = useClock((now) => seconds(now) < URGENT_SECONDS);
  return (
    <time
      className={`time-left ${urgent ? "urgent" : ""}`}
      dateTime={until}
      title={formatMoment(until, language)}
    >
      <Clock />
      {text}
    </time>
  );
}
