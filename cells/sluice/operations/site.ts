/** Describes a stage to its isolation, even one that is yet to be copied. */
import type { CellContext } from "../../../core/cell.ts";
import { resolveLinks } from "../../../core/links.ts";
import { below } from "../../../core/platform.ts";
import { join } from "../../../core/std/path.ts";
import { findOuter } from "../git/outer.ts";
import type { Site } from "../isolation/isolation.ts";
import { traitsOf } from "../isolation/traits.ts";
import { Overlaid } from "../overlaid/folders.ts";
import type { Project } from "../project.ts";
import type { IsolationName } from "../settings.ts";
import { FORMAT, type StageRecord, treeOf } from "../stage/record.ts";
import { temporaryFolderOf } from "../stage/store.ts";

/** The record that a new stage starts with. */
export function newRecord({ context, settings }: Project, isolation: IsolationName): StageRecord {
  const { workspace, stage: name } = settings;
  const outer = findOuter(context.runtime, workspace);
  return { format: FORMAT, workspace, name, isolation, outer, repositories: [] };
}

export function siteOf(project: Project, folder: string, record: StageRecord): Site {
  const { context, settings, aliases } = project;
  const { runtime } = context;
  const { workspace, outer, repositories } = record;
  const origins = new Set([
    ...outer ? [outer.root] : [],
    ...repositories.flatMap(({ origins }) => origins),
  ]);
  const isOutside = (path: string) => below(runtime.os, workspace, path) === undefined;
  return {
    context: context as CellContext,
    settings,
    workspace,
    aliases,
    tree: treeOf(folder, record),
    weirHome: resolveLinks(runtime, context.home),
    tmp: traitsOf(record.isolation).rewritesPaths ? temporaryFolderOf(folder) : join(folder, "tmp"),
    cache: join(folder, "cache"),
    scratch: join(folder, "output"),
    repositories: [...origins].filter((path) => isOutside(path) && runtime.lstat(path)),
    allowPaths: project.allowPaths(),
    overlaid: new Overlaid(runtime, folder, record),
  };
}
