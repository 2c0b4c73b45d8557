import type { Feature, FeatureCollection, Geometry, Position } from "geojson";

export interface Device {
  layer: "line" | "trafo" | "bus" | "switch" | "source";
  key: string;
  id: number;
  name: string;
  energised: boolean;
  loading_percent?: number | null;
  overhead?: boolean;
  earthed?: boolean;
  vm_pu?: number | null;
  vn_kv?: number;
  load_mw?: number;
  closed?: boolean;
  normally_closed?: boolean;
  type?: string;
  tagged?: boolean;
  /** On a switch: a fault lies somewhere behind it, and each device there is `suspected`. */
  faulted?: boolean;
  suspected?: boolean;
  tripped?: boolean;
  defective?: boolean;
  /** Given only where they are not the standard limits. */
  max_loading_percent?: number;
  min_vm_pu?: number;
  max_vm_pu?: number;
}

export interface Warning {
  event: string;
  headline: string | null;
  severity: string;
  starts: string;
  ends: string | null;
  sample: boolean;
}

export interface Collection extends FeatureCollection<Geometry | null> {
  layout?: "geographic" | "generated";
  converged?: boolean;
  /** A feature from the user's own files names its layer beside its properties. */
  features: (Feature<Geometry | null> & { layer?: string })[];
}

/** In Web Mercator pixels at zoom 0, as are all places here, so that drawing only scales them. */
export type Box = [left: number, top: number, right: number, bottom: number];
export type Place = [x: number, y: number];

interface Outline {
  form: "point" | "line" | "area";
  paths: Place[][];
}

export interface Shape extends Outline {
  id: string;
  box: Box;
  /** Where its symbol and label go. */
  anchor: Place;
  device?: Device;
  warning?: Warning;
  own?: { layer: string; properties: Record<string, unknown> };
}

export interface Scene {
  shapes: Shape[];
  byId: Map<string, Shape>;
  ownLayers: string[];
  box: Box;
  generated: boolean;
  converged: boolean;
}

const WORLD: Box = [0, 40, 256, 200];
const DEVICE_LAYERS = ["line", "trafo", "bus", "switch", "source"];

export function project([lon = 0, lat = 0]: Position): Place {
  const northing = Math.asinh(Math.tan((Math.max(-85.06, Math.min(85.06, lat)) * Math.PI) / 180));
  return [128 + (lon * 128) / 180, 128 - (northing * 128) / Math.PI];
}

function outlines(geometry: Geometry, place: (position: Position) => Place): Outline[] {
  const outline = (form: Outline["form"], paths: Position[][]) =>
    paths[0]?.[0]?.length ? [{ form, paths: paths.map((path) => path.map(place)) }] : [];
  switch (geometry.type) {
    case "Point":
      return outline("point", [[geometry.coordinates]]);
    case "MultiPoint":
      return geometry.coordinates.flatMap((point) => outline("point", [[point]]));
    case "LineString":
      return outline("line", [geometry.coordinates]);
    case "MultiLineString":
      return outline("line", geometry.coordinates);
    case "Polygon":
      return outline("area", geometry.coordinates);
    case "MultiPolygon":
      return geometry.coordinates.flatMap((rings) => outline("area", rings));
    case "GeometryCollection":
      return geometry.geometries.flatMap((part) => outlines(part, place));
  }
}

function boxAround(places: Place[]): Box {
  const box: Box = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of places) {
    box[0] = Math.min(box[0], x);
    box[1] = Math.min(box[1], y);
    box[2] = Math.max(box[2], x);
    box[3] = Math.max(box[3], y);
  }
  return box;
}

export function boxOf(shapes: Shape[]): Box | undefined {
  const corners = shapes.flatMap(({ box }) => [box.slice(0, 2), box.slice(2)] as Place[]);
  return shapes.length ? boxAround(corners) : undefined;
}

export const overlap = (a: Box, b: Box) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];

export const segments = (path: Place[]) => path.map((end, at): [Place, Place] => [path[at - 1] ?? end, end]);

/** Halfway along the path, which is clear of the switches near its ends. */
function middle(path: Place[]): Place {
  const parts = segments(path);
  let left = parts.reduce((sum, [a, b]) => sum + Math.hypot(b[0] - a[0], b[1] - a[1]), 0) / 2;
  for (const [[x, y], [toX, toY]] of parts) {
    const length = Math.hypot(toX - x, toY - y);
    if (length > left) return [x + ((toX - x) * left) / length, y + ((toY - y) * left) / length];
    left -= length;
  }
  return path[0] as Place;
}

function subjectOf({ layer, properties }: Collection["features"][number]): Partial<Shape> {
  if (layer === undefined && properties?.layer === "warning") return { warning: properties as Warning };
  if (layer === undefined && DEVICE_LAYERS.includes(properties?.layer) && properties?.key) {
    return { device: properties as Device };
  }
  return { own: { layer: layer ?? "GeoJSON", properties: properties ?? {} } };
}

export function readScene({ features, bbox, layout, converged }: Collection): Scene {
  const [west = 0, south = 0, east = 0, north = 0] = bbox ?? [];
  // A view across the antimeridian is drawn in one piece, running on past 180°.
  const place = ([lon = 0, lat = 0]: Position) =>
    project([west > east && lon <= east ? lon + 360 : lon, lat]);
  const shapes = features.flatMap((feature, index) => {
    const subject = subjectOf(feature);
    return (feature.geometry ? outlines(feature.geometry, place) : []).map(
      ({ form, paths }, part): Shape => ({
        id: subject.device?.key ?? `${index}.${part}`,
        form,
        paths,
        box: boxAround(paths.flat()),
        anchor: middle(paths[0] as Place[]),
        ...subject,
      }),
    );
  });
  return {
    shapes,
    byId: new Map(shapes.map((shape) => [shape.id, shape])),
    ownLayers: [...new Set(shapes.flatMap(({ own }) => (own ? [own.layer] : [])))],
    box: bbox ? [...place([west, north]), ...place([east, south])] : (boxOf(shapes) ?? WORLD),
    generated: layout === "generated",
    converged: converged ?? true,
  };
}

/** The same drawing, with its devices in another state. */
export function withDevices(scene: Scene, change: (device: Device) => Device): Scene {
  const shapes = scene.shapes.map((shape) =>
    shape.device ? { ...shape, device: change(shape.device) } : shape,
  );
  return { ...scene, shapes, byId: new Map(shapes.map((shape) => [shape.id, shape])) };
}

export const shapesOf = (scene: Scene, ids: string[]) => ids.flatMap((id) => scene.byId.get(id) ?? []);
export const devicesOf = (scene: Scene) => scene.shapes.flatMap(({ device }) => device ?? []);
