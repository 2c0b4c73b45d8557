import { tokenColour } from "../../../styles/theme";
import { type Colouring, HALO, type Mark, marksOf, ownPens, PENS, type Pen, TRANSFORMERS } from "./marks";
import { type Box, overlap, type Place, type Scene, type Shape, segments, shapesOf } from "./scene";

export interface Picture {
  scene: Scene;
  colouring: Colouring;
  /** These get a halo and a label. */
  highlight: string[];
  /** These get a label. */
  named: string[];
}

/** The part of the world on the canvas, and the screen pixels to each of its units. */
export interface Frame {
  box: Box;
  scale: number;
}

/** A shape as it was drawn, which is what the pointer can find. */
export interface Stroke {
  shape: Shape;
  pen: Pen;
}

// The square pixels that each device in view must have to itself before these are drawn.
const ROOM_FOR: Partial<Record<Mark, number>> = { bus: 250, trafo: 250, closed: 6000 };
const ROOM_FOR_NAMES = 12_000;
const MOST_LABELS = 200;
// A path of thousands of crossing lines is far slower to fill than the same lines in batches.
const BATCH = 32;

const onCanvas = ([x, y]: Place, { box, scale }: Frame): Place => [
  (x - box[0]) * scale,
  (y - box[1]) * scale,
];

function trace(context: CanvasRenderingContext2D, shape: Shape, { box, scale }: Frame) {
  for (const path of shape.paths) {
    path.forEach(([x, y], at) => {
      const [left, top] = [(x - box[0]) * scale, (y - box[1]) * scale];
      if (at === 0) context.moveTo(left, top);
      // The nudge makes a line with no length show as a dot.
      if (at > 0 || path.length === 1) context.lineTo(left + 0.01, top);
    });
  }
}

function take(context: CanvasRenderingContext2D, pen: Pen) {
  context.strokeStyle = tokenColour(pen.colour);
  context.fillStyle = tokenColour(pen.hollow ? "--surface" : pen.colour);
  context.lineWidth = pen.width;
  context.lineCap = context.lineJoin = "round";
  context.setLineDash(pen.dash ?? []);
}

function drawOutlines(context: CanvasRenderingContext2D, pen: Pen, shapes: Shape[], frame: Frame) {
  take(context, pen);
  context.globalAlpha = 0.085;
  for (const shape of shapes.filter(({ form }) => form === "area")) {
    context.beginPath();
    trace(context, shape, frame);
    context.fill("evenodd");
  }
  context.globalAlpha = 1;
  for (let start = 0; start < shapes.length; start += BATCH) {
    context.beginPath();
    for (const shape of shapes.slice(start, start + BATCH)) trace(context, shape, frame);
    context.stroke();
  }
}

function drawSymbols(context: CanvasRenderingContext2D, pen: Pen, shapes: Shape[], frame: Frame) {
  take(context, pen);
  const symbol = new Path2D(pen.symbol);
  for (const { anchor } of shapes) {
    const [x, y] = onCanvas(anchor, frame);
    const drop = pen.drop ?? 0;
    context.translate(x, y + drop);
    context.fill(symbol);
    if (pen.width >= 1) context.stroke(symbol);
    context.translate(-x, -y - drop);
  }
}

/** Whether a line runs through a box, judged by a few points on it. */
function crosses({ paths }: Shape, box: Box, frame: Frame): boolean {
  return paths.flatMap(segments).some(([from, to]) => {
    const [[x, y], [toX, toY]] = [onCanvas(from, frame), onCanvas(to, frame)];
    const steps = Math.min(Math.ceil(Math.hypot(toX - x, toY - y) / 10), 100) || 1;
    for (let at = 0; at <= steps; at++) {
      const [left, top] = [x + ((toX - x) * at) / steps, y + ((toY - y) * at) / steps];
      if (overlap(box, [left - 4, top - 4, left + 4, top + 4])) return true;
    }
    return false;
  });
}

