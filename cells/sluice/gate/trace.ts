import { MAX_NESTING, type Syntax, tooDeep, Unreadable } from "../../../core/shell/mod.ts";
import type { Category, Where } from "./finding.ts";
import { isLoopback } from "./hosts.ts";
import { ANY, isUnknown, show } from "./marks.ts";
import { absolute, collapse, fixedPrefix, parentOf } from "./paths.ts";
import { isStream, MAX_PATH, Places } from "./places.ts";
import { type Reason, Report } from "./report.ts";
import { Scope } from "./scope.ts";

/** The steps that any line may take, besides one for each of its characters. */
const BASE_STEPS = 50_000;

const UNKNOWN_TARGET: Reason = {
  why: "writes to a path that cannot be worked out from the line",
  remedy: "Spell the path out, or set its variable in the same line.",
  writes: "anywhere",
  alwaysAsk: true,
};

/** How much of a path a write touches. */
export interface Reach {
  /** The directory entry itself: a link there is replaced or removed, not followed. */
  readonly entry?: boolean;
  /** Everything below it too. */
  readonly tree?: boolean;
  /** The path is a guess, so it is held only if it is known to be outside. */
  readonly ifKnown?: boolean;
}

/** Follows shell code. Each method returns what is known of the code's output. */
export interface Shell {
  /** Follows the script of a substitution, in a subshell. */
  substitute(script: Syntax.ParsedScript, substitution: { text: string; pos: number }): string;
  /** Follows `text` in the current shell. */
  evaluate(text: string, input: string): string;
  /** Follows `text` in a new shell, whose `$0`, `$1` and so on are `args`. */
  spawn(text: string, input: string, args?: readonly string[]): string;
  /** Follows `text` when the current shell ends. */
  defer(text: string): void;
}

/** All that is known while one line is followed, and the findings so far. */
export class Trace {
  readonly where: Where;
  readonly scope: Scope;
  readonly places: Places;
  readonly report: Report;
  readonly shell: Shell;
  /** The source text that findings are now about. */
  part = "";
  /** The commands now running, outermost first, that `allowCommands` is matched against. */
  commands: (readonly string[])[] = [];
  /** The program and verb now running. Undefined if they do not tell what it does, as in inline code. */
  action: string | undefined;
  /** The names of the programs met so far. */
  readonly programs = new Set<string>();
  /** Under `sudo`, a prefix must name `sudo` to allow anything. */
  privileged = false;
  /** The variables that the running function has made local. */
  locals: string[] = [];
  /** Where the line has configured a build to install. */
  installPrefix: string | undefined;
  depth = 0;
  readonly #files = new Map<string, string>();
  #steps: number;

  constructor(where: Where, length: number, makeShell: (trace: Trace) => Shell) {
    const spend = (steps: number) => this.spend(steps);
    this.where = where;
    this.#steps = BASE_STEPS + length;
    this.scope = new Scope(where, spend);
    this.places = new Places(where, spend);
    this.report = new Report(where);
    this.shell = makeShell(this);
  }

  /** Charges work to the line, so that no loop, function or `eval` can make it slow. */
  spend(steps: number): void {
    if ((this.#steps -= steps) < 0) throw new Unreadable("expands to too much work to follow");
  }

  /** Runs `action` one level deeper. */
  nested<T>(action: () => T): T {
    if (++this.depth > MAX_NESTING) throw tooDeep();
    const result = action();
    this.depth--;
    return result;
  }

  hold(category: Category, reason: Reason = {}): void {
    this.spend(2);
    this.report.add(category, reason, this);
  }

  /** Judges a signal to a process that the line did not start. */
  signal(): void {
    if (this.where.ownProcesses) return;
    this.hold("system", { why: "signals a process that this line did not start" });
  }

  /** Where `path` leads from the current folder. */
  locate(path: string, entry = false): string {
    const full = absolute(this.scope.cwd, path);
    this.spend(0.25 + full.length / 64);
    // Resolved, `/dev/stdout` would be whatever Weir's own output is.
    const plain = full.startsWith("/dev/") || full.startsWith("/proc/") ? collapse(full) : "";
    return isStream(plain) ? plain : this.places.resolve(full, entry);
  }

  /** Judges a write to `path`, and tells whether it is held. */
  write(path: string, reach: Reach = {}): boolean {
    if (path === "") return false;
    const socket = /^\/dev\/(?:tcp|udp)\/([^/]*)/.exec(path);
    if (socket) {
      const isRemote = !isLoopback(socket[1]);
      if (isRemote) {
        this.hold("network-write", { why: `sends to ${show(socket[1])}`, alwaysAsk: true });
      }
      return isRemote;
    }
    const target = this.locate(path, reach.entry);
    if (isStream(target) || (reach.ifKnown && isUnknown(target))) return false;
    if (this.guard(target, "writes to", reach.tree)) return true;
    if (this.places.isWritable(target)) return false;
    if (isUnknown(target)) this.hold("outside-write", UNKNOWN_TARGET);
    else {
      const why = `writes to ${show(target)}, outside the workspace`;
      const folder = fixedPrefix(reach.tree ? target : parentOf(target));
      this.hold("outside-write", { why, writes: [fixedPrefix(target)], target: `in ${folder}` });
    }
    return true;
  }

  /** Holds the line if the resolved `target` could be protected, and tells whether it did. */
  guard(target: string, verb: string, tree = false): boolean {
    if (!this.places.isProtected(target, tree)) return false;
    this.hold("outside-write", {
      why: `${verb} ${show(target)}, which reaches the real project and not its staged copy`,
      remedy: "Use a path relative to the workspace, so that the change is staged and reviewed.",
      writes: [fixedPrefix(target)],
      protected: true,
    });
    return true;
  }

  /** Guards every path that a program of unknown habits could find in `text`. */
  mention(text: string): void {
    if (!this.where.protect?.length || text.length > MAX_PATH) return;
    const withoutUrls = text.replace(/\b(?!file:)[a-z]{2,16}:\/\/\S*/g, "");
    const pieces = withoutUrls.replace(/^-[A-Za-z]+(?=[/.~])/, "").split(/[=:,@;\s"']+/);
    const whole = [text, text.slice(text.indexOf("=") + 1), text[0] === "-" ? text.slice(2) : ""];
    // A lone word of a sentence is no path.
    const paths = /\s/.test(text) ? pieces.filter((piece) => piece.includes("/")) : pieces;
    for (const path of new Set([...whole, ...paths])) {
      if (path && this.guard(this.locate(this.withHome(path)), "is given")) return;
    }
  }

  /** Guards an exported value, but for the search path that the environment already had. */
  mentionVariable(name: string, value: string): void {
    const inherited = name.endsWith("PATH") ? this.where.env?.[name] : undefined;
    this.mention(inherited ? value.replace(inherited, "") : value);
  }

  /** `path` with a leading `~`, for the programs that expand it themselves. */
  withHome(path: string): string {
    return path.replace(/^~(?=\/|$)/, () => this.scope.get("HOME") ?? ANY);
  }

  /** What the line has put in the file at `path`, if anything. */
  contentOf(path: string): string | undefined {
    if (this.#files.size === 0) return undefined;
    const content = this.#files.get(this.locate(path));
    this.spend((content?.length ?? 0) / 64);
    return content;
  }

  /** Remembers a file's content, in case the line goes on to run or read it. */
  store(path: string, content: string, append = false): void {
    const target = this.locate(path);
    if (append) content = (this.#files.get(target) ?? `${ANY}\n`) + content;
    if (!isStream(target) || target.startsWith("/dev/fd/")) this.#files.set(target, content);
  }
}
