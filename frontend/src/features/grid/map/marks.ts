import type { Device, Scene, Shape } from "./scene";

export type Colouring = "loading" | "voltage" | "plain";
type Token = `--${string}`;

/** One way of drawing, shared by the map and its legend. No two differ by colour alone. */
export interface Pen {
  colour: Token;
  width: number;
  dash?: number[];
  /** An SVG path around the device's place. Without one, the pen follows the shape's outline. */
  symbol?: string;
  /** How far below that place the symbol stands, to keep clear of others there. */
  drop?: number;
  hollow?: boolean;
}

const circle = (r: number, x = 0) => `M${x - r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
const square = (r: number) => `M${-r} ${-r}H${r}V${r}H${-r}z`;

/** In the order of drawing. */
export const PENS = {
  warning: { colour: "--map-warning", width: 1.25, dash: [6, 3] },
  line: { colour: "--map-plain", width: 1.5 },
  unknown: { colour: "--map-plain", width: 1 },
  light: { colour: "--map-light", width: 1.75 },
  medium: { colour: "--map-medium", width: 3 },
  heavy: { colour: "--map-heavy", width: 4.5 },
  overloaded: { colour: "--map-over", width: 6.5 },
  suspected: { colour: "--danger", width: 3, dash: [8, 5] },
  dead: { colour: "--text", width: 2, dash: [2, 5] },
  bus: { colour: "--map-bus", width: 0.5, symbol: circle(1.75) },
  normalVoltage: { colour: "--map-light", width: 0.5, symbol: circle(3) },
  nearLimit: { colour: "--map-heavy", width: 0.5, symbol: circle(4.5) },
  lowVoltage: { colour: "--map-over", width: 1, symbol: "M-5.5-4h11L0 5.5z" },
  highVoltage: { colour: "--map-over", width: 1, symbol: "M-5.5 4h11L0-5.5z" },
  deadBus: { colour: "--text", width: 1.25, symbol: circle(3), hollow: true },
  closed: { colour: "--map-bus", width: 0.5, symbol: square(2.5) },
  trafo: { colour: "--text", width: 1.25, symbol: circle(4.5, -3) + circle(4.5, 3), hollow: true },
  source: { colour: "--text", width: 1, symbol: "M2-7L-4.5 1H-.5L-2 7L4.5-1H.5z", drop: -14 },
  closedTie: { colour: "--text", width: 1.5, symbol: square(4) },
  open: { colour: "--text", width: 1.75, symbol: square(4), hollow: true },
  earthed: { colour: "--ok", width: 1.75, symbol: "M0-8V0M-6 0H6M-3.5 3h7M-1 6h2", drop: 9 },
  tagged: { colour: "--danger", width: 1.25, symbol: "M0 7V-6l8 3.5L0 1z", drop: -12 },
  faulted: { colour: "--danger", width: 3, symbol: "M-6-6L6 6M-6 6L6-6" },
} satisfies Record<string, Pen>;

export type Mark = keyof typeof PENS;

export const SCALES: Record<Colouring, Mark[]> = {
  loading: ["light", "medium", "heavy", "overloaded"],
  voltage: ["lowVoltage", "normalVoltage", "nearLimit", "highVoltage"],
  plain: [],
};

export const HALO: Pen = { colour: "--map-halo", width: 13 };
export const LIMITS = { loading: 100, lowVoltage: 0.95, highVoltage: 1.05 };

export const isOverloaded = ({ loading_percent, max_loading_percent }: Device) =>
  (loading_percent ?? 0) > (max_loading_percent ?? LIMITS.loading);

function loadingMark(device: Device): Mark {
  const percent = device.loading_percent;
  if (percent == null) return "unknown";
  if (isOverloaded(device)) return "overloaded";
  return percent >= 80 ? "heavy" : percent >= 50 ? "medium" : "light";
}

export function voltageMark({ vm_pu: pu, min_vm_pu, max_vm_pu }: Device): Mark {
  if (pu == null) return "bus";
  if (pu < (min_vm_pu ?? LIMITS.lowVoltage)) return "lowVoltage";
  if (pu > (max_vm_pu ?? LIMITS.highVoltage)) return "highVoltage";
  return pu < 0.97 || pu > 1.03 ? "nearLimit" : "normalVoltage";
}

function mainMark(device: Device, colouring: Colouring): Mark {
  switch (device.layer) {
    case "source":
      return "source";
    case "switch":
      return !device.closed ? "open" : device.normally_closed ? "closed" : "closedTie";
    case "bus":
      return !device.energised ? "deadBus" : colouring === "voltage" ? voltageMark(device) : "bus";
    default:
      return !device.energised ? "dead" : colouring === "loading" ? loadingMark(device) : "line";
  }
}

export function marksOf({ device, warning }: Shape, colouring: Colouring): Mark[] {
  if (!device) return warning ? ["warning"] : [];
  const marks = [mainMark(device, colouring)];
  if (device.layer === "trafo") marks.push("trafo");
  if (device.earthed) marks.push("earthed");
  if (device.tagged) marks.push("tagged");
  if (device.suspected && device.layer === "line") marks.push("suspected");
  if (device.faulted) marks.push("faulted");
  return marks;
}

/** A transformer often has no length to colour, so its symbol takes on its loading. */
export const TRANSFORMERS = new Map(
  [...SCALES.loading, "dead" as const].map((mark): [Mark, Pen] => {
    const { colour, width, dash }: Pen = PENS[mark];
    return [mark, { ...PENS.trafo, colour, width: 0.5 + width / 2.2, dash: dash && [1, 3] }];
  }),
);

const OWN_COLOURS: Token[] = ["--series-1", "--series-4", "--series-5", "--series-2", "--series-3"];
const OWN_SYMBOLS = ["M0-5L5 0L0 5L-5 0z", "M-5-1.5h3.5V-5h3v3.5H5v3H1.5V5h-3V1.5H-5z", circle(4)];
const OWN_DASHES = [[], [8, 3], [8, 3, 1, 3]];

/** For each of the user's layers, the pen of its points and the pen of its lines and areas. */
export function ownPens(scene: Scene): Map<string, { point: Pen; outline: Pen }> {
  return new Map(
    scene.ownLayers.map((layer, at) => {
      const colour = OWN_COLOURS[at % OWN_COLOURS.length] as Token;
      const point = { colour, width: 0.5, symbol: OWN_SYMBOLS[at % OWN_SYMBOLS.length] };
      return [layer, { point, outline: { colour, width: 1.5, dash: OWN_DASHES[at % OWN_DASHES.length] } }];
    }),
  );
}
