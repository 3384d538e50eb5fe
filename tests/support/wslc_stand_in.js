// A stand-in for wslc.exe, which runs only on Windows. It refuses what the source of microsoft/WSL
// refuses, answers as the named release does, and has podman run the containers. Its messages are in
// German, so that nothing can come to depend on their words.
//
// Usage: wslc_stand_in.js RELEASE PODMAN FOLDER ARGS…
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import process from "node:process";

const [release, binary, folder, ...argv] = process.argv.slice(2);
const { framing, modern } = {
  "2.9.4": { framing: "array", modern: false },
  "2.9.8": { framing: "lines", modern: false },
  "3.0.1": { framing: "lines", modern: true },
}[release];
fs.appendFileSync(`${folder}/calls`, `${JSON.stringify(argv)}\n`);

// A trailing "=" takes a value, and "*" takes any number of them.
const GRAMMAR = {
  run:
    `-d/--detach --cidfile= --cpus= --dns* --dns-option* --dns-search* --domainname= --entrypoint= -e/--env*
    --env-file* --gpus= -h/--hostname= -i/--interactive -l/--label* -m/--memory= --name= --network*
    --network-alias* -p/--publish* -P/--publish-all --rm --shm-size= --stop-signal= --stop-timeout=
    --tmpfs* -t/--tty --ulimit* -u/--user= -v/--volume* -w/--workdir=`,
  exec: "-d/--detach -e/--env* --env-file* -i/--interactive -t/--tty -u/--user= -w/--workdir=",
  start: "-a/--attach -i/--interactive",
  stop: "-s/--signal= -t/--time=",
  kill: "-s/--signal=",
  remove: "-f/--force",
  list: "-a/--all -f/--filter* --format= -n/--last= -l/--latest --no-trunc -q/--quiet",
  inspect: "",
};
const ALIASES = { ps: "list", ls: "list", rm: "remove", delete: "remove" };

const print = (text, stream = 1) => fs.writeFileSync(stream, `${text}\n`.replaceAll("\n", "\r\n"));
const podman = (...args) => spawnSync(binary, args, { encoding: "utf8" });

function misuse(what) {
  print(`Ungültiges Argument: ${what}\nVerwendung: wslc [Optionen] Befehl`, 2);
  process.exit(1);
}

function fail(symbol, detail = "") {
  print(`Der Vorgang ist fehlgeschlagen. ${detail.trim()}\nFehlercode: ${symbol}`, 2);
  if (modern) print("Bitte melden Sie unerwartete Fehler.", 2);
  process.exit(1);
}

function must(...args) {
  const { status, stdout, stderr } = podman(...args);
  return status === 0 ? stdout : fail("E_FAIL", stderr);
}

function parse(verb, args) {
  const specs = GRAMMAR[verb].split(/\s+/).filter(Boolean)
    .map((spec) => ({
      names: spec.replace(/[=*]$/, "").split("/"),
      takes: /[=*]$/.exec(spec)?.[0],
    }));
  const flags = {};
  const names = [];
  while (args.length > 0) {
    const arg = args.shift();
    if (!arg.startsWith("-")) {
      names.push(arg);
      if (verb === "run" || verb === "exec") names.push(...args.splice(0));
      continue;
    }
    if (arg === "--help" || arg === "-?") {
      print(specs.map(({ names }) => `  ${names.join(",")}   Beschreibung`).join("\n"));
      process.exit(0);
    }
    const [, name, attached] = /^([^=]*)(?:=([^]*))?$/.exec(arg);
    const spec = specs.find(({ names }) => names.includes(name)) ?? misuse(arg);
    const key = spec.names.at(-1).slice(2);
    if (flags[key] && spec.takes === "=" && release === "2.9.4") misuse(arg);
    const value = !spec.takes ||
      (attached?.replace(/^"([^]*)"$/, "$1") ?? args.shift() ?? misuse(arg));
    flags[key] = [...spec.takes === "*" && flags[key] || [], value];
  }
  return { flags, names };
}

function lookUp(name) {
  const { status, stdout } = podman("container", "inspect", name);
  return status === 0 ? JSON.parse(stdout)[0] : undefined;
}

const existing = (name) => lookUp(name) ?? fail("WSLC_E_CONTAINER_NOT_FOUND");

function variables(entries = []) {
  if (entries.some((entry) => !/^[^\s=]+(=|$)/.test(entry))) fail("E_INVALIDARG");
  return entries.flatMap((entry) => ["--env", entry]);
}

/** A share is never given back, even when its container is removed. */
function share(path) {
  const shares = `${folder}/shares`;
  const taken = new Set(fs.existsSync(shares) ? JSON.parse(fs.readFileSync(shares)) : []).add(path);
  if (taken.size > 15) fail("0x8007000e", "Zu viele Volumes.");
  fs.writeFileSync(shares, JSON.stringify([...taken]));
}

/** A drive is a folder of the stand-in's. */
function volume(text) {
  const [, host, rest] = /^(.+):(\/[^:]*(?::r[ow])?)$/.exec(text) ?? fail("E_INVALIDARG");
  if (/^[a-z\d][\w.-]+$/i.test(host)) return text;
  const path = host.replace(/^([a-z]):\\/i, `${folder}/$1/`).replaceAll("\\", "/");
  if (release === "2.9.4") share(path);
  if (!fs.existsSync(path)) fs.mkdirSync(path, { recursive: true });
  return `${path}:${rest}`;
}

