import { afterEach, expect, test, vi } from "vitest";
import { startRun } from "./runs";

afterEach(() => vi.unstubAllGlobals());

function cutOffStream() {
  const body = new ReadableStream({ pull: (controller) => controller.error(new TypeError("network error")) });
  const headers = { "content-type": "text/event-stream", "content-location": "/threads/t/runs/r" };
  return new Response(body, { headers });
}

test.each([
  ["a gateway timeout", async () => new Response("", { status: 504 })],
  ["a rate limit", async () => new Response("", { status: 429 })],
  ["a lost connection", () => Promise.reject(new TypeError("Failed to fetch"))],
  ["a stream that is cut off", async () => cutOffStream()],
])("an answer is sent once, and not again after %s", async (_, reply) => {
  const fetch = vi.fn(reply);
  vi.stubGlobal("fetch", fetch);
  await expect(startRun("t", "sql", { answers: { id: true } })).rejects.toThrow();
  expect(fetch).toHaveBeenCalledOnce();
});
