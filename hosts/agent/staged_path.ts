/**
 * PATH may lead into the stage, as `.venv/bin` does, and a command could put a `git` or a `node`
 * there. So the host gets each such folder behind a mark, where it finds nothing. Its lines, and the
 * programs that run apart, get the folder back.
 */
import { resolveLinks } from "../../core/links.ts";
import { below } from "../../core/platform.ts";
import { findProgram } from "../../core/process/program.ts";
import type { Runtime } from "../../core/runtime/mod.ts";
import { dirname } from "../../core/std/path.ts";
import type { Launch } from "./agent_host.ts";

export const MARK = "/nonexistent/weir-";

export const unmark = (text: string): string => text.replaceAll(MARK, "");

/** Shell code that does the same to PATH. */
export const UNMARK_PATH =
  `while :; do case $PATH in *${MARK}*) PATH=\${PATH%%${MARK}*}\${PATH#*${MARK}};; *) break;; esac; done`;

export interface HostPath {
  /** The host's PATH. */
  path: string;
  /** The launcher's runtime with that PATH, to find the programs that run in the host's sandbox. */
  runtime: Runtime;
  /** The programs that the host needs, and that only the stage has. */
  staged: string[];
}

/** `program` is the host's file. */
export function hostPath(
  { runtime, workspace, confined }: Pick<Launch, "runtime" | "workspace" | "confined">,
  program: string,
): HostPath {
  const given = runtime.env("PATH") ?? "";
  if (!confined) return { path: given, runtime, staged: [] };
  const isStaged = (path: string) =>
    !path.startsWith("/") ||
    [path, resolveLinks(runtime, path)].some((spelling) =>
      [workspace, "/tmp"].some((root) => below(runtime.os, root, spelling) !== undefined)
    );
  const folders = given.split(":").map((folder) => isStaged(folder) ? MARK + folder : folder);
  const marked: Runtime = {
    ...runtime,
    env: (name) => name === "PATH" ? folders.join(":") : runtime.env(name),
  };
  const isScript = /\.[cm]?js$/.test(resolveLinks(runtime, program));
  const node = isScript && !findProgram(marked, "node") && findProgram(runtime, "node");
  if (node) folders.push(dirname(node));
  return {
    path: folders.join(":"),
    runtime: marked,
    staged: [program, node || "/"].filter(isStaged),
  };
}
