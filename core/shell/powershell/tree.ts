/** One part of a PowerShell script. */
export type PowerShellNode =
  /** A string, a number or a bare word, without its quotes and escapes. */
  | { readonly type: "Text"; readonly value: string }
  /**
   * `$name`, or `@name` for a splat. The name is in lower case and may have a drive: `env:path`.
   */
  | { readonly type: "Variable"; readonly name: string; readonly splat?: boolean }
  /** A string or word that has variables in it. */
  | { readonly type: "Template"; readonly parts: readonly PowerShellNode[] }
  /** `a, b`. */
  | { readonly type: "List"; readonly items: readonly PowerShellNode[] }
  /** `(…)`, `$(…)` or `@(…)`. */
  | { readonly type: "Group"; readonly body: readonly PowerShellNode[] }
  /** `{…}`. */
  | { readonly type: "Block"; readonly body: readonly PowerShellNode[] }
  /** `@{ key = value }`. */
  | { readonly type: "Table"; readonly entries: readonly [PowerShellNode, PowerShellNode][] }
  /** `[IO.File]`. The name is in lower case, without `system.`. */
  | { readonly type: "Type"; readonly name: string }
  /** `target.name` or `target::name`, with `args` if it is a call. An index has the name `[]`. */
  | {
    readonly type: "Member";
    readonly target: PowerShellNode;
    readonly name: string;
    readonly args?: readonly PowerShellNode[];
  }
  /** Operands with an operator between each two. Precedence is not worked out. */
  | {
    readonly type: "Operation";
    readonly operands: readonly PowerShellNode[];
    readonly operators: readonly string[];
  }
  | {
    readonly type: "Assignment";
    readonly target: PowerShellNode;
    readonly operator: string;
    readonly value: PowerShellNode;
  }
  /** `-Name` or `-Name:value`, with the name as written. */
  | { readonly type: "Parameter"; readonly name: string; readonly value?: PowerShellNode }
  | {
    readonly type: "Command";
    readonly name: PowerShellNode;
    readonly args: readonly PowerShellNode[];
  }
  | { readonly type: "Pipeline"; readonly elements: readonly PowerShellElement[] }
  | {
    readonly type: "Foreach";
    readonly variable: string;
    readonly items: PowerShellNode;
    readonly body: PowerShellNode;
  }
  /** `parameters` are those in brackets after the name, or in the body's `param(…)`. */
  | {
    readonly type: "Function";
    readonly name: string;
    readonly parameters: readonly string[];
    /** The parameter list, which assigns their default values. */
    readonly defaults: readonly PowerShellNode[];
    readonly body: readonly PowerShellNode[];
  }
  /** One clause of an `if`, `while`, `try` or `switch`: parts that may or may not run. */
  | {
    readonly type: "Clause";
    readonly keyword: string;
    readonly parts: readonly PowerShellNode[];
  };

/** A command or an expression in a pipeline. */
export interface PowerShellElement {
  readonly node: PowerShellNode;
  /** Its source text. */
  readonly text: string;
  /** The files that its output is redirected to. */
  readonly redirects: readonly { readonly path: PowerShellNode; readonly append: boolean }[];
}
