import { parseLine, Unreadable } from "../../../core/shell/mod.ts";
import type { Category, Finding, Where } from "./finding.ts";
import { forDisplay, hasPlaceholder } from "./placeholders.ts";

/**
 * The default text of each category. A remedy says how to avoid the effect, not how to allow it.
 */
const WORDING: Record<Category, { why: string; remedy: string }> = {
  install: {
    why: "installs, removes or upgrades packages",
    remedy: "Use what is already installed, if that will do.",
  },
  publish: {
    why: "publishes work where others get it, which no discard takes back",
    remedy: "Have the changes reviewed and applied first.",
  },
  "network-write": {
    why: "changes something on another machine",
    remedy: "Use a read-only request or a dry run, if that will do.",
  },
  "outside-write": {
    why: "writes outside the workspace",
    remedy: "Write inside the workspace, or to a path from mktemp.",
  },
  privilege: {
    why: "runs with another user's rights",
    remedy: "Try it as yourself first.",
  },
  "remote-code": {
    why: "runs downloaded code that nobody has read",
    remedy: "Download it into the workspace and read it first.",
  },
  system: {
    why: "changes the state of this machine, which a copy does not hold",
    remedy: "Leave this to the person at the machine.",
  },
  unreadable: {
    why: "cannot be read",
    remedy: "Fix the syntax, or split the line into simpler ones.",
  },
};
const LEAVES_CONTAINER = new Set<Category>(["publish", "network-write", "unreadable"]);
const WRITES_ANYWHERE = new Set<Category>(["privilege", "remote-code", "system", "unreadable"]);
const ALWAYS_ASKS = new Set<Category>(["privilege", "remote-code", "unreadable"]);

/** The details of a finding. */
export interface Reason extends Partial<Pick<Finding, "remedy" | "writes" | "protected">> {
  /** The rest of a sentence that starts with the quoted command. */
  why?: string;
  /** Narrows the finding's `like` to one host or folder, as in `to example.org`. */
  target?: string;
  /** The finding gets no `like`, so that no earlier approval covers it. */
  alwaysAsk?: boolean;
}

/** What causes a finding. */
export interface Cause {
  /** The source text. */
  readonly part: string;
  /** The words of each running command, outermost first, for `allowCommands` to match. */
  readonly commands: readonly (readonly string[])[];
  /** The program and verb, if they are known. */
  readonly action: string | undefined;
}

/** Collects findings: one for each part of the line and category. */
export class Report {
  readonly #where: Where;
  readonly #found = new Map<string, { finding: Finding; paths: Set<string> }>();
  #prefixes?: string[][];

  constructor(where: Where) {
    this.#where = where;
  }

  add(category: Category, reason: Reason, cause: Cause): void {
    if (this.#where.container && !LEAVES_CONTAINER.has(category)) return;
    const part = forDisplay(cause.part);
    const allowed = !reason.protected && cause.commands.some((words) => this.#allows(words));
    const writes = reason.writes ?? (WRITES_ANYWHERE.has(category) ? "anywhere" : undefined);
    const key = `${category} ${allowed} ${reason.protected} ${part}`;
    const like = likeOf(category, reason, cause);
    let entry = this.#found.get(key);
    if (!entry) {
      const finding: Finding = {
        category,
        detail: `\`${part}\` ${reason.why ?? WORDING[category].why}.`,
        part,
        remedy: reason.remedy ?? WORDING[category].remedy,
      };
      if (allowed) finding.allowed = true;
      if (reason.protected) finding.protected = true;
      if (like) finding.like = like;
      this.#found.set(key, entry = { finding, paths: new Set() });
    }
    // One part can do several things, as in a loop. No single `like` then describes it.
    if (entry.finding.like !== like) delete entry.finding.like;
    if (writes === "anywhere") entry.finding.writes = writes;
    else for (const path of writes ?? []) entry.paths.add(path);
  }

  /** Holds the whole line. No allowed prefix covers this finding. */
  unreadable(line: string, why: string): void {
    this.add("unreadable", { why: forDisplay(why) }, {
      part: line,
      commands: [],
      action: undefined,
    });
  }

  /** Returns the findings, in the order that the line would cause them. */
  list(): Finding[] {
    return [...this.#found.values()].map(({ finding, paths }) =>
      finding.writes || paths.size === 0 ? finding : { ...finding, writes: [...paths] }
    );
  }

  #allows(words: readonly string[]): boolean {
    this.#prefixes ??= (this.#where.allowCommands ?? []).map(wordsOfPrefix);
    return this.#prefixes.some((prefix) =>
      prefix.length > 0 && prefix.every((word, index) => word === words[index])
    );
  }
}

function likeOf(category: Category, reason: Reason, { action }: Cause): string | undefined {
  if (!action || reason.alwaysAsk || reason.protected || ALWAYS_ASKS.has(category)) return;
  const like = reason.target ? `${action} ${reason.target}` : action;
  // Two different commands must never share a `like` because it was shortened or partly unknown.
  return !hasPlaceholder(like) && forDisplay(like) === like ? like : undefined;
}

/**
 * Splits an allowed prefix into words. Anything but one simple command has none, and allows
 * nothing.
 */
function wordsOfPrefix(prefix: string): string[] {
  try {
    const { commands } = parseLine(prefix);
    const command = commands.length === 1 ? commands[0].command : undefined;
    if (command?.type !== "Command" || !command.name) return [];
    return [command.name, ...command.args].map((word) =>
      word.type === "Word" ? word.value : word.text
    );
  } catch (error) {
    if (error instanceof Unreadable) return [];
    throw error;
  }
}
