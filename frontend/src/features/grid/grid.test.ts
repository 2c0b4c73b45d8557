import { expect, test } from "vitest";
import { megawatts } from "./figures";
import { marksOf, PENS } from "./map/marks";
import { pick } from "./map/pick";
import { type Collection, type Device, readScene, type Scene, type Shape } from "./map/scene";
import type { Step } from "./orders/order";
import { afterSteps } from "./orders/replay";

const feature = (type: string, coordinates: unknown, properties: object, layer?: string) => ({
  type: "Feature",
  geometry: { type, coordinates },
  properties,
  layer,
});
const sceneOf = (features: object[], more = {}) =>
  readScene({ type: "FeatureCollection", features, ...more } as Collection);
const line = (more = {}) =>
  feature(
    "LineString",
    [
      [0, 0],
      [1, 0],
    ],
    { layer: "line", key: "line:1", energised: true, loading_percent: 30, ...more },
  );
const breaker = (closed: boolean) =>
  feature("Point", [0.2, 0], { layer: "switch", key: "switch:7", id: 7, closed, normally_closed: true });
const marks = (scene: Scene) => scene.shapes.flatMap((shape) => marksOf(shape, "loading"));

const NORMAL = { switches: {}, earths: [], tags: [] };
const step = (action: string, key: string, more = {}) =>
  ({ action, key, holder: "", dead: ["line:1"], loadings: {}, ...more }) as Step;
const ISOLATION = [
  step("open", "switch:7"),
  step("tag", "switch:7", { holder: "line:1" }),
  step("earth", "line:1"),
];

test.each([
  [49.9, "light"],
  [50, "medium"],
  [80, "heavy"],
  [100, "heavy"],
  [100.1, "overloaded"],
  [null, "unknown"],
])("a loading of %s is drawn as %s", (loading_percent, mark) => {
  expect(marks(sceneOf([line({ loading_percent })]))).toEqual([mark]);
});

test("no two marks differ by colour alone", () => {
  const forms = Object.values(PENS).map((pen) => JSON.stringify({ ...pen, colour: "" }));
  expect(new Set(forms).size).toBe(forms.length);
});

test("each step is drawn on top of those before it", () => {
  const after = (steps: Step[]) => marks(afterSteps(sceneOf([line(), breaker(true)]), NORMAL, steps));
  expect(after([])).toEqual(["light", "closed"]);
  expect(after(ISOLATION)).toEqual(["dead", "earthed", "open", "tagged"]);
  expect(after([...ISOLATION, step("untag", "switch:7", { holder: "line:2" })])).toContain("tagged");
  const undone = [
    step("remove_earth", "line:1"),
    step("untag", "switch:7"),
    step("close", "switch:7", { dead: [], loadings: { "line:1": 90 } }),
  ];
  expect(after([...ISOLATION, ...undone])).toEqual(["heavy", "closed"]);
});

test("an old order borrows neither positions nor loadings from today's network", () => {
  const today = sceneOf([line(), breaker(false)]);
  expect(marks(afterSteps(today, NORMAL, [step("tag", "switch:7", { dead: [] })]))).toEqual([
    "unknown",
    "closed",
    "tagged",
  ]);
});

test("a user's feature never passes for a device, and empty geometry is skipped", () => {
  const scene = sceneOf([{ ...line(), layer: "roads" }, feature("Point", [], {}), { geometry: null }]);
  expect(scene.shapes.map(({ device, own }): [Device?, string?] => [device, own?.layer])).toEqual([
    [undefined, "roads"],
  ]);
});

test("a view across the antimeridian stays in one piece", () => {
  const { shapes, box } = sceneOf(
    [
      feature(
        "LineString",
        [
          [179, 0],
          [-179, 0],
        ],
        {},
      ),
    ],
    { bbox: [178, -1, -178, 1] },
  );
  const [left, , right] = (shapes[0] as Shape).box;
  expect([box[0], left, right, box[2]].map((x) => Math.round(((x - 128) * 180) / 128))).toEqual([
    178, 179, 181, 182,
  ]);
});

test("the pointer finds a symbol before its line, and a line before the area under it", () => {
  const area = feature(
    "Polygon",
    [
      [
        [-1, -1],
        [2, -1],
        [2, 1],
        [-1, 1],
        [-1, -1],
      ],
    ],
    { layer: "warning" },
  );
  const strokes = sceneOf([area, line(), breaker(false)]).shapes.flatMap((shape) =>
    marksOf(shape, "loading").map((mark) => ({ shape, pen: PENS[mark] })),
  );
  const at = (lon: number) => pick(strokes, [128 + (lon * 128) / 180, 128], 512, 8)?.form;
  expect([at(0.21), at(0.6), at(1.5), at(3)]).toEqual(["point", "line", "area", undefined]);
});

test("a small loss of load is not rounded away", () => {
  expect([0, 0.0004, 8.7664].map(megawatts)).toEqual(["0 MW", "0.0004 MW", "8.766 MW"]);
});
