/** What the launcher must know of an agent host. Each file in `hosts/` fills this in for one. */
import type { Environment, Runtime } from "../../core/runtime/mod.ts";

/** A folder in the user's home where a host keeps its settings, login and history. */
export interface HostFolder {
  path: string;
  /** `real` leaves it real and writable, for a database at its top. `read-only` takes no new files. */
  access?: "real" | "read-only";
  /** Folders and files (the names with a dot) that hold conversations. They stay real and writable. */
  history?: readonly string[];
  /** Folders in which the agent's file tools may write, such as its memory. */
  notes?: readonly string[];
  /** Folders that start empty, and end with the run. */
  temporary?: readonly string[];
  /** Other entries that the host makes anew in each run, such as locks. */
  omit?: RegExp;
  /** Files that the host must be able to replace, such as its login. */
  copied?: readonly CopiedFile[];
}

export interface CopiedFile {
  name: string;
  /** The real file, if it is not in the real folder. */
  realPath?: string;
  /** The default keeps every key of a JSON object. */
  keep?: Keep;
}

/** Returns the text to save in the real file, now that the host has changed its copy, or undefined for none. */
export type Keep = (real: string, copy: string) => string | undefined;

// deno-lint-ignore no-explicit-any
export type Json = Record<string, any>;

/** The facts of one launch. */
export interface Launch {
  runtime: Runtime;
  /** The host's own arguments. */
  args: readonly string[];
  /** The user's home. */
  home: string;
  /** The real project, and its staged copy on disk. */
  workspace: string;
  tree: string;
  /** Where the host starts, as it sees it. */
  cwd: string;
  /** Whether the host runs inside Weir's sandbox. */
  confined: boolean;
  /** The host's PATH, which in that sandbox does not lead into the stage. */
  path: string;
  /** Follows a path's links as they lie in that sandbox. */
  realPath?(path: string): string;
}

/** The scripts through which a host reaches the launcher. */
export interface Shims {
  /** The folder that holds them, and `Setup.files`. */
  folder: string;
  /** Takes a hook's JSON on stdin, and prints the answer. It exits with 2 on any failure. */
  hook: string;
  /** The same, as a line for the shell that runs a host's hooks. */
  hookCommand: string;
  /** Has the launcher run a line. Absent if the host's own sandbox runs its lines. */
  line?: string;
  /** Runs its arguments out of the launcher's reach. */
  apart: string;
  /** The file of git, which in Weir's sandbox starts apart by itself. */
  git?: string;
}

/** How to start a host. */
export interface Setup {
  args: readonly string[];
  env?: Environment;
  /** Files to put in `Shims.folder`. One that starts with `#!` is executable. */
  files?: Record<string, string>;
  /** Files that the host must find in the first of its folders. */
  added?: Record<string, string>;
  /** Files that the host sees with another text in Weir's sandbox, by their path. */
  covers?: Record<string, string>;
  /** What the person should know at the start. */
  notices?: readonly string[];
  proof?: Proof;
}

/** A run of the host that shows whether it will call the hook. */
export interface Proof {
  args: readonly string[];
  /** Lines for its input, which stays open. */
  input: readonly string[];
  /** Reads a line of its output. Returns undefined until one gives the answer. */
  judge(line: string): boolean | undefined;
  /** Returns the host's final arguments and further notices, from what `judge` has read. */
  conclude?(): Pick<Setup, "args" | "notices">;
}

/** What a hook does with a shell line. */
export type Verdict =
  | { action: "run" }
  | { action: "ask"; reason: string }
  | { action: "refuse"; reason: string };

/** The launcher, as a host's hook sees it. */
export interface Session {
  readonly launch: Launch;
  readonly shims: Shims;
  /** Asks the gate. */
  judge(line: string, cwd: string): Promise<Verdict>;
  /**
   * Like `judge`, for a host that starts its shell only after a yes. If the verdict is to ask, the
   * line may pass the gate once, under its trimmed text as the key. When the shim then gets the
   * line, `wasDeclined` is called, and true cancels that pass.
   */
  askOnce(line: string, cwd: string, wasDeclined?: () => boolean): Promise<Verdict>;
  /** Returns why a file tool may not use these paths, if it may not. */
  checkPaths(use: "read" | "write", paths: readonly unknown[], cwd: string): string | undefined;
  /** Returns why the host may not read the project's settings again, if it may not. With `once`, only the first time. */
  checkReload(options?: { once?: boolean }): string | undefined;
  /** Lets the line with this key pass the gate once. */
  allow(key: string): void;
  /** Cancels every pass that `allow` or `askOnce` has given. */
  revoke(): void;
  /** Keeps a line for the shim, and returns the id that it asks for it by. */
  keep(line: string): string;
  /** Returns a kept line, once. */
  take(id: string): string;
  /** Records an edit as a step, if there was one. Returns the person's notes for the agent. */
  afterTool(edit?: readonly [tool: string, path: string]): Promise<string>;
}

/** A shell line that the shim was given. */
export interface ShellLine {
  /** The line as the model wrote it. */
  line: string;
  /** The key that `Session.allow` was given, if the person said yes. */
  key: string;
  /** Puts the host's own shell code around the line. `share` lets the line read a file of the host's. */
  wrap?(line: string, share: (path: string) => string): string;
  /** The shell that this code is written for. */
  shell?: string;
}

export interface AgentHost {
  /** Its name in a sentence. */
  title: string;
  /** Files and folders of a project that make the host run code. */
  projectSettings: readonly string[];
  /** The keys of those files that list plugins. */
  pluginKeys?: readonly string[];
  /** Those of `projectSettings` that it can read again during a run, and that then run within the launcher's reach. */
  reloads?: readonly string[];
  /** Makes every reload fail with `reason`, for a host whose hook cannot call `checkReload` first. */
  blockReload?(launch: Launch, onDisk: (path: string) => string, reason: string): void;
  /** Returns the part of such a file that can run code. The default is all of it. */
  codeIn?(text: string): string;
  /** What can still run the stage's code within the launcher's reach, for the notice at the start. */
  withinReach: string;
  /** Flags and commands that would switch Weir off, or take the work out of the stage. */
  refusedFlags: readonly string[];
  /** Flags and commands that mean that nobody is there to answer. */
  unattendedFlags: readonly string[];
  /** Variables that the host sets and commands must not get. */
  privateVariables?: readonly string[];
  folders(launch: Launch): HostFolder[];
  /** Returns the variables that move its first folder, for a host that has `Setup.added`. */
  moveFolder?(path: string): Environment;
  /** Names a setting that would switch Weir off, if there is one. */
  obstacle?(launch: Launch): string | undefined;
  /** Whether the host will run its lines in a sandbox of its own. */
  hasSandbox?(launch: Launch): boolean;
  setUp(launch: Launch, shims: Shims): Setup | Promise<Setup>;
  /** Answers one call of the hook. */
  hook(input: Json, session: Session): Promise<Json | undefined>;
  /** Reads the arguments of the `line` shim. */
  readLine(args: readonly string[], session: Session): ShellLine;
}
