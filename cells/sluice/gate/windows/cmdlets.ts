/** PowerShell's own commands. */
import type { Call } from "../call.ts";
import type { Category } from "../finding.ts";
import { baseName, parentOf } from "../paths.ts";
import { ANY, linesOf, NAME, OWN_PID, SUBPATH, TEMP, wildcards, wordsOf } from "../placeholders.ts";
import { copyInto, makeLink, moveInto, removePaths } from "../programs/files.ts";
import { isSafeMethod, receive, send } from "../programs/network.ts";
import { lines } from "../programs/readers.ts";
import type { Judge } from "../rule.ts";
import type { Parameters } from "./parameters.ts";
import { environmentValue, splitArguments } from "./shell.ts";

/** Describes a cmdlet. Its `Call` has one option for each bound value, such as `-path`. */
export interface Cmdlet extends Parameters {
  /** Its full name, in lower case. */
  readonly name: string;
  /** Absent if the cmdlet has no effect that the gate knows of. */
  readonly judge?: Judge;
  /** `judge` covers every write that it makes, so it may be given a protected path to read. */
  readonly fullyKnown?: boolean;
}

/** Stands for a service in a pipeline or a variable. */
export const SERVICE = `service ${NAME}`;

const SETTINGS_DRIVE = /^(?:hk(?:lm|cu|cr|u)|cert|wsman|iis|(?:[\w.]+\\)?registry):/i;
const SESSION_DRIVE = /^(?:env|variable|function|alias):/i;

/** Returns the paths in the parameter `name`, with `~` and wildcards expanded. */
function pathsIn(call: Call, name = "-path", otherwise: readonly string[] = []): string[] {
  const { analysis } = call;
  const given = call.values(name);
  return (given.length > 0 ? given : otherwise).map((path) =>
    wildcards(analysis.expandHome(path))
      .replace(/^(?:[\w.]+\\)?filesystem::/i, "")
      .replace(/^temp:/i, () => `${environmentValue(analysis, "TEMP")}/`)
  );
}

const pipedPaths = (call: Call) => pathsIn(call, "-path", linesOf(call.input));

/** Holds a change to the registry or a store like it. Returns those of `paths` that are files. */
function onlyFiles({ analysis }: Call, paths: readonly string[]): string[] {
  if (paths.some((path) => SETTINGS_DRIVE.test(path))) analysis.hold("system");
  return paths.filter((path) => !SETTINGS_DRIVE.test(path) && !SESSION_DRIVE.test(path));
}

/** Returns `path` as an item that can be piped on, and still be found after a change of folder. */
const item = ({ analysis }: Call, path: string) =>
  SETTINGS_DRIVE.test(path) || SESSION_DRIVE.test(path) ? path : analysis.absolute(path);

/** Keeps an alias as the variable `$alias:NAME`, which is how PowerShell shows it. It may fail, so earlier targets stay. */
function defineAlias(call: Call, name: string): void {
  const { scope } = call.analysis;
  const key = `$alias:${name.toLowerCase()}`;
  scope.set(key, [...scope.variables.get(key) ?? [], ...call.values("-value")]);
}

/** Defines the aliases among the items that `call` sets, such as `alias:g`. */
function defineAliasItems(call: Call): void {
  for (const path of call.values("-path")) {
    const name = /^alias:[\\/]?(.*)/i.exec(path)?.[1];
    if (name !== undefined) defineAlias(call, name || (call.value("-name") ?? ""));
  }
}

const changesItems: Judge = (call) => {
  defineAliasItems(call);
  for (const path of onlyFiles(call, pipedPaths(call))) call.analysis.write(path);
};

const remove: Judge = (call) => {
  const paths = [...pipedPaths(call), ...pathsIn(call, "", call.operands)];
  removePaths(call, onlyFiles(call, paths), true);
};

/**
 * Returns the sources and the destination. Extra operands are read as `cp a b folder` reads them.
 */
function sourcesAndDestination(call: Call): [string[], string] {
  const ends = [...pathsIn(call, "-destination", ["."]), ...pathsIn(call, "", call.operands)];
  return [[...pipedPaths(call), ...ends.slice(0, -1)], ends.at(-1)!];
}

const copy: Judge = (call) => {
  const [sources, destination] = sourcesAndDestination(call);
  if (call.has("-tosession")) return call.analysis.hold("network-write");
  for (const path of onlyFiles(call, [destination])) copyInto(call, sources, path, true);
};

