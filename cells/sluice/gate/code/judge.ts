/** Judges inline code by the calls that are visible in it. A computed path or command passes. */
import { parseLine, Unreadable } from "../../../../core/shell/mod.ts";
import type { Call } from "../call.ts";
import { hostOf, isLoopback } from "../hosts.ts";
import { ANY, NAME, startsUnknown } from "../placeholders.ts";
import { destroysDatabase } from "../programs/databases.ts";
import { CWD } from "../scope.ts";
import { sqlDestroys } from "../sql.ts";
import { type Language, Source, split } from "./source.ts";

export type { Language };

/** One call of a function in the code. */
interface CallSite {
  readonly source: Source;
  readonly call: Call;
  readonly offset: number;
  /** The expression before the dot, if it is a method. */
  readonly receiver: string;
  readonly args: readonly string[];
  readonly value: (expression: string | undefined) => string;
}

function write(
  { call: { analysis }, source, value }: CallSite,
  expression: string | undefined,
  tree = false,
): void {
  if (source.hasHint("a stand-in for files")) return;
  analysis.write(analysis.expandHome(value(expression)), { ifKnown: true, tree });
}

const first = (site: CallSite) => write(site, site.args[0]);
const second = (site: CallSite) => write(site, site.args[1]);
const receiver = (site: CallSite) => write(site, site.receiver);
const isModule = ({ receiver }: CallSite) =>
  /^(?:|os|shutil|fs\w*(?:\.promises)?|Deno|Bun|File|FileUtils|Dir|IO|require\("\d+"\)(?:\.promises)?)$/
    .test(receiver);

function open(site: CallSite): void {
  const { args, value } = site;
  const own = isModule(site) || /^(?:io|codecs|gzip|bz2|lzma|tarfile|zipfile)$/.test(site.receiver);
  const mode = args.find((arg) => /^mode ?=/.test(arg)) ?? args[own ? 1 : 0];
  if (/^(?:[wax]|r[bt]?\+)[bt+]*(?::\w+)?$/.test(value(mode))) {
    write(site, own ? args[0] : site.receiver);
  } else if (/^>>?/.test(value(mode))) {
    // Perl: `open(FILE, ">path")` or `open(FILE, ">", "path")`.
    site.call.analysis.write(value(mode).replace(/^>+ */, "") || value(args[2]), { ifKnown: true });
  }
}

function move(site: CallSite): void {
  if (isModule(site)) {
    for (const arg of site.args.slice(0, 2)) write(site, arg, true);
  } else if (site.args.length === 1) {
    for (const end of [site.receiver, site.args[0]]) write(site, end, true);
  }
}

/**
 * Holds a request to the URL in `expression`. `certain` means that the function is known to use the
 * network.
 */
function send(
  { source, call, value }: CallSite,
  expression: string | undefined,
  certain: boolean,
): void {
  const url = value(expression);
  const remote = startsUnknown(hostOf(url))
    ? certain && !source.hasHint("loopback")
    : /^https?:\/\//.test(url) && !isLoopback(url) && (certain || source.hasHint("an HTTP client"));
  if (remote && !source.hasHint("a stand-in for the network")) {
    call.analysis.hold("network-write", {
      why: "runs code that sends a change to another machine",
    });
  }
}

const isClient = ({ receiver }: CallSite) =>
  /^(?:requests|httpx|axios|got|ky|superagent|needle|Net::HTTP|HTTP)$/.test(receiver);
const CHANGES = /^(?:POST|PUT|PATCH|DELETE)$/i;

/**
 * `fetch(url, { method })`, `Request(url, data=…)`, `urlopen(url, body)`, `request("POST", url)`.
 */
function request(site: CallSite): void {
  const { args, value, source, offset } = site;
  if (CHANGES.test(value(args[0]))) {
    const connection = source.definition(site.receiver, offset).expression;
    const host = /HTTPS?Connection\(([^,)]+)/.exec(connection)?.[1];
    return host ? sendToHost(site, host) : send(site, args[1], isClient(site));
  }
  const settings = args.map((arg) => source.definition(arg, offset).expression).join();
  const method = /\bmethod ?[:=] ?("\d+")/.exec(settings)?.[1];
  const body = /(?:^|,)data ?=(?! ?None)/.test(settings) ||
    (/url(?:lib|open)|Request/.test(source.skeleton.slice(Math.max(0, offset - 9), offset)) &&
      /^[^={]+$/.test(args[1] ?? ""));
  const host = /\bhost(?:name)? ?: ?("\d+")/.exec(settings)?.[1];
  if (method ? !CHANGES.test(value(method)) : !body) return;
  if (host !== undefined) return sendToHost(site, host);
  const url = /\burl ?: ?([^,}]+)/.exec(settings)?.[1] ?? args[0];
  send(site, url, !/^(?:app|server|worker)$/.test(site.receiver));
}

