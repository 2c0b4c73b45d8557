import { expect, test } from "vitest";
import { toCsv } from "./csv";

test.each([
  ["=SUM(A1)", "'=SUM(A1)"],
  [" +1", "' +1"],
  ["@cmd", "'@cmd"],
  ["-2+3", "'-2+3"],
  ["\t=1", `"'\t=1"`],
  ["a;=1", '"a;=1"'],
  [-2.5, "-2.5"],
  ["-2.50", "-2.50"],
  [null, ""],
  [{ a: 1 }, '"{""a"":1}"'],
  ["two\nlines", '"two\nlines"'],
])("%j is saved as %j", (value, saved) => {
  expect(toCsv(["=name"], [[value]])).toBe(`'=name\r\n${saved}\r\n`);
});
