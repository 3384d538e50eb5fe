// A scripted model on the loopback address, which speaks the four APIs that the agent hosts use.
import { once } from "node:events";
import http from "node:http";

const text = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");

/** For each API: the tool results in a request, and the events that answer with a call or with words. */
const APIS = {
  "/v1/messages": {
    results: ({ messages }) =>
      messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result")
        .map((block) => [block.tool_use_id, text(block.content)]),
    events: (call, words) => [
      {
        type: "message_start",
        message: {
          id: `msg_${crypto.randomUUID()}`,
          type: "message",
          role: "assistant",
          model: "scripted",
          content: [],
          usage: { input_tokens: 1, output_tokens: 1 },
        },
      },
      {
        type: "content_block_start",
        index: 0,
        content_block: call
          ? { type: "tool_use", id: call.id, name: call.name, input: {} }
          : { type: "text", text: "" },
      },
      {
        type: "content_block_delta",
        index: 0,
        delta: call
          ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
          : { type: "text_delta", text: words },
      },
      { type: "content_block_stop", index: 0 },
      {
        type: "message_delta",
        delta: { stop_reason: call ? "tool_use" : "end_turn" },
        usage: { output_tokens: 1 },
      },
      { type: "message_stop" },
    ],
  },
  "/v1/responses": {
    results: ({ input }) =>
      input.filter(({ type }) => type?.endsWith("_output"))
        .map((item) => [item.call_id, text(item.output)]),
    events(call, words) {
      const { id: call_id, name, input, namespace } = call ?? {};
      const item = !call
        ? { type: "message", role: "assistant", content: [{ type: "output_text", text: words }] }
        : typeof input === "string"
        ? { type: "custom_tool_call", call_id, name, input }
        : { type: "function_call", call_id, name, namespace, arguments: JSON.stringify(input) };
      const response = { id: `resp_${crypto.randomUUID()}` };
      return [
        { type: "response.created", response },
        { type: "response.output_item.done", item },
        { type: "response.completed", response },
      ];
    },
  },
  "/v1/chat/completions": {
    results: ({ messages }) =>
      messages.filter(({ role }) => role === "tool")
        .map((message) => [message.tool_call_id, text(message.content)]),
    events(call, words) {
      const called = call && { name: call.name, arguments: JSON.stringify(call.input) };
      const delta = call
        ? { tool_calls: [{ index: 0, id: call.id, type: "function", function: called }] }
        : { content: words };
      return [
        { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
        { choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }] },
        "[DONE]",
      ];
    },
  },
  ":streamGenerateContent": {
    results: ({ contents }) =>
      contents.flatMap(({ parts }) => parts).flatMap((part) => part.functionResponse ?? [])
        .map(({ id, response }) => [/call_\d+/.exec(id)?.[0], Object.values(response).join("\n")]),
    events(call, words) {
      const part = call
        ? { functionCall: { id: call.id, name: call.name, args: call.input } }
        : { text: words };
      return [{
        candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
      }];
    },
  },
};

/** What the model says once its script has run out. */
export const LAST_WORDS = "The script has ended.";

/** Starts the model, for `await using`. */
export async function startModel() {
  let script = [];
  let made = 0;
  const model = {
    /** The last request that offered tools, as it was sent. */
    lastRequest: "",
    /**
     * Has the model make these calls in turn. Each is `{ name, input }`, and its `before` is awaited
     * first. Returns them: each gains its `result`, and `ms` from the call to the result.
     */
    play: (calls) => script = calls.map((call) => ({ ...call, id: `call_${++made}` })),
  };

  async function nextCall(api, request) {
    const results = new Map(api.results(request));
    for (const call of script) {
      if (call.result !== undefined) continue;
      if (results.has(call.id)) {
        Object.assign(call, { result: results.get(call.id), ms: performance.now() - call.at });
        continue;
      }
      await call.before?.();
      return Object.assign(call, { at: performance.now() });
    }
  }

  const server = http.createServer(async (request, response) => {
    let body = "";
    for await (const chunk of request.setEncoding("utf8")) body += chunk;
    const path = request.url.split("?")[0];
    const api = APIS[Object.keys(APIS).find((ending) => path.endsWith(ending))];
    if (!api) return response.writeHead(404).end("{}");
    const asked = JSON.parse(body);
    // Requests with no tools, or for a set format, are for titles and the like.
    const isTurn = asked.tools?.length > 0 && !asked.text?.format && !asked.output_config?.format;
    if (isTurn) model.lastRequest = body;
    const call = isTurn ? await nextCall(api, asked) : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of api.events(call, isTurn ? LAST_WORDS : "A title")) {
      const data = typeof event === "string" ? event : JSON.stringify(event);
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(model, {
    url: `http://127.0.0.1:${server.address().port}`,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  });
}
