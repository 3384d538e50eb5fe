/** How a command's effect would escape a copy of the project. */
export type Category =
  | "install"
  | "publish"
  | "network-write"
  | "outside-write"
  | "privilege"
  | "remote-code"
  | "system"
  | "unreadable";

/** Where a line would run. Paths are absolute and POSIX-style on every system. */
export interface Where {
  /** The folder in which anything may be written. */
  workspace: string;
  /** The folder in which the line starts. */
  cwd: string;
  /** What `~` stands for. */
  home: string;
  /** Outside paths that may be written without a hold. */
  allowPaths: readonly string[];
  /** The line's environment. A variable that is not here has an unknown value. */
  env?: Record<string, string | undefined>;
  /**
   * Command prefixes that the operator has allowed, matched word by word against each parsed
   * command. Their findings are still returned, marked `allowed`.
   */
  allowCommands?: readonly string[];
  /**
   * Resolves the symbolic links in a path, which may contain `..` and need not exist. When given, a
   * target is judged by where its links lead.
   */
  realPath?: (absolute: string) => string;
  /** Folders that no command may touch, even an allowed one: the real project behind a copy. */
  protect?: readonly string[];
  /** The line runs in a disposable container, so only what leaves the container is held. */
  container?: boolean;
  /** The line runs in a sandbox that sees only its own processes, so signals are not held. */
  ownProcesses?: boolean;
  /**
   * The system that runs the line. On `windows`, a backslash separates names too. On `windows` and
   * `darwin`, paths are compared without regard to case. The default is `linux`.
   */
  os?: "linux" | "darwin" | "windows";
}

/** One reason to hold a line. */
export interface Finding {
  /** The kind of effect. */
  category: Category;
  /** One sentence that says which part of the line is held, and why. */
  detail: string;
  /** That part's source text, shortened and free of control characters. */
  part: string;
  /** How the caller can avoid the effect. */
  remedy: string;
  /** The command matches `allowCommands`, so this finding does not hold the line. */
  allowed?: true;
  /** The outside paths that a sandbox must open for this to work. Absent if it needs none. */
  writes?: string[] | "anywhere";
  /** The command would touch a folder listed in `protect`. */
  protected?: true;
  /**
   * The program and verb, such as `git push`, and the host or folder where that matters. Approving
   * one finding may cover others with the same `category` and `like`. Absent if every such command
   * needs its own approval, as a forced push does.
   */
  like?: string;
}

/** What the gate learned about a line. */
export interface Inspection {
  /** The reasons to hold the line. */
  findings: Finding[];
  /**
   * The programs that the line names, wrappers included: in lower case, without folder or `.exe`.
   * Empty if the line is unreadable.
   */
  programs: string[];
}
