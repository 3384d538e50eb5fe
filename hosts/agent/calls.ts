/**
 * The launcher's end of the shims. A shim leaves its request as a file, and reads the answer from
 * named pipes. A socket would need Deno's permission for the network, and a runtime to connect with.
 */
import { messageOf } from "../../core/errors.ts";
import { createFile, makePrivateFolder, namesIn, readText, replaceWith } from "../../core/files.ts";
import type { Runtime, Stream } from "../../core/runtime/mod.ts";
import { openPipe, type PipeWriter } from "../../core/runtime/named_pipe.ts";
import { join } from "../../core/std/path.ts";
import { encode, endLine } from "../../core/text.ts";
import { sleep } from "../../core/wait.ts";
import { watchFolder } from "../../core/watch.ts";

/** One run of a shim. */
export interface ShimCall {
  kind: "hook" | "line";
  cwd: string;
  args: string[];
  /** A hook's input, or a line's environment as `env -0` prints it. */
  body: string;
  /** Whether both streams go to one place. */
  isMerged?: boolean;
  /** Aborted when the shim has gone. */
  signal: AbortSignal;
  write(stream: Stream, output: string | Uint8Array): Promise<void>;
}

/** Answers a call, and returns the shim's exit status. */
export type CallHandler = (call: ShimCall) => Promise<number>;

/** How often the launcher looks for a shim that was killed, and for a call that no event told of. */
const POLL_MS = 50;

/** Answers the calls that are left in `folder`, until the returned function is called. */
export function serveCalls(
  runtime: Runtime,
  folder: string,
  handle: CallHandler,
): () => Promise<void> {
  const answering = new Set<Promise<unknown>>();
  const closing = new AbortController();
  const answer = runtime.os === "windows" ? answerByFile : answerByPipes;
  // The pipes stay out of the watched folder. Deno's watcher opens what it sees, and would block on one.
  const ready = join(folder, "ready");
  makePrivateFolder(runtime, ready);
  function collect(): void {
    for (const name of namesIn(runtime, ready)) {
      runtime.remove(join(ready, name), { recursive: true });
      // A shim whose call cannot be read or answered reports that itself.
      const work = answer(runtime, join(folder, name), handle, closing.signal)
        .catch(() => {}).finally(() => answering.delete(work));
      answering.add(work);
    }
  }
  const stopWatching = watchFolder(runtime, ready, collect, POLL_MS);
  return async () => {
    stopWatching();
    closing.abort();
    await Promise.all(answering);
  };
}

/** Reads a call's request and hands it over. A failure blocks a hook's tool, as status 2 does in every host. */
async function perform(
  runtime: Runtime,
  path: string,
  handle: CallHandler,
  shim: Pick<ShimCall, "signal" | "write" | "isMerged">,
): Promise<number> {
  const [kind, cwd, size, ...rest] = (readText(runtime, `${path}.request`) ?? "").split("\0");
  runtime.remove(`${path}.request`);
  const args = rest.splice(0, Number(size));
  const isLine = kind === "line";
  try {
    return await handle({
      kind: isLine ? kind : "hook",
      cwd,
      args,
      body: rest.join("\0"),
      ...shim,
    });
  } catch (error) {
    await shim.write("stderr", endLine(messageOf(error)));
    return isLine ? 125 : 2;
  }
}

async function answerByPipes(
  runtime: Runtime,
  path: string,
  handle: CallHandler,
  closing: AbortSignal,
): Promise<void> {
  const gone = new AbortController();
  const signal = AbortSignal.any([gone.signal, closing]);
  const pipes: Partial<Record<Stream, PipeWriter>> = {};
  const closePipes = () => Object.values(pipes).forEach((pipe) => pipe?.close());
  const lookForShim = () => {
    const status = openPipe(`${path}.status`);
    status?.close();
    if (status && !closing.aborted) return;
    gone.abort();
    closePipes();
  };
  const timer = setInterval(lookForShim, POLL_MS);
  try {
    // The shim's readers start a moment after it has left its request.
    const isMerged = !runtime.lstat(`${path}.stderr`);
    for (const stream of isMerged ? ["stdout"] as const : ["stderr", "stdout"] as const) {
      while (!(pipes[stream] = openPipe(`${path}.${stream}`)) && !signal.aborted) await sleep(1);
    }
    if (signal.aborted) return;
    const write: ShimCall["write"] = (stream, output) =>
      (pipes[stream] ?? pipes.stdout!).write(typeof output === "string" ? encode(output) : output);
    const status = await perform(runtime, path, handle, { signal, write, isMerged });
    await Promise.all([write("stdout", ""), write("stderr", "")]);
    const last = openPipe(`${path}.status`);
    await last?.write(encode(`${status}\n`));
    last?.close();
  } finally {
    clearInterval(timer);
    try {
      for (const end of ["request", "stdout", "stderr", "status"]) runtime.remove(`${path}.${end}`);
    } finally {
      closePipes();
    }
  }
}

async function answerByFile(
  runtime: Runtime,
  path: string,
  handle: CallHandler,
  signal: AbortSignal,
): Promise<void> {
  let text = "";
  const write: ShimCall["write"] = (_, output) => Promise.resolve(void (text += output));
  const status = await perform(runtime, path, handle, { signal, write });
  const save = (draft: string) => createFile(runtime, draft, `${status}\n${text}`);
  await replaceWith(runtime, `${path}.answer`, save);
}
