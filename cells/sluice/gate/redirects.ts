import type { Syntax } from "../../../core/shell/mod.ts";
import { expandFields, expandHereDoc, expandText } from "./expand.ts";
import { ANY, NAME } from "./placeholders.ts";
import type { Analysis } from "./analysis.ts";

/**
 * Judges `redirects`, and runs `action` on the redirected input. Returns the output that was not
 * redirected.
 */
export function redirected(
  redirects: readonly Syntax.Redirection[],
  input: string,
  analysis: Analysis,
  action: (input: string) => string,
): string {
  let file: { path: string; append: boolean } | undefined;
  let silenced = false;
  const outer = analysis.action;
  analysis.action = "redirection";
  for (const redirect of redirects) {
    if (redirect.type === "HereDoc") input = expandHereDoc(redirect, analysis);
    else if (redirect.type === "HereString") input = `${expandText(redirect.target!, analysis)}\n`;
    else if (redirect.target) {
      const { operator, descriptor } = redirect;
      const isOutput = operator[0] !== "<" &&
        (!descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 1));
      for (const path of expandFields(redirect.target, analysis)) {
        const duplicates = operator === "<&" ||
          (operator === ">&" && (/^(?:\d+-?|-)$/.test(path) || path === ANY || path === NAME));
        if (operator === "<") input = analysis.contentOf(path) ?? ANY;
        else if (duplicates) silenced ||= isOutput;
        else {
          analysis.write(path);
          // Resolve the path now, because the command may change the current folder.
          if (isOutput) file = { path: analysis.resolve(path), append: operator.endsWith(">>") };
        }
      }
    }
  }
  analysis.action = outer;
  const output = action(input);
  if (file) analysis.setContent(file.path, output, file.append);
  return file || silenced ? "" : output;
}