const move: Judge = (call) => {
  const [sources, destination] = sourcesAndDestination(call);
  for (const path of onlyFiles(call, [destination])) moveInto(call, onlyFiles(call, sources), path);
};

const newItem: Judge = (call) => {
  defineAliasItems(call);
  const name = call.value("-name");
  const folders = pathsIn(call, "-path", name ? ["."] : linesOf(call.input));
  const paths = onlyFiles(call, folders.map((path) => name ? `${path}/${name}` : path));
  const isLink = /link|junction/i.test(call.value("-itemtype -type") ?? "");
  for (const path of paths) {
    if (isLink) makeLink(call, path, pathsIn(call, "-value -target")[0] ?? ANY);
    else call.analysis.write(path);
  }
  return lines(paths.map((path) => item(call, path)));
};

const writesContent: Judge = (call) => {
  const content = lines(call.values("-value -inputobject")) || call.input;
  for (const path of onlyFiles(call, pathsIn(call))) {
    call.analysis.write(path);
    call.analysis.setContent(path, content, call.name === "add-content" || call.has("-append"));
  }
  return call.name === "tee-object" ? call.input : "";
};

const writesTo = (name: string, otherwise: readonly string[] = []): Judge => (call) => {
  for (const path of pathsIn(call, name, otherwise)) call.analysis.write(path, { tree: true });
};

const request: Judge = (call) => {
  const urls = call.values("-uri");
  if (!call.values("-method -custommethod").every(isSafeMethod)) send(call, urls);
  return receive(call, urls, pathsIn(call, "-outfile"));
};

const transfer: Judge = (call) => {
  if (/^upload/i.test(call.value("-transfertype") ?? "")) send(call, call.values("-destination"));
  else receive(call, call.values("-source"), pathsIn(call, "-destination", ["."]));
};

/** Holds the end of a process, unless the script started it. */
export function stopsProcesses({ analysis }: Call, processes: readonly string[]): void {
  if (processes.length > 0 && processes.every((each) => each === OWN_PID)) return;
  // Under WSL, PowerShell reaches the processes of Windows, which no sandbox hides.
  analysis.hold("system", { why: "stops a process that this line did not start" });
}

const stopProcess: Judge = (call) =>
  stopsProcesses(call, [...call.values("-id -name -inputobject"), ...linesOf(call.input)]);

const startProcess: Judge = (call) => {
  if (/^runas/i.test(call.value("-verb") ?? "") || call.has("-credential")) {
    call.analysis.hold("privilege");
  }
  writesTo("-redirectstandardoutput -redirectstandarderror")(call);
  const args = [...call.values("-argumentlist -args"), ...call.operands].join(" ");
  const words = [...call.values("-path"), ...splitArguments(args)];
  call.run(words, { input: "", directory: pathsIn(call, "-workingdirectory")[0] });
  return lines([OWN_PID]);
};

/** The script block among its arguments has been walked already, and its output is the value. */
const runsBlock: Judge = (call) => {
  if (call.has("-computername -cn -session -hostname -vmname")) call.analysis.hold("network-write");
  return lines(call.values("-scriptblock -process"));
};

const listChildren: Judge = (call) => {
  if (call.has("-name")) return lines([SUBPATH]);
  const roots = pathsIn(call, "-path", call.input ? linesOf(call.input) : ["."]);
  const isPattern = (path: string) => baseName(call.analysis.posix(path)).includes(NAME);
  return lines(roots.map((root) => item(call, isPattern(root) ? root : `${root}/${SUBPATH}`)));
};

const joinPath: Judge = (call) => {
  const rest = [...call.values("-childpath -additionalchildpath"), ...call.operands].join("/");
  return lines(pipedPaths(call).map((path) => `${path}/${rest}`));
};

const splitPath: Judge = (call) => {
  const paths = pipedPaths(call).map((path) => call.analysis.posix(path));
  return lines(paths.map(call.has("-leaf -leafbase -extension") ? baseName : parentOf));
};

const sqlcmd: Judge = (call) => {
  const sql = call.value("-query") ?? call.read(call.values("-inputfile"));
  call.run(["sqlcmd", "-S", call.value("-serverinstance") ?? ".", "-Q", sql]);
};

const known = (positional: string, judge: Judge, named?: string) => (
  { positional, named, judge, fullyKnown: true }
);
const REQUEST = "method custommethod body outfile infile form headers contenttype useragent " +
  "timeoutsec proxy token authentication websession sessionvariable maximumredirection";
