import { MAX_NESTING, type Syntax, tooDeep, Unreadable } from "../../../core/shell/mod.ts";
import type { Category, Where } from "./finding.ts";
import { isLoopback } from "./hosts.ts";
import { ANY, BOUNDARY, forDisplay, startsUnknown } from "./placeholders.ts";
import {
  absolute,
  fromWindows,
  knownPrefix,
  normalize,
  parentOf,
  withoutMountPrefix,
} from "./paths.ts";
import { FileModel, isStream, MAX_PATH } from "./file_model.ts";
import { type Reason, Report } from "./report.ts";
import { CWD, FOLDERS, Scope } from "./scope.ts";

/** The work that any line may take, in steps. A line gets one more step for each character. */
const BASE_STEPS = 50_000;

/** What separates the paths in an argument. */
const SEPARATORS = /[=:,@;\s"']+/;
/** The same, except for the colon of a drive, as in `C:\app`. */
const WINDOWS_SEPARATORS = /(?:[=,@;\s"']|(?<!\b[A-Za-z]):)+/;

const UNKNOWN_TARGET: Reason = {
  why: "writes to a path that cannot be worked out from the line",
  remedy: "Spell the path out, or set its variable in the same line.",
  writes: "anywhere",
  alwaysAsk: true,
};

/** Describes a write to a path. */
export interface WriteOptions {
  /** It changes the directory entry: a link there is replaced or removed, not followed. */
  readonly entry?: boolean;
  /** It also changes everything below the path. */
  readonly tree?: boolean;
  /** The path is a guess, so it is held only if it is known to be outside. */
  readonly ifKnown?: boolean;
}

/** Walks shell code without running it. Each method returns the code's predicted output. */
export interface Shell {
  /** Walks the script of a substitution, in a subshell. */
  substitute(script: Syntax.ParsedScript, substitution: { text: string; pos: number }): string;
  /** Walks `text` in the current shell. */
  evaluate(text: string, input: string): string;
  /** Walks `text` in a new shell, whose `$0`, `$1` and so on are `args`. */
  spawn(text: string, input: string, args?: readonly string[]): string;
  /** Walks `text` when the current shell ends. */
  defer(text: string): void;
}

/** The state of the analysis of one line, and its findings so far. */
export class Analysis {
  readonly where: Where;
  readonly scope: Scope;
  readonly files: FileModel;
  readonly report: Report;
  readonly shell: Shell;
  /** The source text of the current command, which a new finding quotes. */
  part = "";
  /** The current command and its wrappers, outermost first, for `allowCommands` to match. */
  commands: (readonly string[])[] = [];
  /**
   * The current program and verb. Undefined if they say nothing about the effect, as for inline
   * code.
   */
  action: string | undefined;
  /** The names of the programs seen so far. */
  readonly programs = new Set<string>();
  /** Set under `sudo`, where only a prefix that starts with `sudo` allows a command. */
  privileged = false;
  /** The variables that the running function has made local. */
  locals: string[] = [];
  /** The install prefix that the line has configured, as with `./configure --prefix`. */
  installPrefix: string | undefined;
  /**
   * Whether paths are read as Windows reads them: on Windows, and in PowerShell or cmd anywhere.
   */
  windowsPaths: boolean;
  depth = 0;
  readonly #contents = new Map<string, string>();
  #steps: number;

  constructor(where: Where, length: number, makeShell: (analysis: Analysis) => Shell) {
    const charge = (steps: number) => this.charge(steps);
    this.where = where;
    this.windowsPaths = where.os === "windows";
    this.#steps = BASE_STEPS + length;
    this.scope = new Scope(where, charge);
    this.files = new FileModel(where, charge);
    this.report = new Report(where);
    this.shell = makeShell(this);
  }

  /**
   * Counts work against the line's limit, so that no loop, function or `eval` can make the gate
   * slow.
   */
  charge(steps: number): void {
    if ((this.#steps -= steps) < 0) throw new Unreadable("expands to too much work to follow");
  }

  /** Runs `action` one level deeper. */
  nested<T>(action: () => T): T {
    if (++this.depth > MAX_NESTING) throw tooDeep();
    const result = action();
    this.depth--;
    return result;
  }

  /** Runs `action` with the command `words` as the current one. Returns its output. */
  inCommand(words: readonly string[], action: () => string): string {
    const outer = [this.commands, this.privileged, this.action] as const;
    if (!this.privileged) this.commands = [...this.commands, words];
    const output = this.nested(action);
    [this.commands, this.privileged, this.action] = outer;
    return output;
  }

  hold(category: Category, reason: Reason = {}): void {
    this.charge(2);
    this.report.add(category, reason, this);
  }

  /** Judges a signal to a process that the line did not start. */
  signal(): void {
    if (this.where.ownProcesses) return;
    this.hold("system", { why: "signals a process that this line did not start" });
  }

  /** Returns `path` in POSIX style, whatever style the current shell or system reads. */
  posix(path: string): string {
    if (!this.windowsPaths || path.length > MAX_PATH) return path;
    const converted = fromWindows(this.scope.cwd, path);
    return this.where.os === "windows" ? withoutMountPrefix(converted) : converted;
  }

  /** Whether `text` has a separator of names, and so is more than a plain name. */
  hasFolder(text: string): boolean {
    return text.includes("/") || (this.windowsPaths && text.includes("\\"));
  }

  /** Returns `path` as seen from the current folder, without following links. */
  absolute(path: string): string {
    return absolute(this.scope.cwd, this.posix(path));
  }

  /** Changes the current folder. With `physical`, links in `path` are followed. */
  changeFolder(path: string, physical = false): void {
    const folder = physical ? this.resolve(path) : normalize(this.absolute(path));
    this.scope.set("OLDPWD", [this.scope.cwd]);
    this.scope.set(CWD, [folder]);
    if (this.where.protect?.length) this.checkProtected(this.resolve("."), "moves to");
  }

  /** Changes the current folder, and remembers the old one for {@link popFolder}. */
  pushFolder(path: string): void {
    const stack = this.scope.get(FOLDERS);
    this.charge((stack?.length ?? 0) / 64);
    this.scope.set(FOLDERS, [stack ? stack + BOUNDARY + this.scope.cwd : this.scope.cwd]);
    this.changeFolder(path);
  }

  /** Removes the folder that was pushed last from the stack, and returns it. */
  popFolder(): string | undefined {
    const stack = this.scope.get(FOLDERS)?.split(BOUNDARY) ?? [];
    const folder = stack.pop();
    this.charge(stack.length / 8);
    this.scope.set(FOLDERS, stack.length > 0 ? [stack.join(BOUNDARY)] : []);
    return folder;
  }

  /** Resolves `path` from the current folder, following links. */
  resolve(path: string, entry = false): string {
    const full = this.absolute(path);
    this.charge(0.25 + full.length / 64);
    // Do not resolve `/dev/stdout`: it would lead to Weir's own output.
    const plain = full.startsWith("/dev/") || full.startsWith("/proc/") ? normalize(full) : "";
    return isStream(plain) ? plain : this.files.resolve(full, entry);
  }

  /** Judges a write to `path`. Returns whether it is held. */
  write(path: string, options: WriteOptions = {}): boolean {
    if (path === "") return false;
    const socket = /^\/dev\/(?:tcp|udp)\/([^/]*)/.exec(path);
    if (socket) {
      const isRemote = !isLoopback(socket[1]);
      if (isRemote) {
        this.hold("network-write", { why: `sends to ${forDisplay(socket[1])}`, alwaysAsk: true });
      }
      return isRemote;
    }
    const target = this.resolve(path, options.entry);
    if (isStream(target) || (options.ifKnown && startsUnknown(target))) return false;
    if (this.checkProtected(target, "writes to", options.tree)) return true;
    if (this.files.isWritable(target)) return false;
    if (startsUnknown(target)) this.hold("outside-write", UNKNOWN_TARGET);
    else {
      const why = `writes to ${forDisplay(target)}, outside the workspace`;
      const folder = knownPrefix(options.tree ? target : parentOf(target));
      this.hold("outside-write", { why, writes: [knownPrefix(target)], target: `in ${folder}` });
    }
    return true;
  }

  /** Holds the line if the resolved `target` could be protected. Returns whether it is held. */
  checkProtected(target: string, verb: string, tree = false): boolean {
    if (!this.files.isProtected(target, tree)) return false;
    this.hold("outside-write", {
      why: `${verb} ${forDisplay(target)}, which reaches the real project and not its staged copy`,
      remedy: "Use a path relative to the workspace, so that the change is staged and reviewed.",
      writes: [knownPrefix(target)],
      protected: true,
    });
    return true;
  }

  /** Holds the line if `text`, which an unknown program is given, contains a protected path. */
  checkArgument(text: string): void {
    if (!this.where.protect?.length || text.length > MAX_PATH) return;
    const withoutUrls = text.replace(/\b(?!file:)[a-z]{2,16}:\/\/\S*/g, "");
    const pieces = withoutUrls.replace(/^-[A-Za-z]+(?=[/.~])/, "").split(
      this.windowsPaths ? WINDOWS_SEPARATORS : SEPARATORS,
    );
    const whole = [text, text.slice(text.indexOf("=") + 1), text[0] === "-" ? text.slice(2) : ""];
    // In a sentence, only a word with a slash counts as a path.
    const paths = /\s/.test(text) ? pieces.filter((piece) => this.hasFolder(piece)) : pieces;
    for (const path of new Set([...whole, ...paths])) {
      if (path && this.checkProtected(this.resolve(this.expandHome(path)), "is given")) return;
    }
  }

  /**
   * Checks an exported value for protected paths. The inherited part of a search path is skipped.
   */
  checkVariable(name: string, value: string): void {
    const inherited = name.endsWith("PATH") ? this.where.env?.[name] : undefined;
    this.checkArgument(inherited ? value.replace(inherited, "") : value);
  }

  /** Expands a leading `~` in `path`, as some programs do themselves. */
  expandHome(path: string): string {
    return path.replace(/^~(?=[\\/]|$)/, () => this.scope.get("HOME") ?? ANY);
  }

  /** Returns what the line has written to the file at `path`, if anything. */
  contentOf(path: string): string | undefined {
    if (this.#contents.size === 0) return undefined;
    const content = this.#contents.get(this.resolve(path));
    this.charge((content?.length ?? 0) / 64);
    return content;
  }

  /** Records a file's content, because the line may later run or read it. */
  setContent(path: string, content: string, append = false): void {
    const target = this.resolve(path);
    if (append) content = (this.#contents.get(target) ?? `${ANY}\n`) + content;
    if (!isStream(target) || target.startsWith("/dev/fd/")) this.#contents.set(target, content);
  }
}
