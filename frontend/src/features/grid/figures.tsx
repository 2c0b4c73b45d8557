import type { ReactNode } from "react";
import "./grid.css";

type Amount = number | null | undefined;

export const percent = (value: Amount) => (value == null ? "—" : `${value.toFixed(1)}%`);
export const perUnit = (value: Amount) => (value == null ? "—" : `${value.toFixed(3)} pu`);
/** A few kilowatts must not read as nothing. */
export const megawatts = (value: number) =>
  `${value.toLocaleString("en", { maximumFractionDigits: 3, maximumSignificantDigits: 1, roundingPriority: "morePrecision" })} MW`;

export function voltageRange(low: Amount, high: Amount): string {
  return low == null || high == null ? "—" : `${low.toFixed(3)}–${perUnit(high)}`;
}

/** The least and the greatest of the values that are known. */
export function extremes(values: Amount[]): [Amount, Amount] {
  const known = Float64Array.from(values.filter((value) => value != null)).sort();
  return [known[0], known.at(-1)];
}

export function Figures({ children }: { children: ReactNode }) {
  return <dl className="grid-figures">{children}</dl>;
}

export function Figure({ label, alarm, children }: { label: string; alarm?: boolean; children: ReactNode }) {
  return (
    <div className={alarm ? "tone-danger" : undefined}>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}