const PROPERTY = "type propertytype";

/** Each key is a cmdlet's name and its aliases. */
const CMDLETS: Readonly<Record<string, Omit<Cmdlet, "name">>> = {
  "remove-item ri rm del erase rd rmdir": known("path", remove),
  "copy-item cpi cp copy": known("path destination", copy, "tosession fromsession"),
  "move-item mi mv move": known("path destination", move),
  "rename-item rni ren": known("path newname", (call) => {
    removePaths(call, onlyFiles(call, pipedPaths(call)), true);
  }),
  "new-item ni mkdir md": known("path", newItem, "name itemtype type value target"),
  "set-content sc": known("path value", writesContent),
  "add-content ac": known("path value", writesContent),
  "out-file": known("path encoding", writesContent),
  "tee-object tee": known("path", writesContent, "variable"),
  "export-csv epcsv": known("path", writesContent),
  "export-clixml": known("path", writesContent),
  "start-transcript": known("path", writesContent),
  "clear-content clc": known("path", changesItems),
  "clear-item cli": known("path", changesItems),
  "set-item si": known("path value", changesItems),
  "set-acl": known("path aclobject", changesItems),
  "unblock-file": known("path", changesItems),
  "set-itemproperty sp": known("path name value", changesItems, PROPERTY),
  "new-itemproperty": known("path name", changesItems, `value ${PROPERTY}`),
  "remove-itemproperty rp": known("path name", changesItems),
  "rename-itemproperty rnp": known("path name newname", changesItems),
  "clear-itemproperty clp": known("path name", changesItems),
  "compress-archive": known(
    "path destinationpath",
    writesTo("-destinationpath"),
    "compressionlevel",
  ),
  "expand-archive": known("path destinationpath", writesTo("-destinationpath", ["."])),

  "invoke-webrequest iwr curl wget": known("uri", request, REQUEST),
  "invoke-restmethod irm": known("uri", request, REQUEST),
  "start-bitstransfer": known("source destination", transfer, "transfertype"),
  "invoke-sqlcmd": known("query", sqlcmd, "serverinstance inputfile database username password"),
  "stop-process spps kill": known("id", stopProcess, "name"),
  "start-process saps start": known(
    "path argumentlist",
    startProcess,
    "args verb workingdirectory windowstyle redirectstandardoutput redirectstandarderror",
  ),
  "invoke-command icm": known("scriptblock", runsBlock, "computername cn session hostname vmname"),
  "set-alias sal new-alias nal": known(
    "name value",
    (call) => defineAlias(call, call.value("-name") ?? ""),
    "description option scope",
  ),
  "foreach-object foreach %": known("process", runsBlock, "begin end throttlelimit"),

  "set-location sl cd chdir": known("path", (call) => {
    const [path] = pathsIn(call, "-path", ["~"]);
    call.analysis.changeFolder(path === "-" ? call.analysis.scope.get("OLDPWD") ?? ANY : path);
  }),
  "push-location pushd": known("path", (call) => call.analysis.pushFolder(pathsIn(call)[0] ?? ".")),
  "pop-location popd": known(
    "",
    ({ analysis }) => analysis.changeFolder(analysis.popFolder() ?? "."),
  ),
  "get-location gl pwd": known("", ({ analysis }) => lines([analysis.scope.cwd])),
  "get-childitem gci ls dir": known("path filter", listChildren),
  "get-item gi resolve-path rvpa convert-path cvpa": known(
    "path",
    (call) => lines(pipedPaths(call).map((path) => item(call, path))),
  ),
  "get-content gc cat type": known("path", (call) => call.read(pathsIn(call)), "tail totalcount"),
  "join-path": known("path childpath", joinPath, "additionalchildpath"),
  "split-path": known("path", splitPath),
  "write-output echo write": known("", (call) => lines(call.operands) || call.input),
  "where-object where ? sort-object sort select-object select get-unique gu out-string": known(
    "",
    (call) => call.input,
  ),
  "get-date get-random new-guid": known("", () => lines([NAME])),
  "new-temporaryfile": known("", () => lines([`/tmp/${TEMP}`])),
  "out-null out-host write-host": known("", () => ""),
  "select-string sls": known("pattern path", (call) => lines(pipedPaths(call))),
  "get-service gsv": known("", () => lines([SERVICE])),
  "new-object": known("typename argumentlist", (call) => {
    for (const arg of call.args) call.analysis.checkArgument(arg);
    if (/streamwriter$/i.test(call.value("-typename") ?? "")) {
      call.analysis.write(call.values("-argumentlist")[0] ?? "", { ifKnown: true });
    }
    return call.unknownOutput;
  }),
  "set-executionpolicy": known("executionpolicy scope", (call) => {
    if (call.value("-scope")?.toLowerCase() !== "process") call.analysis.hold("system");
  }),
  "invoke-cimmethod invoke-wmimethod": known("", (call) => {
    if (!/^get/i.test(call.value("-methodname -name") ?? "")) call.analysis.hold("system");
  }, "methodname name"),
  "gps ps gcm gm ft fl fw measure group compare diff sleep cls clear": { fullyKnown: true },
  "stop-service spsv start-service sasv": { judge: ({ analysis }) => analysis.hold("system") },
};

