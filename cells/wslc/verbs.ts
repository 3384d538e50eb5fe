/** The cell's verbs. Its tools, its slash command and its methods all call these. */
import { messageOf, stopIfAborted, WeirError } from "../../core/errors.ts";
import { describeExec, type ExecData } from "../../core/process/exec.ts";
import type { Answer } from "../../core/result.ts";
import { shorten } from "../../core/text.ts";
import type { ToolCall } from "../../core/tool.ts";
import type { ContainerData, SandboxData, WslcExecInput, WslcStatus } from "./data.ts";
import { findBinary } from "./engine.ts";
import { differences, HARDENING, LABEL } from "./plan.ts";
import type { Sandboxes } from "./sandboxes.ts";

const ROWS = 40;

export async function exec(
  { context, settings }: Sandboxes,
  { command, cwd, timeout = settings.timeout_seconds, allow, raw }: WslcExecInput,
  signal: AbortSignal,
  call?: ToolCall,
): Promise<Answer<ExecData & { footer: string }>> {
  if (cwd?.includes("\0")) {
    throw new WeirError("usage", 'Cannot run the command: "cwd" holds a NUL character.');
  }
  const request = { command, line: command, backend: "wslc", cwd, allow, raw, signal, call };
  return describeExec(await context.bus.exec({ ...request, timeoutMs: timeout * 1000 }));
}

export async function containers(
  sandboxes: Sandboxes,
  signal?: AbortSignal,
): Promise<Answer<{ containers: ContainerData[] }>> {
  await sandboxes.idle();
  const engine = await sandboxes.engine();
  const [all, ours] = await Promise.all(
    [undefined, LABEL].map((label) => engine.list(label, { signal })),
  );
  const containers = all.map((it) => ({ ...it, ours: ours.some(({ id }) => id === it.id) }))
    .sort((a, b) => Number(b.ours) - Number(a.ours));
  const text = table(containers, ({ ours }) => ours ? "Weir's" : "");
  return { text: text || "There are no containers.", data: { containers } };
}

export async function mine(
  sandboxes: Sandboxes,
  signal?: AbortSignal,
): Promise<Answer<{ containers: SandboxData[] }>> {
  const containers = (await sandboxes.ours(signal)).map(
    ({ home: _home, shape: _shape, needs, ...rest }) => ({ ...rest, ours: true, mounts: needs }),
  );
  const text = table(containers, ({ persistent, mounts }) => {
    const life = persistent ? "persistent" : "temporary";
    return mounts.length > 0 ? `${life}, for a stage` : life;
  });
  return { text: text || "Weir has no containers.", data: { containers } };
}

export async function start(
  sandboxes: Sandboxes,
  signal?: AbortSignal,
): Promise<Answer<{ name: string }>> {
  const sandbox = await sandboxes.sandboxFor({});
  // Something else may have stopped it since it was last seen.
  if (await sandbox.ready?.catch(() => undefined)) sandbox.ready = undefined;
  await sandboxes.start(sandbox, signal);
  const until = sandboxes.settings.persistent ? "stops" : "is removed";
  return {
    text: `The sandbox ${sandbox.name} is running. It ${until} when Weir closes.`,
    data: { name: sandbox.name },
  };
}

export async function remove(
  sandboxes: Sandboxes,
  name: string,
  signal?: AbortSignal,
): Promise<Answer<{ removed: string }>> {
  const removed = await sandboxes.remove(name, signal);
  return { text: `Removed ${removed}, with the files that were in it.`, data: { removed } };
}

export async function status(
  sandboxes: Sandboxes,
  signal?: AbortSignal,
): Promise<Answer<WslcStatus>> {
  const { context, settings } = sandboxes;
  const { name, plan } = await sandboxes.sandboxFor({});
  const binary = findBinary(context.runtime, settings.binary);
  const data: WslcStatus = { binary, image: settings.image, name, state: "unknown", changed: [] };
  try {
    const engine = await sandboxes.engine();
    data.version = engine.version;
    const found = (await sandboxes.ours(signal)).find((it) => it.name === name);
    data.state = found?.state ?? "absent";
    data.changed = found ? differences(plan, found) : [];
    const flags = await engine.flags({ signal });
    data.lacks = Object.keys(HARDENING).filter((flag) => !flags.has(flag));
  } catch (error) {
    stopIfAborted(signal);
    data.problem = messageOf(error);
  }
  const state = data.state === "absent" ? "not made yet" : data.state;
  const traits = [
    settings.persistent ? "persistent" : "removed at close",
    settings.network ? "network on" : "no network",
  ];
  const version = data.version ? ` (${data.version})` : "";
  const changed = data.changed.join(", ");
  const text = [
    `CLI: ${binary ? shorten(binary, 300) : "not found"}${version}`,
    `Image: ${settings.image}`,
    `Sandbox: ${name}, ${state} (${traits.join(", ")})`,
    changed &&
    `It was made with another ${changed}, so it will not be used. "rm ${name}" removes it.`,
    data.lacks && `Hardening flags that this CLI lacks: ${data.lacks.join(", ") || "none"}`,
    data.problem,
  ];
  return { text: text.filter(Boolean).join("\n"), data };
}

function table<T extends ContainerData>(containers: T[], remark: (container: T) => string): string {
  const rows = containers.slice(0, ROWS).map((it) =>
    [it.name, it.state, it.image].map((cell) => shorten(cell, 64)).concat(remark(it))
  );
  const width = (column: number) => Math.max(...rows.map((row) => row[column].length));
  const lines = rows.map((row) => row.map((cell, i) => cell.padEnd(width(i))).join("  ").trimEnd());
  const more = containers.length > ROWS ? [`and ${containers.length - ROWS} more`] : [];
  return [...lines, ...more].join("\n");
}
