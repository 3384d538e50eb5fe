import process from "node:process";
import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
  type Tool as McpTool,
} from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import type { Approver } from "../../core/approvals.ts";
import { messageOf } from "../../core/errors.ts";
import { clip } from "../../core/process/text_window.ts";
import { formatBytes, MODEL_LIMIT, randomName, shorten } from "../../core/text.ts";
import { unlessAborted } from "../../core/wait.ts";
import type { Weir } from "../../core/weir.ts";
import { VERSION } from "../version.ts";
import { approvalIn, formFor, showsForms } from "./elicitation.ts";
import { Flight } from "./flight.ts";
import { instructionsFor } from "./guide.ts";
import { callInTime, catchUp, waitingNote } from "./in_time.ts";
import { progressFor } from "./progress.ts";
import { ANSWER_SECONDS } from "./settings.ts";
import { limitMessages, MESSAGE_LIMIT } from "./size_limit.ts";

/** How `serveMcp` serves. */
export interface McpOptions {
  /** How long a call may run before it answers and goes on as a job. The default is 45. */
  answer_seconds?: number;
  /** Ends the connection. */
  signal?: AbortSignal;
  /** Takes messages that must stay off standard output. The default writes to standard error. */
  log?: (text: string) => void;
}

/** How many unanswered questions are remembered. A client need never come back with its reply. */
const MOST_PARKED = 100;

/** Serves a Weir's tools on standard input and output, until the client closes its end. */
export async function serveMcp(weir: Weir, options: McpOptions = {}): Promise<void> {
  const { answer_seconds: answerSeconds = ANSWER_SECONDS, log = console.error } = options;
  let onClose: () => void;
  const closed = new Promise<void>((resolve) => onClose = resolve);
  const input = limitMessages(({ bytes, requestId }) => {
    const [size, limit] = [bytes, MESSAGE_LIMIT].map(formatBytes);
    const message =
      `Cannot take a message of ${size}: the limit is ${limit}. Nothing was done. Send it in smaller parts.`;
    log(message);
    if (requestId === undefined) return;
    const error = { code: ProtocolErrorCode.InvalidRequest, message };
    transport.send({ jsonrpc: "2.0", id: requestId, error }).catch(() => {});
  });
  process.stdin.on("error", () => input.end()).pipe(input);
  // serveStdio takes the transport's `onclose` for itself.
  const transport = new class extends StdioServerTransport {
    override close() {
      return super.close().finally(onClose);
    }
  }(input, process.stdout, { maxBufferSize: Infinity });
  const connection = serveStdio(({ era }) => createServer(weir, era, answerSeconds), {
    transport,
    onerror: (error) => log(shorten(messageOf(error), 300)),
  });
  await unlessAborted(closed, options.signal);
  await connection.close();
  process.stdin.unpipe(input);
}

function createServer(weir: Weir, era: "legacy" | "modern", answerSeconds: number): McpServer {
  const { tools } = weir;
  const mcp = new McpServer({ name: "weir", version: VERSION }, {
    instructions: instructionsFor(tools),
  });
  // The tools check their own arguments, with messages written for a model, so the plain handlers are used.
  const { server } = mcp;
  server.registerCapabilities({ tools: {} });
  // Two agents may share a stage, and what one has reviewed must not count for the other.
  const session = `mcp-${randomName()}`;
  const parked = new Map<string, Flight>();

  const elicit: Approver = (request, { signal }) =>
    server.request({ method: "elicitation/create", params: formFor(request) }, {
      signal,
      timeout: request.expiresAt - Date.now() + 1000,
    }).then(approvalIn, () => undefined);

  function start(name: string, input: unknown, context: ServerContext): Flight {
    const envelope = context.mcpReq.envelope as Record<string, unknown> | undefined;
    const forms = showsForms(
      era === "modern" ? envelope?.[CLIENT_CAPABILITIES_META_KEY] : server.getClientCapabilities(),
    );
    return new Flight((how) => {
      const approve = !forms ? undefined : era === "modern" ? how.approve : elicit;
      return callInTime(weir, answerSeconds, name, input, { ...how, approve, session });
    });
  }

  server.setRequestHandler("tools/list", () => ({ tools: tools as McpTool[] }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    if (!tools.some(({ name }) => name === params.name)) {
      const { text } = await weir.call(params.name);
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, text);
    }
    const { signal, inputResponses } = context.mcpReq;
    const state = context.mcpReq.requestState<string>();
    const flight = state === undefined
      ? start(params.name, params.arguments, context)
      : parked.get(state);
    if (!flight) return reply("That question is no longer open, so this call did nothing.", true);
    parked.delete(state ?? "");

    const leg = { signal, ...progressFor(context) };
    const resumed = performance.now();
    let lockWait: string | undefined;
    const stopListening = weir.bus.on("lock:waiting", ({ message }) => {
      lockWait = message;
      leg.onProgress?.({ message });
    });
    let next = await flight.fly(leg, approvalIn(inputResponses?.approval)).finally(stopListening);
    if (!("isError" in next)) {
      const requestState = crypto.randomUUID();
      parked.set(requestState, flight);
      if (parked.size > MOST_PARKED) parked.delete(parked.keys().next().value!);
      const approval = inputRequired.elicit(formFor(next));
      return inputRequired({ inputRequests: { approval }, requestState });
    }
    const seconds = answerSeconds - (performance.now() - resumed) / 1000;
    if (state !== undefined) next = await catchUp(weir, next, seconds, { ...leg, session });
    return reply(next.text + waitingNote(weir, next, lockWait), next.isError);
  });
  return mcp;
}

/** Text alone, because some hosts drop the text of a result that also has structured content. */
function reply(text: string, isError: boolean): CallToolResult {
  return { content: [{ type: "text", text: clip(text, MODEL_LIMIT) }], isError };
}