const READING_VERB =
  /^(?:get|test|select|measure|format(?=-(?:table|list|wide|custom|hex)$)|convertto|convertfrom|compare|find|resolve|read|show|wait|write|group|search)-/;

const CHANGING_VERB =
  /^(?:add|clear|disable|dismount|enable|enter|export|format|import|initialize|install|mount|new|publish|register|remove|rename|reset|resize|restart|resume|save|send|set|start|stop|suspend|uninstall|unregister|update)-/;

/** Cmdlets that are judged by their name alone. The first pattern that matches decides. */
const BY_NAME: readonly (readonly [RegExp, Category])[] = [
  [/^publish-/, "publish"],
  [/^(?:install|uninstall)-|^update-(?:module|script|psresource|help)$/, "install"],
  [
    /^(?:add|remove|enable|disable)-(?:appx|windows(?:optionalfeature|capability|feature))/,
    "install",
  ],
  [/^send-mailmessage$|^(?:enter|new)-pssession$/, "network-write"],
  [
    /^(?:new|set|remove|update|add|start|stop|restart|clear)-(?:az|mg|ad(?:user|group|computer|object)|s3|ec2|pnp)/,
    "network-write",
  ],
  [
    /-(?:service|computer|timezone|date|recyclebin|eventlog|psrepository|psremoting|mppreference|volume|disk|partition|diskimage|ciminstance|wmiobject|printer|selfsignedcertificate)$/,
    "system",
  ],
  [
    /-(?:scheduled(?:task|job)$|local(?:user|group)|net(?:firewall|adapter|ip|route)|dnsclient|smb|vm$|web(?:site|apppool))/,
    "system",
  ],
  [/^import-(?:pfx)?certificate$/, "system"],
];

function judgeByName(name: string): Judge | undefined {
  const category = BY_NAME.find(([pattern]) => pattern.test(name))?.[1];
  if (category === undefined) return /^(?:export|save)-/.test(name) ? writesTo("-path") : undefined;
  return ({ analysis }) =>
    analysis.hold(category, category === "install" ? { writes: "anywhere" } : {});
}

/** Whether an alias means the program of the same name, as it does outside Windows PowerShell. */
function meansProgram(name: string, args: readonly string[]): boolean {
  if (name === "sc") {
    return /^(?:\\\\.*|query\w*|qc|start|stop|pause|create|delete|config)$/i.test(args[0]);
  }
  return (name === "curl" || name === "wget") &&
    !args.some((arg) => /^-(?:uri|me(?:thod)?|outf(?:ile)?|body|headers|useb\w*)$/i.test(arg));
}

/** Returns the cmdlet that `word` names. Undefined if it names a program or a script. */
export function findCmdlet(word: string, args: readonly string[]): Cmdlet | undefined {
  const name = word.toLowerCase().replace(/^microsoft\.powershell\.\w+\\/, "");
  if (meansProgram(name, args)) return undefined;
  const key = Object.keys(CMDLETS).find((names) =>
    names.includes(name) && wordsOf(names).includes(name)
  );
  if (key) return { ...CMDLETS[key], name: name.includes("-") ? name : wordsOf(key)[0] };
  if (READING_VERB.test(name)) return { name, fullyKnown: true };
  // Programs such as `docker-compose` have a dash too, but do not start with a cmdlet's verb.
  const judge = CHANGING_VERB.test(name) ? judgeByName(name) : undefined;
  return judge && { name, judge, named: "path" };
}
