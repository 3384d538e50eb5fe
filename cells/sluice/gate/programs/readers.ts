/** Programs that read and print, with predictions of their output. */
import type { Call } from "../call.ts";
import {
  ANY,
  DOWNLOADED,
  hasPlaceholder,
  linesOf,
  NAME,
  OWN_PID,
  startsUnknown,
  staysBelow,
  SUBPATH,
  TEMP,
} from "../placeholders.ts";
import { absolute, baseName, normalize, parentOf } from "../paths.ts";
import { type Family, type Program, writes } from "../rule.ts";
import type { Analysis } from "../analysis.ts";

/** Returns output with each of `items` on its own line. */
export const lines = (items: readonly string[]): string =>
  items.map((item) => `${item}\n`).join("");

const ESCAPES: Record<string, string> = { n: "\n", 0: "\n", t: "\t", "\\": "\\" };
const unescape = (text: string) => text.replace(/\\([nt0\\])/g, (_, letter) => ESCAPES[letter]);

/** Returns what `printf` prints. */
export function format([template = "", ...values]: readonly string[], analysis: Analysis): string {
  let output = "", next = 0;
  do {
    const first = next;
    analysis.charge(template.length / 64);
    output += unescape(template).replace(/%[-+ #\d.*]{0,16}([a-zA-Z%])/g, (whole, letter) => {
      if (letter === "%") return "%";
      const value = values[next++] ?? "";
      return "sbq".includes(letter) || whole === "%d" ? value : NAME;
    });
    if (next === first) break;
  } while (next < values.length);
  return output;
}

/**
 * Predicts the output of a program that edits each line. A path is assumed to stay in its folder,
 * unless a text in `inserted` looks like the start of another path.
 */
export function editedOutput(text: string, inserted: readonly string[] = []): string {
  if (text.includes(DOWNLOADED)) return lines([DOWNLOADED]);
  if (inserted.some((each) => /^(?:\\?\/\w|\.\.|~)/.test(each) || startsUnknown(each))) {
    return lines([ANY]);
  }
  const paths = linesOf(text).map((line) => {
    if (staysBelow(line)) return SUBPATH;
    return /^[/.]\S*$/.test(line) ? `${parentOf(line)}/${SUBPATH}` : ANY;
  });
  return lines([...new Set(paths)]);
}

/** Predicts the paths that a search of `roots` lists. */
export const pathsBelow = (roots: readonly string[]): string =>
  lines(roots.length === 0 ? [SUBPATH] : roots.map((root) => `${root}/${SUBPATH}`));

function searchOutput(call: Call): string {
  const files = call.operands.slice(call.has("-e --regexp -f --file --files") ? 0 : 1);
  if (call.has("-c --count")) return lines([NAME]);
  if (call.has("-q --quiet")) return "";
  const lists = call.has("-l -L --files --files-with-matches --files-without-match");
  const recurses = call.has("-r -R --recursive") || (!/grep$/.test(call.name) && !call.input);
  if (lists || (recurses && !call.has("-h -o --no-filename"))) return pathsBelow(files);
  const text = call.read(files);
  const only = call.has("-o --only-matching");
  // A match that starts with a letter or a digit cannot be an absolute path.
  const pattern = (call.value("-e --regexp") ?? call.operands[0] ?? "").split("\\K").at(-1)!;
  const startsPlainly = /^\^?(?:\w|\\[wd]|\[[\w-]+\])[^|]*$/.test(pattern) &&
    (only || pattern[0] === "^");
  const isUnknownHere = startsUnknown(text) && !text.includes(DOWNLOADED);
  if (startsPlainly && isUnknownHere && !call.has("-v --invert-match")) return lines([SUBPATH]);
  return only ? editedOutput(text) : text;
}

function mktemp(call: Call): string {
  const { analysis, operands: [template] } = call;
  const temporary = analysis.scope.exported("TMPDIR") || "/tmp";
  const inTemporary = !template || call.has("-t --tmpdir");
  const folder = call.value("-p --tmpdir") ?? (inTemporary ? temporary : undefined);
  const name = template?.replace(/X{3,}|$/, NAME) ?? `tmp.${NAME}`;
  const path = (folder === undefined ? name : `${folder}/${name}`) + (call.value("--suffix") ?? "");
  const parent = normalize(absolute(analysis.scope.cwd, parentOf(path)));
  const usual = ["/tmp", "/var/tmp", normalize(analysis.where.env?.TMPDIR || "/tmp")];
  const isInUnknownFolder = startsUnknown(parent) && call.args.length === 1 &&
    /^.\/[^/]*$/.test(path);
  if (usual.includes(parent) || isInUnknownFolder) {
    return lines([
      `${startsUnknown(parent) ? "/tmp" : parent}/${baseName(path).replace(NAME, TEMP)}`,
    ]);
  }
  if (!call.has("-u --dry-run")) analysis.write(path);
  return lines([path]);
}

const reads = (prints: Program["prints"], takesValue?: string): Program => ({
  fullyKnown: true,
  takesValue,
  prints,
});
const printsInput = (takesValue?: string) => reads((call) => call.read(call.operands), takesValue);
const located = (call: Call) => lines(call.operands.map((path) => call.analysis.resolve(path)));
const SEARCH = "-e --regexp -f --file -m --max-count -A -B -C --include --exclude --exclude-dir";

