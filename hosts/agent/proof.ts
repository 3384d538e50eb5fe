/** A host skips a hook that it does not accept, without a word. Some can be asked beforehand. */
import { stopIfAborted, WeirError } from "../../core/errors.ts";
import { signalTree } from "../../core/process/program.ts";
import type { Runtime, SpawnOptions } from "../../core/runtime/mod.ts";
import { quote } from "../../core/shell/quote.ts";
import { decode, shorten } from "../../core/text.ts";
import { within } from "../../core/wait.ts";
import type { Proof } from "./agent_host.ts";

const PATIENCE_SECONDS = 60;

/** Returns the command that runs the host with the proof's input. */
export function proofCommand(program: string, { args, input }: Proof): string[] {
  const feed = `{ printf '%s\\n' ${input.map(quote).join(" ")}; sleep ${PATIENCE_SECONDS}; }`;
  // `echo ended` tells `requireProof` that the host has exited. The `sleep` keeps the pipeline
  // running, and would hide that.
  return ["sh", "-c", `${feed} | { "$@"; echo; echo ended; }`, "sh", program, ...args];
}

/** Runs that command until it has answered. Throws a `refused` error unless the answer is yes. */
export async function requireProof(
  runtime: Runtime,
  title: string,
  proof: Proof,
  { argv, cwd, env, signal }: SpawnOptions & { argv: readonly string[]; signal?: AbortSignal },
): Promise<void> {
  const child = await runtime.spawn(argv, { cwd, env });
  const output = { stdout: "", stderr: "" };
  let decide: (isLive: boolean) => void;
  const answer = new Promise<boolean>((resolve) => decide = resolve);
  const reading = child.read((bytes, stream) => {
    output[stream] += decode(bytes);
    for (const line of output.stdout.split("\n").slice(0, -1)) {
      const verdict = line === "ended" ? false : proof.judge(line);
      if (verdict !== undefined) decide(verdict);
    }
  }).catch(() => {}).then(() => decide(false));
  const isLive = await within(answer, PATIENCE_SECONDS * 1000, signal);
  await signalTree(runtime, child.pid, "SIGKILL").catch(() => child.kill());
  // Its reason may still be in the other pipe.
  if (!isLive) await within(reading, 5000);
  child.stopReading();
  await child.exited;
  stopIfAborted(signal);
  if (isLive) return;
  const said = shorten(output.stderr.trim(), 400);
  throw new WeirError(
    "refused",
    `Cannot start ${title}: it does not accept Weir's hook, so nothing would pass the gate. ` +
      (said ? `It said: ${said}` : "Its version or a managed setting may be the cause."),
  );
}
