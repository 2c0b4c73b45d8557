import type { Stroke } from "./paint";
import { type Box, overlap, type Place, type Shape, segments } from "./scene";

// A symbol stands on a line, so it counts as this many pixels nearer.
const SYMBOL_LEAD = 5;

function toSegment([x, y]: Place, [ax, ay]: Place, [bx, by]: Place): number {
  const [dx, dy] = [bx - ax, by - ay];
  const along = Math.max(0, Math.min(1, ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy) || 0));
  return Math.hypot(x - ax - along * dx, y - ay - along * dy);
}

function encloses(shape: Shape, [x, y]: Place): boolean {
  const crossed = shape.paths
    .flatMap(segments)
    .filter(([[ax, ay], [bx, by]]) => ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay));
  return crossed.length % 2 === 1;
}

/** The drawn shape nearest to a place, within `reach` pixels, or else the top area that covers it. */
export function pick(strokes: Stroke[], place: Place, scale: number, reach: number): Shape | undefined {
  const [x, y] = place;
  const margin = (reach + 20) / scale;
  const near: Box = [x - margin, y - margin, x + margin, y + margin];
  let [best, least]: [Shape | undefined, number] = [undefined, reach];
  for (const { shape, pen } of strokes) {
    if (!overlap(shape.box, near)) continue;
    let distance = Infinity;
    if (pen.symbol) {
      const [left, top] = shape.anchor;
      distance = Math.hypot((left - x) * scale, (top - y) * scale + (pen.drop ?? 0)) - SYMBOL_LEAD;
    } else if (shape.form === "area") {
      if (encloses(shape, place)) distance = reach;
    } else {
      for (const [a, b] of shape.paths.flatMap(segments))
        distance = Math.min(distance, toSegment(place, a, b) * scale);
    }
    if (distance <= least) [best, least] = [shape, distance];
  }
  return best;
}
