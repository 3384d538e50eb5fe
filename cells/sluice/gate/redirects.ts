import type { Syntax } from "../../../core/shell/mod.ts";
import { expandFields, expandHereDoc, expandText } from "./expand.ts";
import { ANY, NAME } from "./marks.ts";
import type { Trace } from "./trace.ts";

/** Judges `redirects`, runs `action` on the input that they give it, and returns what they let out. */
export function redirected(
  redirects: readonly Syntax.Redirection[],
  input: string,
  trace: Trace,
  action: (input: string) => string,
): string {
  let file: { path: string; append: boolean } | undefined;
  let silenced = false;
  const outer = trace.action;
  trace.action = "redirection";
  for (const redirect of redirects) {
    if (redirect.type === "HereDoc") input = expandHereDoc(redirect, trace);
    else if (redirect.type === "HereString") input = `${expandText(redirect.target!, trace)}\n`;
    else if (redirect.target) {
      const { operator, descriptor } = redirect;
      const isOutput = operator[0] !== "<" &&
        (!descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 1));
      for (const path of expandFields(redirect.target, trace)) {
        const duplicates = operator === "<&" ||
          (operator === ">&" && (/^(?:\d+-?|-)$/.test(path) || path === ANY || path === NAME));
        if (operator === "<") input = trace.contentOf(path) ?? ANY;
        else if (duplicates) silenced ||= isOutput;
        else {
          trace.write(path);
          // Located now, because the command may change the folder.
          if (isOutput) file = { path: trace.locate(path), append: operator.endsWith(">>") };
        }
      }
    }
  }
  trace.action = outer;
  const output = action(input);
  if (file) trace.store(file.path, output, file.append);
  return file || silenced ? "" : output;
}
