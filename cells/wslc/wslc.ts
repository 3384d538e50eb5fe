import type { Bus } from "../../core/bus.ts";
import type { Cell } from "../../core/cell.ts";
import { WeirError } from "../../core/errors.ts";
import type { ExecData } from "../../core/process/exec.ts";
import { within } from "../../core/wait.ts";
import { runInContainer } from "./backend.ts";
import type { SandboxData, WslcEvents, WslcExecInput, WslcTools } from "./data.ts";
import { findBinary } from "./engine.ts";
import { HELP } from "./help.ts";
import { permissions } from "./permissions.ts";
import { Sandboxes } from "./sandboxes.ts";
import { schema, type Settings, type WslcSettings } from "./settings.ts";
import { commandOf, toolsOf } from "./tools.ts";
import { exec, mine } from "./verbs.ts";

/** How `WslcCell.exec` runs a line. */
export interface WslcExecOptions extends Omit<WslcExecInput, "command"> {
  /** Ends its processes. */
  signal?: AbortSignal;
}

/** The wslc cell. Its methods work while its Weir is open, and reject with a `WeirError`. */
export interface WslcCell extends Cell<WslcTools, WslcEvents, WslcSettings> {
  /** Runs a shell line in the sandbox, through the `exec` point. A non-zero exit does not reject. */
  exec(command: string, options?: WslcExecOptions): Promise<ExecData>;
  /** The containers that Weir has made. */
  sandboxes(): Promise<SandboxData[]>;
  /** Removes one of them with its files, by its name or its sandbox's. */
  removeSandbox(name: string): Promise<void>;
  /** The path of the container CLI, or undefined when there is none. */
  binary(): string | undefined;
  /** What the CLI says of its version. */
  version(): Promise<string>;
}

/** The event of sluice that this cell listens to. */
interface StageEvents {
  "sluice:removed": { folder: string };
}

/** How long a start waits for the clean-up after a crash. The rest happens in the background. */
const RECOVERY_MS = 3000;

/**
 * Makes the wslc cell. No container is made until the first command.
 *
 * @example
 * ```ts
 * import { createWeir, wslc } from "@weir/cells";
 *
 * await using weir = await createWeir({ cells: [wslc({ image: "alpine:3.20", memory_mb: 512 })] });
 * console.log((await weir.command("/wslc")).text);
 * ```
 */
export function wslc(settings: Partial<WslcSettings> = {}): WslcCell {
  let started: Sandboxes | undefined;
  const sandboxes = () => {
    if (started) return started;
    throw new WeirError("usage", "The wslc cell is not running: pass it to createWeir first.");
  };
  return {
    name: "wslc",
    schema,
    settings,
    tools: toolsOf(sandboxes),
    commands: [commandOf(sandboxes)],
    help: { topic: "wslc", text: HELP },
    startsJobs: true,
    permissions,
    async start(context, checked: Settings) {
      const own = started = new Sandboxes(context, checked);
      context.bus.serve("wslc", (request) => runInContainer(own, request));
      const bus = context.bus as unknown as Bus<StageEvents>;
      bus.on("sluice:removed", ({ folder }) => own.removeFor(folder));
      await within(own.recover(), RECOVERY_MS);
    },
    async stop() {
      const own = started;
      started = undefined;
      await own?.close();
    },

    async exec(command, { signal = new AbortController().signal, ...options } = {}) {
      return (await exec(sandboxes(), { ...options, command }, signal)).data;
    },
    sandboxes: async () => (await mine(sandboxes())).data.containers,
    removeSandbox: async (name) => void await sandboxes().remove(name),
    binary: () => findBinary(sandboxes().context.runtime, sandboxes().settings.binary),
    version: async () => (await sandboxes().engine()).version,
  };
}
