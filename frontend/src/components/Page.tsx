import type { ReactNode } from "react";

interface PageProps {
  title: string;
  summary?: string;
  actions?: ReactNode;
  children: ReactNode;
}

/** The scrolling frame and heading of a page in the navigation. */
export function Page({ title, summary, actions, children }: PageProps) {
  return (
    <div className="page">
      <div className="page-body">
        <div className="page-head">
          <div>
            <h1>{title}</h1>
            {summary && <p className="muted">{summary}</p>}
          </div>
          {actions && <div className="row no-print">{actions}</div>}
        </div>
        {children}
      </div>
    </div>
  );
}
