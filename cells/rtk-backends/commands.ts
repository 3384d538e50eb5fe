/** The commands of a line, and whether each one's output goes straight to the reader. */
import { forEachChild, parseLine, type Syntax } from "../../core/shell/mod.ts";

/** One simple command, as it is written. */
export interface WrittenCommand {
  /** The program and its arguments, without assignments and redirections. */
  words: Syntax.CommandArgument[];
  /** Whether its output goes to the reader, and not to a file, a pipe, a variable or a job. */
  isShown: boolean;
  /** Whether it is given input, by a pipe or a redirection. */
  hasInput: boolean;
}

/** The nodes that leave the output of their commands alone. Any other, such as `$(…)`, takes it. */
const TRANSPARENT = new Set<Syntax.SyntaxNode["type"]>([
  "Script",
  "Statement",
  "AndOr",
  "Pipeline",
  "CompoundList",
  "Subshell",
  "BraceGroup",
  "If",
  "Elif",
  "For",
  "While",
  "Case",
  "CaseItem",
  "Redirected",
]);

/** Lists the commands of a line in the order written. Throws `Unreadable` if it does not parse. */
export function readCommands(line: string): WrittenCommand[] {
  const commands: WrittenCommand[] = [];
  // After `exec >file`, or with a function named like a program, no command is what it seems.
  let isPlain = true;

  function visit(node: Syntax.SyntaxNode, isShown: boolean, hasInput: boolean): void {
    const redirects = "redirects" in node ? node.redirects : [];
    isShown &&= redirects.every((redirect) => isInput(redirect) || keepsOutput(redirect));
    hasInput ||= redirects.some(isInput);
    if (node.type === "Statement" && node.background) isShown = false;
    if (node.type === "Function") isPlain = false;
    if (node.type === "Command" && node.name) {
      commands.push({ words: [node.name, ...node.args], isShown, hasInput });
      if (node.name.value === "exec" && redirects.length > 0) isPlain = false;
    }
    const stages: readonly Syntax.SyntaxNode[] = node.type === "Pipeline" ? node.commands : [];
    forEachChild(node, (child) => {
      const stage = stages.indexOf(child);
      const isPiped = stage >= 0 && stage < stages.length - 1;
      visit(child, isShown && TRANSPARENT.has(node.type) && !isPiped, hasInput || stage > 0);
    });
  }

  visit(parseLine(line), true, false);
  return isPlain ? commands : commands.map((command) => ({ ...command, isShown: false }));
}

function isInput({ operator }: Syntax.Redirection): boolean {
  return operator.startsWith("<") && operator !== "<>";
}

/** True for `2>&1`, `>&2` and `2>/dev/null`. */
function keepsOutput(redirect: Syntax.Redirection): boolean {
  if (redirect.type !== "Redirect") return false;
  const { operator, descriptor, target } = redirect;
  if (operator === ">&") return target?.value === "1" || target?.value === "2";
  const isStderr = descriptor?.type === "FileDescriptor" && descriptor.value === 2;
  return isStderr && target?.value === "/dev/null";
}