export const READERS: Family = {
  echo: reads(({ args }) => {
    const flags = /^-[neE]+$/.test(args[0]) ? args[0] : "";
    const text = args.slice(flags ? 1 : 0).join(" ");
    return (flags.includes("e") ? unescape(text) : text) + (flags.includes("n") ? "" : "\n");
  }),
  printf: reads(({ args, analysis }) => format(args[0] === "--" ? args.slice(1) : args, analysis)),
  pwd: reads((call) =>
    lines([call.has("-P") ? call.analysis.resolve(".") : call.analysis.scope.cwd])
  ),
  basename: reads((call) => {
    const many = call.has("-a -s");
    const suffix = many ? call.value("-s") : call.operands[1];
    const names = call.operands.slice(0, many ? undefined : 1).map(baseName);
    return lines(
      names.map((name) => suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name),
    );
  }, "-s"),
  dirname: reads(({ operands }) => lines(operands.map(parentOf))),
  realpath: reads(
    (call) => call.has("--relative-to") ? lines([SUBPATH]) : located(call),
    "--relative-to",
  ),
  readlink: reads((call) => call.has("-f -e -m") ? located(call) : lines([ANY])),
  "which command type": reads(({ operands }) => lines(operands.map((name) => `${ANY}/${name}`))),
  printenv: reads(({ operands: [name], analysis }) =>
    lines([analysis.scope.exported(name ?? "") ?? ANY])
  ),
  "whoami logname": reads(({ analysis }) => lines([analysis.scope.get("USER") ?? NAME])),
  jobs: reads(() => lines([OWN_PID])),
  mktemp: {
    fullyKnown: true,
    takesValue: "-p --suffix",
    rules: [["", mktemp, "mktemp -p /var/lib/app"]],
  },
  "seq nproc id uname arch expr bc uuidgen tput getconf": reads(() => lines([NAME])),
  "wc md5sum sha1sum sha256sum sha512sum shasum cksum md5 b2sum": reads(({ operands }) =>
    lines(operands.length === 0 ? [NAME] : operands.map((path) => `${NAME} ${path}`))
  ),
  "ls eza exa lsd": reads((call) => {
    // `ls` prints a file's path as given, but only the names inside a folder.
    const isFile = (path: string) =>
      call.has("-d") || hasPlaceholder(path) || /[^/.]\.\w+$/.test(path);
    return lines(
      call.operands.length === 0 ? [NAME] : call.operands.map((path) => isFile(path) ? path : NAME),
    );
  }, "-I --ignore -w"),
  "cat tac bat less more pv zcat gzcat bzcat xzcat zstdcat": printsInput(),
  "head tail": printsInput("-n --lines -c --bytes"),
  "grep egrep fgrep zgrep": reads(searchOutput, SEARCH),
  "rg ag ack": reads(
    searchOutput,
    `${SEARCH} -g --glob -t --type -T -r --replace -M -j --max-depth`,
  ),
  cut: reads((call) => editedOutput(call.read(call.operands)), "-d -f -c -b"),
  tr: reads((call) =>
    /^(?:\\[rn0]| )+$/.test(call.operands.join("")) ? call.input : editedOutput(call.input)
  ),
  "rev nl paste column fold fmt expand comm join": reads(
    (call) => editedOutput(call.read(call.operands)),
    "-d -w -t",
  ),
  "jq gojq jaq envsubst strings od hexdump": reads((call) => call.unknownOutput),
  "df diff cmp colordiff tokei shellcheck lsof pidof whereis locate man ldd nm objdump readelf otool findmnt namei getfacl lsattr zipinfo":
    { fullyKnown: true },
  sort: {
    ...printsInput("-k -t -S -T --key --field-separator"),
    outputs: "-o --output",
  },
  "du file": reads(({ operands }) => pathsBelow(operands), "-d --max-depth"),
  stat: reads((call) => {
    const showsNames = /[nN]/.test(call.value("-c -f --format --printf") ?? "n");
    return showsNames ? pathsBelow(call.operands) : lines([NAME]);
  }, "-c -f --format --printf"),
  history: { fullyKnown: true, rules: [["-w|-a", writes(), "history -w ~/.history"]] },
  tree: { fullyKnown: true, outputs: "-o" },
  shuf: { ...printsInput("-n -i"), outputs: "-o --output" },
  uniq: {
    fullyKnown: true,
    takesValue: "-f -s -w",
    prints: (call) => call.read(call.operands.slice(0, 1)),
    rules: [["* *", writes(1), "uniq words.txt ~/words.txt"]],
  },
  xxd: {
    fullyKnown: true,
    singleDash: true,
    takesValue: "-c -g -l -s -o -n",
    rules: [["* *", writes(1), "xxd -r dump.hex ~/blob"]],
  },
  base64: {
    fullyKnown: true,
    takesValue: "-w",
    outputs: "-o --output",
    prints(call) {
      const text = call.read(call.operands).replace(/\s/g, "");
      if (!call.has("-d -D --decode")) return lines([SUBPATH]);
      return text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text)
        ? atob(text)
        : call.unknownOutput;
    },
  },
};
