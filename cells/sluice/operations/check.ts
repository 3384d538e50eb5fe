/** `check` judges a line as `run` would, and runs nothing. */
import { WeirError } from "../../../core/errors.ts";
import { resolveLinks } from "../../../core/links.ts";
import { below, fromShellPath, toShellPath } from "../../../core/platform.ts";
import type { Answer } from "../../../core/result.ts";
import { join } from "../../../core/std/path.ts";
import type { Finding } from "../gate/finding.ts";
import { NO_GIT_POINTERS } from "../git/run.ts";
import { judge, notContained } from "../guard.ts";
import { expectedIsolation, loadIsolation } from "../isolation/choose.ts";
import type { Isolation, Site, Staged } from "../isolation/isolation.ts";
import { traitsOf } from "../isolation/traits.ts";
import type { Project } from "../project.ts";
import { readRecord } from "../stage/record.ts";
import type { CheckOptions } from "../verbs.ts";
import { newRecord, siteOf } from "./site.ts";
import { folderIn, stagedAt } from "./run.ts";

export async function check(
  project: Project,
  command: string,
  options: CheckOptions,
): Promise<Answer<{ findings: Finding[] }>> {
  const stage = await stageFor(project, options.cwd);
  const { line, env, backend } = stage.isolation.place(stage.site, command, stage.cwd);
  const request = { line, backend, stage, env: { ...NO_GIT_POINTERS, ...options.env, ...env } };
  const { findings } = await judge(project, request);
  return {
    text: notContained(findings).join("\n") || "The gate finds nothing to hold.",
    data: { findings },
  };
}

/** The stage as it is, or as the first run would make it. */
async function stageFor(project: Project, cwd = ""): Promise<Staged> {
  const { context: { runtime }, store, settings: { workspace } } = project;
  const folder = store.current();
  if (folder) {
    const record = readRecord(runtime, folder);
    const site = siteOf(project, folder, record);
    return stagedAt(site, await loadIsolation(record.isolation), await startOf(project, site, cwd));
  }
  const { name: isolation } = await expectedIsolation(project);
  const site = siteOf(project, join(store.folder, "unmade"), newRecord(project, isolation));
  const asReal = { ...site, tree: workspace };
  const start = await startOf(project, asReal, cwd);
  return traitsOf(isolation).rewritesPaths
    ? stagedAt(site, withRealLinks(await loadIsolation(isolation)), start)
    : stagedAt(asReal, await loadIsolation(isolation), start);
}

/** A folder that `run` would refuse is judged by its spelling. */
async function startOf(project: Project, site: Site, cwd: string): Promise<string> {
  try {
    return await folderIn(project, site, cwd);
  } catch (error) {
    if (!(error instanceof WeirError)) throw error;
    return project.locate(cwd) ?? "";
  }
}

/** For a copy that has not been made: its links are read from the real folder. */
function withRealLinks(isolation: Isolation): Isolation {
  return {
    ...isolation,
    where(site, cwd) {
      const { context: { runtime }, tree, workspace } = site;
      const realPath = (path: string) => {
        const native = fromShellPath(runtime.os, path);
        const rest = below(runtime.os, tree, native);
        const staysIn = rest !== undefined && !rest.split("/").includes("..");
        const real = resolveLinks(runtime, staysIn ? join(workspace, rest) : native);
        const back = staysIn ? below(runtime.os, workspace, real) : undefined;
        return toShellPath(runtime.os, back === undefined ? real : join(tree, back));
      };
      return { ...isolation.where(site, cwd), realPath };
    },
  };
}