function sendToHost(site: CallSite, host: string): void {
  if (!isLoopback(site.value(host))) send(site, undefined, true);
}

/** Judges a database connection in code that also contains SQL that changes data. */
function connect(site: CallSite): void {
  if (!site.source.hasHint("SQL that changes")) return;
  if (site.receiver === "sqlite3") return first(site);
  const host = site.args.find((arg) => /^host ?=/.test(arg)) ??
    site.args.find((arg) => site.value(arg).includes("://"));
  if (host) sendToHost(site, host);
}

/** Holds code that drops or flushes a database through the client of a server. */
function destroys({ source, call }: CallSite): void {
  if (!source.hasHint("a client of a database server")) return;
  if (source.hasHint("a stand-in for a database")) return;
  const url = source.strings.find(({ text }) =>
    /^(?:postgres|mysql|redis|mongodb)\S*:\/\//.test(text)
  );
  const host = /\bhost ?[:=] ?("\d+")/.exec(source.skeleton)?.[1];
  destroysDatabase(call, url?.text ?? (host ? source.valueOf(host, 0) : ""));
}

const SPAWNERS = /^(?:|os|subprocess|sp|cp|child_process|Bun|Deno|Kernel|require\("\d+"\))$/;

function spawn(site: CallSite): void {
  const { args, value, source, offset, call } = site;
  if (!SPAWNERS.test(site.receiver)) return;
  // A plain `run` or `call` is usually a function that the code defines.
  if (site.receiver === "" && !source.hasHint("a way to start programs")) return;
  const listIn = (arg = "") => {
    const { expression } = source.definition(arg, offset);
    return expression[0] === "[" ? split(expression.slice(1), ",", "") : undefined;
  };
  const word = (arg: string) => arg === "sys.executable" ? "python" : value(arg);
  const list = listIn(args[0]) ?? (listIn(args[1]) && [args[0], ...listIn(args[1])!]);
  const folder = /\bcwd ?[=:] ?([^,}]+)/.exec(args.slice(1).join())?.[1];
  const directory = folder && !startsUnknown(value(folder)) ? value(folder) : undefined;
  // Assume that a computed word is a plain name, so that only what the code spells out is held.
  const given = list ? list.map(word) : ["sh", "-c", value(args[0])];
  const words = given.map((text) => text.replaceAll(ANY, NAME));
  if (!list && !parses(words[2])) return;
  call.run(words, { input: "", directory });
}

const installs = ({ call }: CallSite) => call.analysis.hold("install", { writes: "anywhere" });

