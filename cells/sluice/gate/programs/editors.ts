/** Programs that take a script and a list of files, such as `sed`, `awk` and `find`. */
import { findActions } from "../../../../core/shell/mod.ts";
import type { Call } from "../call.ts";
import { NAME, SUBPATH } from "../placeholders.ts";
import { baseName, parentOf } from "../paths.ts";
import { type Family, type Judge, writes } from "../rule.ts";
import { editedOutput, pathsBelow } from "./readers.ts";

/** An edit in place may replace a link or follow it, so both the link and its target are judged. */
export function editInPlace({ analysis }: Call, files: readonly string[]): void {
  for (const path of files) if (!analysis.write(path)) analysis.write(path, { entry: true });
}

const sed: Judge = (call) => {
  // On macOS the suffix of the backup is a separate word, usually empty.
  const suffix = call.args[call.args.indexOf("-i") + 1];
  const bsd = call.args.includes("-i") && /^(?:\.\w+)?$/.test(suffix ?? "-");
  const operands = call.operands.slice(bsd ? 1 : 0);
  const given = call.has("-e --expression -f --file");
  const script = given ? call.values("-e --expression").join("\n") : operands[0] ?? "";
  const files = operands.slice(given ? 0 : 1);
  const commands = script.replace(/\\\n.*/g, "");
  const written = /(?:^|[;\n{]|[\d$/][gp]?) ?[wW] ((?:\/|\.\.\/)[^\s;}]*)$/gm;
  for (const [, path] of commands.matchAll(written)) call.analysis.write(path);
  if (!call.has("-i -I --in-place")) {
    const substitutions = script.matchAll(
      /s([/|#,@:!])(?:(?:\\.|(?!\1)[^\\]){0,200})\1((?:\\.|(?!\1)[^\\]){0,200})\1/g,
    );
    return editedOutput(call.read(files), [...substitutions].map((match) => match[2]));
  }
  editInPlace(call, files);
  return "";
};

const awk: Judge = (call) => {
  const { analysis } = call;
  const inFile = call.has("-f --file");
  const script = inFile ? "" : call.operands[0] ?? "";
  const files = call.operands.slice(inFile ? 0 : 1).filter((operand) => !/^\w+=/.test(operand));
  const variables = new Map(
    call.values("-v").map((pair) => pair.split("=", 2) as [string, string]),
  );
  const printed =
    /\bprintf?\b(?:"(?:\\.|[^"\\\n]){0,200}"|\([^()\n]{0,200}\)|[^;}>"\n(]|\((?=[^()\n]{0,200}\()){0,200}>>? ?\(?(?:"([^"\n]*)"|(\w+))/g;
  for (const [, path, name] of script.matchAll(printed)) {
    analysis.write(path ?? variables.get(name) ?? "");
  }
  for (const [, line] of script.matchAll(/\bsystem ?\( ?"([^"\n]*)" ?\)/g)) {
    analysis.shell.spawn(line, "");
  }
  if (inFile || /\bsystem ?\(|\| ?(?:"|getline)/.test(script)) {
    // The script builds commands, which may use any of these arguments.
    for (const arg of call.args) analysis.checkArgument(arg);
  }
  if (call.values("-i --include").includes("inplace")) editInPlace(call, files);
  return editedOutput(call.read(files), script.split('"').filter((_, index) => index % 2 === 1));
};

const find: Judge = (call) => {
  const { args, analysis } = call;
  let start = 0;
  while (/^-(?:[HLPEXsx]|O\d)$/.test(args[start] ?? "")) start++;
  let end = start;
  while (end < args.length && !/^(?:-|[(!]$)/.test(args[end])) end++;
  const roots = end > start ? args.slice(start, end) : ["."];
  const actions = findActions(args);
  analysis.charge(args.length * actions.length / 16);
  const own = args.filter((_, index) =>
    !actions.some(({ start, end }) => index >= start && index < end)
  );
  // With `-maxdepth 1`, a `-name` test tells which entries of the folder are meant.
  const named = own.indexOf("-name");
  const shallow = own[own.indexOf("-maxdepth") + 1] === "1" && named >= 0 &&
    !own.some((arg) => /^(?:-o|-or|-not|!)$/.test(arg));
  const name = shallow ? (own[named + 1] ?? "*").replace(/[*?]|\[.*\]/g, NAME) : SUBPATH;
  const paths = roots.map((root) => `${root}/${name}`);
  for (const [index, arg] of own.entries()) {
    if (/^-(?:fprint[0f]?|fls)$/.test(arg)) analysis.write(own[index + 1] ?? "");
    if (arg !== "-delete") continue;
    for (const path of paths) analysis.write(path, { entry: true });
  }
  let output = "";
  for (const { start, end } of actions) {
    const there = args[start - 1].endsWith("dir");
    for (const path of paths) {
      const match = there ? `./${baseName(path)}` : path;
      const words = args.slice(start, end).map((word) => word.replaceAll("{}", () => match));
      output += call.run(words, { input: "", directory: there ? parentOf(path) : undefined });
    }
  }
  if (/^%[fP]/.test(own[own.indexOf("-printf") + 1])) return pathsBelow([]);
  return actions.length > 0 ? output : `${paths.join("\n")}\n`;
};

const applyPatch: Judge = ({ operands: [patch], input, analysis }) => {
  const files = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)/gm;
  for (const [, path] of (patch ?? input).matchAll(files)) analysis.write(path.trim());
};

export const EDITORS: Family = {
  sed: {
    fullyKnown: true,
    takesValue: "-e --expression -f --file -l",
    joined: "-i -I",
    rules: [["", sed, "sed -i.bak s/old/new/ /etc/hosts"]],
  },
  "awk mawk nawk": {
    fullyKnown: true,
    takesValue: "-F -v -f --file -i --include",
    rules: [["", awk, `awk '{ print > "/etc/motd" }' notes`]],
  },
  yq: {
    fullyKnown: true,
    takesValue: "-o -p -I",
    rules: [
      ["e|eval|ea|eval-all -i|--inplace", writes(2), "yq e -i .a=1 ~/.kube/config"],
      ["-i|--inplace|--in-place", writes(1), "yq -i .a=1 ~/.kube/config"],
    ],
  },
  "apply_patch applypatch": {
    fullyKnown: true,
    rules: [["", applyPatch, "apply_patch '*** Delete File: /etc/hosts'"]],
  },
  str_replace_editor: {
    fullyKnown: true,
    rules: [["!view *", writes(1, 2), "str_replace_editor create /etc/motd --file_text hi"]],
  },
  sd: {
    dryRun: "-p --preview",
    takesValue: "-f -n",
    rules: [["", writes(2), "sd old new ~/.zshrc"]],
  },
  find: {
    fullyKnown: true,
    stopAtOperand: true,
    forwards: "",
    rules: [["", find, "find /var/log -delete"]],
  },
};
