import type { Cell } from "../../core/cell.ts";
import { WeirError } from "../../core/errors.ts";
import { homeVariable } from "../../core/platform.ts";
import { programOf } from "../../core/process/program.ts";
import type { Answer } from "../../core/result.ts";
import { quoted, suggest } from "../../core/text.ts";
import { backendOf, BACKENDS, isOptedIn } from "./backends.ts";
import { HELP } from "./help.ts";
import { Rewriter } from "./rewriter.ts";
import { Rtk } from "./rtk.ts";
import { type RtkBackendsSettings, schema } from "./settings.ts";
import { renderRtkStatus, type RtkBackendsEvents, type RtkStatus } from "./status.ts";
import { Wrappers } from "./wrappers.ts";

/**
 * The cell behind `/rtk-backends`. It covers the `exec` point and the embedding program's own shell
 * tools, and starts rtk only when the first line comes.
 *
 * @example
 * ```ts
 * import { createWeir, rtkBackends } from "@weir/cells";
 *
 * await using weir = await createWeir({ cells: [rtkBackends({ backends: ["local", "docker"] })] });
 * console.log((await weir.command("/rtk-backends")).text);
 * ```
 */
export function rtkBackends(
  settings: RtkBackendsSettings = {},
): Cell<never, RtkBackendsEvents, Required<RtkBackendsSettings>> {
  let parts: { rtk: Rtk; rewriter: Rewriter; wrappers: Wrappers; binary: string; chosen: string[] };

  async function run(verb: string): Promise<Answer> {
    const { rtk, rewriter, wrappers, binary, chosen } = parts;
    if (!["", "status", "check", "reset"].includes(verb)) return describeBackend(verb, chosen);
    if (verb === "reset") rewriter.reset();
    if (verb === "check") wrappers.forget();
    const data: RtkStatus = {
      binary,
      ...await (verb === "check" ? rtk.probe() : rtk.health()),
      backends: chosen,
      counts: { ...rewriter.counts },
      declined: { ...rewriter.declined },
      last_failure: rewriter.lastFailure,
    };
    return { text: renderRtkStatus(data), data };
  }

  return {
    name: "rtk-backends",
    schema,
    settings,
    tools: [],
    commands: [{
      name: "rtk-backends",
      summary: "[check|reset|BACKEND]: whether rtk works, and what it has rewritten",
      run,
    }],
    help: { topic: "rtk-backends", text: HELP },
    permissions: ({ binary }, { runtime }) => ({
      run: [programOf(runtime, binary)],
      env: binary.startsWith("~") ? [homeVariable(runtime.os)] : [],
    }),
    start(context, checked) {
      const chosen = [checked.backends].flat();
      const rtk = new Rtk(context.runtime, checked);
      const rewriter = new Rewriter(rtk, context.runtime.os, checked);
      const wrappers = new Wrappers(context, rewriter, checked);
      parts = { rtk, rewriter, wrappers, binary: checked.binary, chosen };
    },
    stop: () => parts.rtk.close(),
  };
}

function describeBackend(name: string, chosen: readonly string[]): Answer {
  const backend = name === "local" || name === "all" ? name : backendOf(name);
  if (!backend) {
    const known = ["check", "reset", ...BACKENDS];
    const advice = suggest(name, known) || ` Use one of: ${known.join(", ")}.`;
    throw new WeirError("usage", `There is no verb or backend ${quoted(name)}.${advice}`);
  }
  const optedIn = isOptedIn(backend, chosen);
  const text = optedIn
    ? `${backend} is opted in.`
    : `${backend} is not opted in, so its lines run as written. Add it to "backends" to change that.`;
  return { text, data: { backend, opted_in: optedIn } };
}
