import type { CellContext } from "../../../core/cell.ts";
import { WeirError } from "../../../core/errors.ts";
import type { Project } from "../project.ts";
import type { IsolationName } from "../settings.ts";
import type { Isolation } from "./isolation.ts";
import { traitsOf } from "./traits.ts";

/** A stage has one isolation, so only that one is loaded. */
export async function loadIsolation(name: IsolationName): Promise<Isolation> {
  if (name === "bubblewrap") return (await import("./bubblewrap.ts")).bubblewrap;
  if (name === "wslc") return (await import("./container.ts")).container;
  return (await import("./copy.ts")).copy;
}

const AFRESH =
  "Apply what you want to keep and discard the stage, and the next run creates a new one.";

/** What is said when `auto` has fallen back to a copy on Linux, where a sandbox is expected. */
export function noSandboxWarning(problem: string): string {
  return `No sandbox: commands run in a plain copy, so a script can write anywhere that you can. The cause: ${problem}. "weir doctor" says how to get one.`;
}

/** Which isolation would be used. `fallback` says why `auto` could not have a sandbox. */
async function findIsolation(
  { context, settings, usable }: Project,
  stored?: IsolationName,
): Promise<{ name: IsolationName; fallback?: string }> {
  const { isolation: wanted, network, hide = [] } = settings;
  if (stored && wanted !== "auto" && wanted !== stored) {
    throw new WeirError(
      "refused",
      `Cannot run in ${wanted} isolation: the stage was taken with ${stored}. ${AFRESH}`,
    );
  }
  const name = stored ?? (wanted === "auto" ? "bubblewrap" : wanted);
  let problem;
  if (hide.length > 0 && !traitsOf(name).hides) problem = 'it cannot hide what "hide" names';
  else if (!usable.has(name)) {
    problem = await (await loadIsolation(name)).problem(context as CellContext, settings);
  }
  if (!problem) {
    usable.add(name);
    return { name };
  }
  // A copy can neither cut the network nor hide, so then bubblewrap's problem is the one to tell.
  if (!stored && wanted === "auto" && network && hide.length === 0) {
    return { name: "copy", fallback: context.runtime.os === "linux" ? problem : undefined };
  }
  const needs = !stored && wanted === "auto"
    ? `, which "${network ? "hide" : "network"}" needs`
    : "";
  const advice = stored ? ` The stage was taken with it. ${AFRESH}` : "";
  throw new WeirError("failed", `Cannot run in ${name} isolation${needs}: ${problem}.${advice}`);
}

/** The isolation that a new stage would get. Unlike `chooseIsolation`, it neither warns nor fails. */
export async function expectedIsolation(
  project: Project,
): Promise<{ name: IsolationName; fallback?: string }> {
  const { isolation, network, hide = [] } = project.settings;
  if (isolation !== "auto") return { name: isolation };
  return network && hide.length === 0 ? await findIsolation(project) : { name: "bubblewrap" };
}

/** The isolation of a new stage, or of one that has `stored` it. Only `auto` falls back, and it warns. */
export async function chooseIsolation(
  project: Project,
  stored?: IsolationName,
): Promise<IsolationName> {
  const { name, fallback } = await findIsolation(project, stored);
  if (fallback) project.notify(noSandboxWarning(fallback));
  return name;
}
