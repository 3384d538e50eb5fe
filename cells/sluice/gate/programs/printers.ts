/** Programs that only read, and what is known of what they print. */
import type { Call } from "../call.ts";
import {
  ANY,
  BELOW,
  FETCHED,
  isLocal,
  isMarked,
  isUnknown,
  JOB,
  linesOf,
  NAME,
  TEMP,
} from "../marks.ts";
import { absolute, collapse, lastName, parentOf } from "../paths.ts";
import { type Family, type Program, writes } from "../rule.ts";
import type { Trace } from "../trace.ts";

/** Output that has `items` on a line each. */
export const lines = (items: readonly string[]): string =>
  items.map((item) => `${item}\n`).join("");

const ESCAPES: Record<string, string> = { n: "\n", 0: "\n", t: "\t", "\\": "\\" };
const unescape = (text: string) => text.replace(/\\([nt0\\])/g, (_, letter) => ESCAPES[letter]);

/** What `printf` prints. */
export function format([template = "", ...values]: readonly string[], trace: Trace): string {
  let output = "", next = 0;
  do {
    const first = next;
    trace.spend(template.length / 64);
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
 * The output of a program that edits each line. A path is taken to stay in its folder, unless one
 * of the texts that the program puts in, `inserted`, starts a path of its own.
 */
export function edited(text: string, inserted: readonly string[] = []): string {
  if (text.includes(FETCHED)) return lines([FETCHED]);
  if (inserted.some((each) => /^(?:\\?\/\w|\.\.|~)/.test(each) || isUnknown(each))) {
    return lines([ANY]);
  }
  const paths = linesOf(text).map((line) => {
    if (isLocal(line)) return BELOW;
    return /^[/.]\S*$/.test(line) ? `${parentOf(line)}/${BELOW}` : ANY;
  });
  return lines([...new Set(paths)]);
}

/** The paths that a search of `roots` lists. */
export const found = (roots: readonly string[]): string =>
  lines(roots.length === 0 ? [BELOW] : roots.map((root) => `${root}/${BELOW}`));

function searched(call: Call): string {
  const files = call.operands.slice(call.has("-e --regexp -f --file --files") ? 0 : 1);
  if (call.has("-c --count")) return lines([NAME]);
  if (call.has("-q --quiet")) return "";
  const lists = call.has("-l -L --files --files-with-matches --files-without-match");
  const recurses = call.has("-r -R --recursive") || (!/grep$/.test(call.name) && !call.input);
  if (lists || (recurses && !call.has("-h -o --no-filename"))) return found(files);
  const text = call.read(files);
  const only = call.has("-o --only-matching");
  // A match that starts with a letter or a digit is no absolute path, whatever it was found in.
  const pattern = (call.value("-e --regexp") ?? call.operands[0] ?? "").split("\\K").at(-1)!;
  const startsPlainly = /^\^?(?:\w|\\[wd]|\[[\w-]+\])[^|]*$/.test(pattern) &&
    (only || pattern[0] === "^");
  const isUnknownHere = isUnknown(text) && !text.includes(FETCHED);
  if (startsPlainly && isUnknownHere && !call.has("-v --invert-match")) return lines([BELOW]);
  return only ? edited(text) : text;
}

function mktemp(call: Call): string {
  const { trace, operands: [template] } = call;
  const temporary = trace.scope.exported("TMPDIR") || "/tmp";
  const inTemporary = !template || call.has("-t --tmpdir");
  const folder = call.value("-p --tmpdir") ?? (inTemporary ? temporary : undefined);
  const name = template?.replace(/X{3,}|$/, NAME) ?? `tmp.${NAME}`;
  const path = (folder === undefined ? name : `${folder}/${name}`) + (call.value("--suffix") ?? "");
  const parent = collapse(absolute(trace.scope.cwd, parentOf(path)));
  const usual = ["/tmp", "/var/tmp", collapse(trace.where.env?.TMPDIR || "/tmp")];
  const isInUnknownFolder = isUnknown(parent) && call.args.length === 1 && /^.\/[^/]*$/.test(path);
  if (usual.includes(parent) || isInUnknownFolder) {
    return lines([`${isUnknown(parent) ? "/tmp" : parent}/${lastName(path).replace(NAME, TEMP)}`]);
  }
  if (!call.has("-u --dry-run")) trace.write(path);
  return lines([path]);
}

const reads = (prints: Program["prints"], valued?: string): Program => ({
  exact: true,
  valued,
  prints,
});
const passesOn = (valued?: string) => reads((call) => call.read(call.operands), valued);
const located = (call: Call) => lines(call.operands.map((path) => call.trace.locate(path)));
const SEARCH = "-e --regexp -f --file -m --max-count -A -B -C --include --exclude --exclude-dir";

export const PRINTERS: Family = {
  echo: reads(({ args }) => {
    const flags = /^-[neE]+$/.test(args[0]) ? args[0] : "";
    const text = args.slice(flags ? 1 : 0).join(" ");
    return (flags.includes("e") ? unescape(text) : text) + (flags.includes("n") ? "" : "\n");
  }),
  printf: reads(({ args, trace }) => format(args[0] === "--" ? args.slice(1) : args, trace)),
  pwd: reads((call) => lines([call.has("-P") ? call.trace.locate(".") : call.trace.scope.cwd])),
  basename: reads((call) => {
    const many = call.has("-a -s");
    const suffix = many ? call.value("-s") : call.operands[1];
    const names = call.operands.slice(0, many ? undefined : 1).map(lastName);
    return lines(
      names.map((name) => suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name),
    );
  }, "-s"),
  dirname: reads(({ operands }) => lines(operands.map(parentOf))),
  "realpath grealpath": reads(
    (call) => call.has("--relative-to") ? lines([BELOW]) : located(call),
    "--relative-to",
  ),
  "readlink greadlink": reads((call) => call.has("-f -e -m") ? located(call) : lines([ANY])),
  "which command type": reads(({ operands }) => lines(operands.map((name) => `${ANY}/${name}`))),
  printenv: reads(({ operands: [name], trace }) =>
    lines([trace.scope.exported(name ?? "") ?? ANY])
  ),
  "whoami logname": reads(({ trace }) => lines([trace.scope.get("USER") ?? NAME])),
  jobs: reads(() => lines([JOB])),
  mktemp: {
    exact: true,
    valued: "-p --suffix",
    rules: [["", mktemp, "mktemp -p /var/lib/app"]],
  },
  "seq nproc id uname arch expr bc uuidgen tput getconf": reads(() => lines([NAME])),
  "wc md5sum sha1sum sha256sum sha512sum shasum cksum md5 b2sum": reads(({ operands }) =>
    lines(operands.length === 0 ? [NAME] : operands.map((path) => `${NAME} ${path}`))
  ),
  "ls eza exa lsd": reads((call) => {
    // A file is listed as it was named, and a folder by the names in it.
    const isFile = (path: string) => call.has("-d") || isMarked(path) || /[^/.]\.\w+$/.test(path);
    return lines(
      call.operands.length === 0 ? [NAME] : call.operands.map((path) => isFile(path) ? path : NAME),
    );
  }, "-I --ignore -w"),
  "cat tac bat less more pv zcat gzcat bzcat xzcat zstdcat": passesOn(),
  "head tail": passesOn("-n --lines -c --bytes"),
  "grep egrep fgrep ggrep zgrep": reads(searched, SEARCH),
  "rg ag ack": reads(searched, `${SEARCH} -g --glob -t --type -T -r --replace -M -j --max-depth`),
  cut: reads((call) => edited(call.read(call.operands)), "-d -f -c -b"),
  tr: reads((call) =>
    /^(?:\\[rn0]| )+$/.test(call.operands.join("")) ? call.input : edited(call.input)
  ),
  "rev nl paste column fold fmt expand comm join": reads(
    (call) => edited(call.read(call.operands)),
    "-d -w -t",
  ),
  "jq gojq jaq envsubst strings od hexdump": reads((call) => call.opaque),
  "df diff cmp colordiff tokei shellcheck lsof pidof whereis locate man ldd nm objdump readelf otool findmnt namei getfacl lsattr zipinfo":
    { exact: true },
  sort: {
    ...passesOn("-k -t -S -T --key --field-separator"),
    outputs: "-o --output",
  },
  "du file": reads(({ operands }) => found(operands), "-d --max-depth"),
  stat: reads((call) => {
    const showsNames = /[nN]/.test(call.value("-c -f --format --printf") ?? "n");
    return showsNames ? found(call.operands) : lines([NAME]);
  }, "-c -f --format --printf"),
  history: { exact: true, rules: [["-w|-a", writes(), "history -w ~/.history"]] },
  tree: { exact: true, outputs: "-o" },
  shuf: { ...passesOn("-n -i"), outputs: "-o --output" },
  uniq: {
    exact: true,
    valued: "-f -s -w",
    prints: (call) => call.read(call.operands.slice(0, 1)),
    rules: [["* *", writes(1), "uniq words.txt ~/words.txt"]],
  },
  xxd: {
    exact: true,
    whole: true,
    valued: "-c -g -l -s -o -n",
    rules: [["* *", writes(1), "xxd -r dump.hex ~/blob"]],
  },
  base64: {
    exact: true,
    valued: "-w",
    outputs: "-o --output",
    prints(call) {
      const text = call.read(call.operands).replace(/\s/g, "");
      if (!call.has("-d -D --decode")) return lines([BELOW]);
      return text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text) ? atob(text) : call.opaque;
    },
  },
};
