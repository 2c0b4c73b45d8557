import { useMemo } from "react";
import { type Colouring, HALO, type Mark, marksOf, ownPens, PENS, type Pen, SCALES } from "./marks";
import type { Scene } from "./scene";
import { useMapText } from "./text";

const SELF_EVIDENT: Mark[] = ["line", "bus", "closed"];

function Swatch({ pen, area }: { pen: Pen; area?: boolean }) {
  const colour = `var(${pen.colour})`;
  return (
    <svg viewBox={pen.symbol ? "-9 -9 18 18" : "-12 -9 24 18"} height={18} aria-hidden="true">
      <path
        d={pen.symbol ?? (area ? "M-10-6H10V6H-10z" : "M-12 0H12")}
        stroke={colour}
        strokeWidth={pen.width}
        strokeDasharray={pen.dash?.join(" ")}
        fill={pen.hollow ? "var(--surface)" : colour}
        fillOpacity={area ? 0.15 : 1}
      />
    </svg>
  );
}

/** The whole colour scale, and only those other marks that the scene has. */
export function Legend(props: { scene: Scene; colouring: Colouring; highlightLabel?: string }) {
  const { scene, colouring, highlightLabel } = props;
  const t = useMapText();
  const present = useMemo(
    () => new Set(scene.shapes.flatMap((shape) => marksOf(shape, colouring))),
    [scene, colouring],
  );
  const scale = scene.shapes.some(({ device }) => device) ? SCALES[colouring] : [];
  const others = (Object.keys(PENS) as Mark[]).filter(
    (mark) => present.has(mark) && !scale.includes(mark) && !SELF_EVIDENT.includes(mark),
  );
  const entry = (mark: Mark) => (
    <li key={mark}>
      <Swatch pen={PENS[mark]} area={mark === "warning"} />
      {t.marks[mark]}
    </li>
  );
  return (
    <ul className="map-legend plain-list" aria-label={t.legend}>
      {scale.length > 0 && <li className="eyebrow">{t.colourings[colouring]}</li>}
      {scale.map(entry)}
      {highlightLabel && (
        <li>
          <Swatch pen={HALO} />
          {highlightLabel}
        </li>
      )}
      {others.map(entry)}
      {[...ownPens(scene)].map(([layer, pens]) => {
        const form = scene.shapes.find(({ own }) => own?.layer === layer)?.form;
        return (
          <li key={`own:${layer}`}>
            <Swatch pen={form === "point" ? pens.point : pens.outline} area={form === "area"} />
            {layer}
          </li>
        );
      })}
    </ul>
  );
}
