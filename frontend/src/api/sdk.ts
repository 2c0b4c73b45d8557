import { AssistantsClient, RunsClient, ThreadsClient } from "@langchain/langgraph-sdk/client";
import { request } from "./http";

// No retries: an answer or a message whose reply was lost may well have been accepted.
const config = {
  apiUrl: globalThis.location?.origin,
  apiKey: null,
  callerOptions: { fetch: request, maxRetries: 0, maxConcurrency: Number.POSITIVE_INFINITY },
};

export const assistants = new AssistantsClient(config);
export const runs = new RunsClient(config);
export const threads = new ThreadsClient(config);