/** Each name goes on a free side of its device, clear of the lines that matter if it can, or is left out. */
function drawLabels(context: CanvasRenderingContext2D, shapes: Shape[], strong: Set<string>, frame: Frame) {
  take(context, { colour: "--map-ground", width: 3.5 });
  const [font, dark, pale] = [tokenColour("--font"), tokenColour("--text"), tokenColour("--muted")];
  const taken = shapes.map(({ anchor }): Box => {
    const [x, y] = onCanvas(anchor, frame);
    return [x - 4, y - 4, x + 4, y + 4];
  });
  const lines = shapes.filter(({ form, id }) => form === "line" && strong.has(id)).slice(0, 12);
  context.textBaseline = "top";
  for (const { id, anchor, device, own } of shapes) {
    const label = device?.name ?? own?.properties.name;
    if (typeof label !== "string") continue;
    const name = label.length > 40 ? `${label.slice(0, 39)}…` : label;
    context.font = `${strong.has(id) ? "600 12px" : "11px"} ${font}`;
    const [[x, y], { width }] = [onCanvas(anchor, frame), context.measureText(name)];
    const sides: Place[] = [
      [x + 12, y - 6],
      [x - 12 - width, y - 6],
      [x + 8, y + 10],
      [x - 8 - width, y - 22],
      [x + 8, y - 24],
      [x - 8 - width, y + 10],
    ];
    const free = sides
      .map(([left, top]): Box => [left, top, left + width + 4, top + 14])
      .filter((box) => !taken.some((other) => overlap(box, other)));
    const spot = free.find((box) => !lines.some((line) => crosses(line, box, frame))) ?? free[0];
    if (!spot) continue;
    taken.push(spot);
    context.fillStyle = strong.has(id) ? dark : pale;
    context.strokeText(name, spot[0], spot[1]);
    context.fillText(name, spot[0], spot[1]);
  }
}

export function paint(context: CanvasRenderingContext2D, picture: Picture, frame: Frame): Stroke[] {
  const { scene, colouring, highlight, named } = picture;
  const inView = ({ box }: Shape) => overlap(box, frame.box);
  const visible = scene.shapes.filter(inView);
  const [width, height] = onCanvas([frame.box[2], frame.box[3]], frame);
  const room = (width * height) / visible.length;
  const strong = new Set([...highlight, ...named]);
  const own = ownPens(scene);
  const ownInOrder = [...own.values()].flatMap(({ outline, point }) => [outline, point]);
  const inOrder = Object.values(PENS).flatMap((pen) =>
    pen === PENS.trafo ? [pen, ...TRANSFORMERS.values()] : pen,
  );
  const groups = new Map<Pen, Shape[]>([...ownInOrder, ...inOrder].map((pen) => [pen, []]));
  for (const shape of visible) {
    const pens = shape.own && own.get(shape.own.layer);
    if (pens) groups.get(shape.form === "point" ? pens.point : pens.outline)?.push(shape);
    const marks = marksOf(shape, colouring);
    for (const mark of marks) {
      const pen = (mark === "trafo" && TRANSFORMERS.get(marks[0] as Mark)) || PENS[mark];
      if (room >= (ROOM_FOR[mark] ?? 0) || strong.has(shape.id)) groups.get(pen)?.push(shape);
    }
  }

  const lit = shapesOf(scene, highlight).filter(inView);
  const isSpot = ({ form, device }: Shape) => form === "point" || device?.layer === "trafo";
  drawOutlines(
    context,
    HALO,
    lit.filter(({ form }) => form === "line"),
    frame,
  );
  drawOutlines(context, { ...HALO, width: 24 }, lit.filter(isSpot), frame);
  for (const [pen, shapes] of groups) {
    if (shapes.length) (pen.symbol ? drawSymbols : drawOutlines)(context, pen, shapes, frame);
  }
  const others = visible.filter((shape) => room >= ROOM_FOR_NAMES && !strong.has(shape.id));
  const labelled = [...shapesOf(scene, [...strong]).filter(inView), ...others];
  drawLabels(context, labelled.slice(0, MOST_LABELS), strong, frame);
  return [...groups].flatMap(([pen, shapes]) => shapes.map((shape) => ({ shape, pen })));
}
