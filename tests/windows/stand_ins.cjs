// Stand-ins for rtk.exe and wslc.exe. Node loads this first, and its own file name says which it is.
// They show that Weir finds and starts a Windows program, and what arguments reach it.
const fs = require("node:fs");
const path = require("node:path");
const process = require("node:process");

const print = (text, stream = 1) => fs.writeSync(stream, text);
const stateFile = path.join(path.dirname(process.execPath), "container.json");
const valuesOf = (flags, args) => args.filter((_, index) => flags.includes(args[index - 1]));

function rtk(verb, args) {
  if (verb !== "rewrite") return print(`[compact] ${[verb, ...args].join(" ")}\n`);
  if (!args[1].startsWith("git ")) process.exit(1);
  print(`rtk ${args[1]}`);
  process.exit(3);
}

/** It keeps one container, which runs nothing: `exec` notes its line in the folder mounted at its cwd. */
function wslc(verb, args) {
  const container = fs.existsSync(stateFile) && JSON.parse(fs.readFileSync(stateFile, "utf8"));
  if (verb === "run" && args.includes("--help")) return print("  --name\r\n  -v,--volume\r\n");
  if (verb === "run") {
    const labels = valuesOf(["--label"], args).map((label) => label.split(/=(.*)/s, 2));
    const [Name] = valuesOf(["--name"], args);
    const volumes = valuesOf(["--volume", "-v"], args);
    const created = { Id: "1", Name, Image: "alpine", Labels: Object.fromEntries(labels), volumes };
    return fs.writeFileSync(stateFile, JSON.stringify(created));
  }
  if (verb === "ps") return print(container ? JSON.stringify({ ...container, State: 2 }) : "");
  if (verb === "container") {
    return print(JSON.stringify([{ ...container, State: { Status: "running" } }]));
  }
  if (verb === "exec") {
    const [id, , cwd, line] = args.slice(args.lastIndexOf("sh") + 1);
    const volume = container.volumes.find((text) => text.endsWith(`:${cwd}`));
    fs.writeFileSync(path.join(volume.slice(0, -cwd.length - 1), "line.txt"), line);
    for (const stream of [1, 2]) print(`\x01${id} begun\x01\x01${id} ended 0\x01`, stream);
  }
}

const program = { "rtk.exe": rtk, "wslc.exe": wslc }[path.basename(process.execPath)];
if (program) {
  // Node has taken the first argument for a script, and made its path absolute.
  program(path.basename(process.argv[1]), process.argv.slice(2));
  process.exit(0);
}