const stateOf = (state) => ["created", "running"].includes(state) ? state : "exited";

const VERBS = {
  run({ volume: volumes = [], env, ...flags }, [image = misuse("Image"), ...command]) {
    const { name = ["x"], memory = ["1"], cpus = ["1"], network = [] } = flags;
    if (!/^\d+([KMGT]?B|[KMGT])?$/.test(memory[0])) misuse(memory[0]);
    if (!/^\d+(\.\d+)?$/.test(cpus[0]) || +cpus[0] === 0) misuse(cpus[0]);
    if (!/^[\w.-]{1,255}$/.test(name[0]) || network.includes("host")) fail("E_INVALIDARG");
    if (command[0] === "--") fail("E_INVALIDARG");
    const passed = Object.entries(flags).flatMap(([key, values]) =>
      values.flatMap((value) => value === true ? [`--${key}`] : [`--${key}`, value])
    );
    const mounts = volumes.flatMap((text) => ["--volume", volume(text)]);
    const { status, stdout, stderr } = podman(
      ...["run", ...passed, "--http-proxy=false", ...mounts, ...variables(env), image, ...command],
    );
    if (status === 0) return print(stdout.trim());
    if (/already in use/.test(stderr)) fail("ERROR_ALREADY_EXISTS");
    fail(/image not known/.test(stderr) ? "WSLC_E_IMAGE_NOT_FOUND" : "E_INVALIDARG", stderr);
  },
  exec({ env, workdir = [] }, [name = misuse("Name"), program = misuse("Befehl"), ...args]) {
    if (!existing(name).State.Running) fail("WSLC_E_CONTAINER_NOT_RUNNING");
    if (program === "--") {
      print('OCI runtime exec failed: exec: "--": executable file not found in $PATH');
      process.exit(126);
    }
    const flags = [...variables(env), ...workdir.flatMap((path) => ["--workdir", path])];
    const stdio = ["ignore", "inherit", "inherit"];
    process.exit(
      spawnSync(binary, ["exec", ...flags, name, program, ...args], { stdio }).status ?? 137,
    );
  },
  start(_, [name]) {
    must("start", existing(name).Id);
    print(name);
  },
  stop({ time = ["10"] }, names) {
    for (const name of names) {
      must("stop", "--time", time[0], existing(name).Id);
      print(name);
    }
  },
  kill({ signal = ["KILL"] }, names) {
    for (const name of names) {
      if (!existing(name).State.Running) fail("WSLC_E_CONTAINER_NOT_RUNNING");
      must("kill", "--signal", signal[0], name);
      print(name);
    }
  },
  remove({ force }, names) {
    for (const name of names) {
      if (existing(name).State.Running && !force) fail("WSLC_E_CONTAINER_IS_RUNNING");
      must("rm", "--force", "--time", "0", name);
      print(name);
    }
  },
  list({ all, filter = [], format = ["table"], "no-trunc": whole }, names) {
    if (names.length > 0 || !["json", "table"].includes(format[0])) misuse(names[0] ?? format[0]);
    const filters = filter.flatMap((text) => ["--filter", text]);
    const found = JSON.parse(must("ps", "--format", "json", ...all ? ["--all"] : [], ...filters));
    if (format[0] === "table") {
      return print(["NAME", ...found.map(({ Names }) => Names[0])].join("\n"));
    }
    const records = found.map(({ Id, Names: [Name], Image, State, Labels, Created }) =>
      modern
        ? {
          ID: whole ? Id : Id.slice(0, 12),
          Names: Name,
          Image,
          State: stateOf(State),
          Labels: [
            'com.microsoft.wsl.container.metadata={"V1":{"Flags":0,"Ports":[]}}',
            ...Object.entries(Labels ?? {}).map((label) => label.join("=")),
          ].join(),
          Platform: { architecture: "amd64", os: "linux" },
        }
        : {
          Id,
          Name,
          Image,
          State: ["created", "running", "exited"].indexOf(stateOf(State)) + 1,
          CreatedAt: Created,
          Ports: [],
        }
    );
    if (framing === "array") print(JSON.stringify(records, null, 2));
    else for (const record of records) print(JSON.stringify(record));
  },
  inspect(_, names) {
    const { stdout, status } = podman("container", "inspect", ...names);
    const records = JSON.parse(stdout).map(({ Id, Name, Image, ImageName, State, Config }) => ({
      Id,
      Name: modern ? `/${Name}` : Name,
      Image: modern ? `sha256:${Image}` : ImageName,
      Labels: Config.Labels,
      State: { Status: stateOf(State.Status), Running: State.Running, Health: null },
      Config: modern ? { Image: ImageName, Labels: Config.Labels, Cmd: null } : { Cmd: null },
    }));
    print(JSON.stringify(records, null, 2));
    if (status === 0) return;
    print("Objekt nicht gefunden.", 2);
    process.exit(1);
  },
};

const [word, ...rest] = argv[0] === "container" ? argv.slice(1) : argv;
const verb = ALIASES[word] ?? word;
if (["version", "--version", "-v"].includes(word)) print(`wslc ${release}.0`);
else if (!Object.hasOwn(VERBS, verb)) misuse(word);
else {
  const { flags, names } = parse(verb, rest);
  VERBS[verb](flags, names);
}
