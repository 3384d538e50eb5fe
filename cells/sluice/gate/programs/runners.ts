/** Programs that run the commands given to them: for each item, on each change, or side by side. */
import { runsShellLine } from "../../../../core/shell/mod.ts";
import { baseName, parentOf } from "../paths.ts";
import { linesOf, NAME, wordsOf } from "../placeholders.ts";
import type { Family, Judge } from "../rule.ts";
import { pathsBelow } from "./readers.ts";

/** Replaces the `{}`, `{.}` and `{/}` of `fd` or `parallel` with `item`, or else appends `item`. */
function withItem(words: readonly string[], item: string): string[] {
  const field = /\{(\d*(?:\.|\/|\/\/|\/\.)?)\}/g;
  const fill = (_: string, form: string) => {
    if (form.endsWith("//")) return parentOf(item);
    return form.includes("/") ? baseName(item) : item;
  };
  const result = words.map((word) => word.replace(field, fill));
  return result.some((word, index) => word !== words[index]) ? result : [...words, item];
}

const fd: Judge = (call) => {
  const action = call.args.findIndex((arg) => /^(?:-[xX]|--exec(?:-batch)?)$/.test(arg));
  const own = new Set(action < 0 ? call.args : call.args.slice(0, action));
  const paths = pathsBelow(call.operands.slice(1).filter((root) => own.has(root)));
  if (action < 0) return paths;
  const words = call.args.slice(action + 1).filter((word) => word !== ";");
  return wordsOf(paths).map((path) => call.run(withItem(words, path))).join("");
};

const parallel: Judge = (call) => {
  const token = call.value("-I -i --replace");
  const words: string[] = [];
  const items = call.values("-a --arg-file").flatMap((file) => linesOf(call.read([file])));
  let divider = "";
  for (const operand of call.operands) {
    if (/^::::?\+?$/.test(operand)) divider = operand;
    else if (divider === "") words.push(token ? operand.replaceAll(token, "{}") : operand);
    else if (divider.startsWith("::::")) items.push(...linesOf(call.read([operand])));
    else items.push(operand);
  }
  const keepsWords = call.has("-q --quote") || runsShellLine(words);
  return [...new Set(items.length > 0 ? items : linesOf(call.input))].map((item) => {
    const command = withItem(words, item);
    return keepsWords
      ? call.run(command, { input: "" })
      : call.analysis.shell.spawn(command.join(" "), "");
  }).join("");
};

/** Makes an effect that runs the value of each of `options` as a shell line. */
export const runsLinesOf = (options: string): Judge => (call) => {
  for (const line of call.values(options)) {
    call.analysis.shell.spawn(line.replace(/(?<!\$)\{\w+\}/g, NAME), "");
  }
};

const runsEachOperand: Judge = ({ operands, analysis }) => {
  for (const line of operands) analysis.shell.spawn(line.replace(/\{\w+\}/g, NAME), "");
};

const HYPERFINE_HOOKS = "-p --prepare -s --setup -c --cleanup -C --conclude";

const hyperfine: Judge = (call) => {
  runsLinesOf(HYPERFINE_HOOKS)(call);
  runsEachOperand(call);
};

export const RUNNERS: Family = {
  "fd fdfind": {
    fullyKnown: true,
    takesValue: "-e --extension -t --type -E --exclude -d --max-depth",
    forwards: "",
    rules: [["", fd, "fd . /var/log -x rm"]],
  },
  "parallel env_parallel": {
    takesValue: "-j --jobs -P -n -N -L -a --arg-file -d -I -C --colsep --halt --timeout --delay " +
      "--retries --tagstring --env --load --memfree -S --sshlogin",
    joined: "-i",
    directory: "--wd --workdir",
    outputs: "--joblog --results",
    stopAtOperand: true,
    rules: [
      ["-S|--sshlogin|--slf", "network-write", "parallel -S web1 uptime ::: 1"],
      ["", parallel, "parallel git push ::: origin mirror"],
    ],
  },
  hyperfine: {
    takesValue: `-w --warmup -r --runs -m -M -n -S ${HYPERFINE_HOOKS}`,
    outputs: "--export-json --export-csv --export-markdown",
    rules: [["!-L|-P", hyperfine, "hyperfine 'npm ci'"]],
  },
  "concurrently start-server-and-test": {
    takesValue: "-n --names -c -p -s --success",
    rules: [["", runsEachOperand, "concurrently 'npm test' 'git push'"]],
  },
  nodemon: {
    takesValue: "-x --exec",
    rules: [["", runsLinesOf("-x --exec"), "nodemon -x 'git push'"]],
  },
  "chokidar watchmedo": {
    takesValue: "-c --command",
    rules: [["", runsLinesOf("-c --command"), "chokidar src -c 'git push'"]],
  },
  // Their operands are task names, test names or plain text, in which `delete` is only a word.
  "just task mage invoke inv nox tox turbo moon earthly pytest jest vitest mocha ava rspec phpunit ctest behave help tldr apropos say yes fzf figlet logger notify-send":
    {},
};
