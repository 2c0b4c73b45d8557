import { expect, test } from "vitest";
import { plotsOf, positionsOf, ticksFor } from "./series";

test("groups become lines, with a gap where a group has no row", () => {
  const [plot] = plotsOf({
    chart: { type: "line", x: "month", series: ["n"], group: "cause" },
    columns: ["month", "cause", "n"],
    rows: [
      ["01", "storm", 2],
      ["02", "storm", "3.5"],
      ["02", null, 1],
    ],
  });
  expect(plot?.lines).toEqual([
    { name: "storm", values: [2, 3.5] },
    { name: "—", values: [null, 1] },
  ]);
});

test.each([
  [
    [3, 7],
    [0, 2, 4, 6, 8],
  ],
  [
    [-12, 30],
    [-20, -10, 0, 10, 20, 30],
  ],
])("the axis for %j is %j", (values, ticks) => expect(ticksFor(values)).toEqual(ticks));

test("an axis with nothing on it still has a height", () => expect(ticksFor([0]).at(-1)).toBe(1));

test("dates keep their distances", () => {
  const [a = 0, b = 0, c = 0] = positionsOf(["2030-01-01", "2030-01-02", "2030-01-05"], true);
  expect((c - b) / (b - a)).toBeCloseTo(3);
});