const FUNCTIONS: readonly (readonly [names: string, judge: (site: CallSite) => void])[] = [
  ["open fopen openSync ZipFile", open],
  ["write_text write_bytes touch symlink_to hardlink_to", receiver],
  [
    "writeFile writeFileSync appendFile appendFileSync createWriteStream writeTextFile writeTextFileSync " +
    "outputFile outputFileSync writeJson writeJsonSync file_put_contents makedirs mkdirSync mkdir_p " +
    "unlinkSync truncateSync chmodSync to_csv to_json to_parquet to_excel to_pickle savefig savetxt savez to_netcdf imwrite",
    first,
  ],
  ["mkdir unlink rmdir chmod chown", (site) => isModule(site) ? first(site) : receiver(site)],
  ["write truncate", (site) => site.receiver !== "" && isModule(site) && first(site)],
  ["save", (site) => write(site, site.args[site.receiver === "torch" ? 1 : 0])],
  [
    "rmtree remove removeSync removedirs rm rmSync rmdirSync rm_rf rm_r rm_f emptyDirSync",
    (site) => isModule(site) && write(site, site.args[0], true),
  ],
  ["extractall", (site) => write(site, site.args[0], true)],
  [
    "copy copy2 copyfile copytree copyFile copyFileSync cp cpSync cp_r symlink symlinkSync",
    (site) => isModule(site) && second(site),
  ],
  ["urlretrieve", second],
  ["connect create_engine", connect],
  ["execute query", (site) => sqlDestroys(site.value(site.args[0])) && destroys(site)],
  ["flushall flushdb flushAll flushDb drop_database dropDatabase drop_all", destroys],
  ["move rename renameSync mv", move],
  ["replace", (site) => site.receiver === "os" && move(site)],
  ["chdir", ({ call: { analysis }, args, value }) => {
    if (!startsUnknown(value(args[0]))) {
      analysis.scope.set(CWD, [analysis.resolve(analysis.expandHome(value(args[0])))]);
    }
  }],
  ["post put patch post_form", (site) => send(site, site.args[0], isClient(site))],
  [
    "delete",
    (site) => site.receiver === "File" ? first(site) : send(site, site.args[0], isClient(site)),
  ],
  ["fetch request urlopen axios got ky", request],
  ["Request", (site) => site.source.hasHint("a request sent") && request(site)],
  [
    "SMTP SMTP_SSL",
    (site) => site.source.hasHint("a request sent") && sendToHost(site, site.args[0]),
  ],
  ["main", (site) => site.receiver === "pip" && installs(site)],
  ["download", (site) => /^(?:nltk|spacy\.cli)$/.test(site.receiver) && installs(site)],
  [
    "put_object delete_object delete_objects upload_file upload_fileobj upload_from_filename " +
    "upload_folder push_to_hub sendmail terminate_instances create_bucket delete_bucket",
    (site) => site.receiver !== "" && send(site, undefined, true),
  ],
  [
    "system popen run call check_call check_output Popen getoutput exec execSync execFile execFileSync " +
    "spawn spawnSync shell_exec passthru",
    spawn,
  ],
];

const JUDGES = new Map(
  FUNCTIONS.flatMap(([names, judge]) => names.split(" ").map((name) => [name, judge])),
);
const CALLS = new RegExp(
  `(?<![\\w$])(?<!(?:def|function) )(${[...JUDGES.keys()].join("|")}) ?\\(`,
  "g",
);
const RUNS_DOWNLOAD =
  /(?<![\w.])(?:exec|eval) ?\([^\n]{0,80}?\b(?:urlopen|requests\.get|httpx\.get|fetch|Net::HTTP\.get)\(|\bfetch\([^\n]{0,120}?\.then\(eval\)/;

/** Judges `code`, which `call` runs with the arguments `args`. */
export function judgeCode(
  code: string,
  language: Language,
  call: Call,
  args: readonly string[],
): void {
  const { analysis } = call;
  const before = analysis.scope.variables;
  analysis.action = undefined;
  const source = new Source(code, language, analysis, args);
  const { skeleton } = source;
  if (source.hasHint("another home")) analysis.scope.set("HOME", [ANY]);
  if (RUNS_DOWNLOAD.test(skeleton)) analysis.hold("remote-code");
  for (const match of skeleton.matchAll(CALLS)) {
    const offset = match.index + match[0].length;
    JUDGES.get(match[1])!({
      source,
      call,
      offset,
      receiver: skeleton[match.index - 1] === "." ? source.receiverAt(match.index - 1) : "",
      args: source.listAt(offset),
      value: (expression) => source.valueOf(expression ?? "", offset),
    });
  }
  analysis.scope.restore(["HOME"], before);
  if (analysis.where.protect?.length) guardPaths(source, call);
  analysis.scope.variables = before;
}

/** Checks every string, and every path that the code joins together, for protected paths. */
function guardPaths(source: Source, { analysis }: Call): void {
  const paths = new Set(
    source.strings.flatMap(({ text }) => [text, text.replaceAll("\\\\", "\\")]),
  );
  const beforeJoins = /[(=](?=[^\n]{0,200}?(?:\+|\/|join|resolve|Path))/g;
  for (const { 0: opener, index } of source.skeleton.matchAll(beforeJoins)) {
    for (const expression of source.listAt(index + 1, opener === "(")) {
      paths.add(source.valueOf(expression, index));
    }
  }
  // From inside the workspace, a word without a slash cannot lead outside.
  const outside = !analysis.files.inWorkspace(analysis.resolve("."));
  for (const path of paths) if (outside || analysis.hasFolder(path)) analysis.checkArgument(path);
}

/**
 * Whether `line` is valid shell. Other strings, such as the Python given to `exec`, are skipped.
 */
function parses(line: string): boolean {
  try {
    parseLine(line);
    return true;
  } catch (error) {
    if (error instanceof Unreadable) return false;
    throw error;
  }
}
