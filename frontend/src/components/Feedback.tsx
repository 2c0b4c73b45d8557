import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import { Component, type ReactNode, Suspense } from "react";
import { ApiError } from "../api/http";
import { Button } from "./Button";
import { useCommonText } from "./text";

export type Tone = "neutral" | "info" | "ok" | "warn" | "danger";

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge tone-${tone}`}>{children}</span>;
}

const ICONS = { neutral: Info, info: Info, ok: CircleCheck, warn: TriangleAlert, danger: CircleAlert };

interface BannerProps {
  tone?: Tone;
  title?: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Banner({ tone = "neutral", title, action, children }: BannerProps) {
  const Icon = ICONS[tone];
  return (
    <div className={`banner tone-${tone}`} role={tone === "danger" ? "alert" : "status"}>
      <Icon />
      <div className="banner-text">
        {title && <strong>{title}</strong>}
        {children}
      </div>
      {action}
    </div>
  );
}

export function ErrorBanner({ error, retry }: { error: Error; retry?: () => void }) {
  const t = useCommonText();
  const action = retry && (
    <Button small onClick={() => retry()}>
      {t.tryAgain}
    </Button>
  );
  return (
    <Banner tone="danger" action={action}>
      {error instanceof ApiError && error.status === 0 ? t.unreachable : error.message}
    </Banner>
  );
}

export function Loading() {
  return (
    <div className="loading" role="status">
      <LoaderCircle className="spin" />
      {useCommonText().loading}
    </div>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

function Broken({ error }: { error: Error }) {
  const t = useCommonText();
  const reload = (
    <Button small onClick={() => location.reload()}>
      {t.reload}
    </Button>
  );
  return (
    <Banner tone="danger" title={t.cannotShow} action={reload}>
      {error.message}
    </Banner>
  );
}

interface BoundaryProps {
  children: ReactNode;
  /** Shown in place of the usual message if the view fails. */
  fallback?: ReactNode;
  /** Shows nothing while the view loads. */
  quiet?: boolean;
}

/** Waits for a lazy view, and keeps its failure from blanking the rest of the page. */
export class Boundary extends Component<BoundaryProps, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    if (this.state.error) return this.props.fallback ?? <Broken error={this.state.error} />;
    return <Suspense fallback={!this.props.quiet && <Loading />}>{this.props.children}</Suspense>;
  }
}
