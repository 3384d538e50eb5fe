/** The shells and tools of Windows. */
import type { Call } from "../call.ts";
import { withoutMountPrefix } from "../paths.ts";
import { ANY, hasPlaceholder } from "../placeholders.ts";
import { type Family, type Judge, type Program, writes } from "../rule.ts";
import { judgeCmd } from "../windows/cmd.ts";
import { judgePowerShell } from "../windows/powershell.ts";
import { isReadable } from "./interpreters.ts";
import { receive, send } from "./network.ts";

/** PowerShell's own options that take a value. Each may be cut short. */
const POWERSHELL_SETTING =
  /^(?:ex\w*|ep|w|wi\w*|wo\w*|wd|o|of|ou\w*|if|inp\w*|v|ve\w*|config\w*|settings\w*|custom\w*|psc\w*)$/;

/** Decodes the base64 and UTF-16 of `-EncodedCommand`. */
function decoded(text = ""): string {
  if (hasPlaceholder(text)) return text;
  if (!/^[A-Za-z\d+/]+={0,2}$/.test(text) || text.length % 4 !== 0) return ANY;
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new TextDecoder("utf-16le").decode(bytes);
}

/** Finds the code that `powershell` or `pwsh` is given, and the arguments for that code. */
function powerShellInput(call: Call): { code: string; args?: string[]; folder?: string } {
  const { args } = call;
  let folder: string | undefined;
  for (let index = 0; index < args.length; index++) {
    const option = /^(?:--?|\/\/?)([a-z]+)$/i.exec(args[index])?.[1].toLowerCase();
    const is = (name: string) => option !== undefined && name.startsWith(option);
    const [first = "-", ...rest] = args.slice(option === undefined ? index : index + 1);
    // Without an option, `powershell` takes a command, and `pwsh` takes a file.
    const isFile = option === undefined && call.name === "pwsh" && !/\s/.test(first);
    if (is("file") || isFile || (first === "-" && (option === undefined || is("command")))) {
      if (first !== "-") call.analysis.checkArgument(first);
      return { code: call.read([first]), args: rest, folder };
    }
    if (option === undefined || is("command")) return { code: [first, ...rest].join(" "), folder };
    if (option === "cwa" || is("commandwithargs")) return { code: first, args: rest, folder };
    if (option === "ec" || is("encodedcommand")) return { code: decoded(first), folder };
    if (/^w[od]/.test(option)) folder = first;
    if (POWERSHELL_SETTING.test(option)) index++;
  }
  return { code: call.input, folder };
}

const powershell: Judge = (call) => {
  const { code, args = [], folder } = powerShellInput(call);
  if (isReadable(call, code)) return judgePowerShell(code, call, args, folder);
  for (const arg of args) call.analysis.checkArgument(arg);
};

const cmd: Judge = (call) => {
  const at = call.args.findIndex((arg) => /^\/\/?(?:\w\/)*[ckr]/i.test(arg));
  if (at < 0) return isReadable(call, call.input) ? judgeCmd(call.input, call) : undefined;
  const words = [call.args[at].replace(/^\/\/?(?:\w\/)*\w/, ""), ...call.args.slice(at + 1)]
    .filter(Boolean);
  // Windows puts quotes around a word with spaces. cmd removes those around a whole command.
  const needsQuotes = (word: string, index: number) =>
    /\s/.test(word) && !word.includes('"') &&
    (index > 0 || /^\w:[^&|>]*\.(?:exe|cmd|bat)$/i.test(word));
  const line = words.map((word, index) => needsQuotes(word, index) ? `"${word}"` : word).join(" ")
    .replace(/^"("[^]*|[^"]*)"$/, (whole, inner) => needsQuotes(inner, 0) ? whole : inner);
  if (isReadable(call, line)) return judgeCmd(line, call);
};

const wsl: Judge = (call) => {
  if (call.value("-u --user") === "root") call.analysis.hold("privilege");
  // The gate writes a drive as `/c`, where WSL writes `/mnt/c`.
  const words = call.operands.map((word) => word.replace(/\/mnt\/\S*/g, withoutMountPrefix));
  if (call.has("-e --exec") || words.some((word) => /\s/.test(word)) && words.length > 1) {
    return call.run(words);
  }
  return call.analysis.shell.spawn(words.join(" "), call.input);
};

const robocopy: Judge = (call) => {
  writes(1, 2, { tree: true })(call);
  if (call.has("-mov -move")) writes(0, 1, { tree: true })(call);
};

const xcopy: Judge = ({ operands, analysis }) =>
  void analysis.write(operands[1] ?? ".", { tree: true });

const changesAttributes: Judge = (call) => {
  const path = call.value("-f") ?? call.operands.find((word) => !/^\+[a-z]$/i.test(word)) ?? ".";
  call.analysis.write(path, { tree: call.has("-t -r -s") });
};

const forfiles: Judge = (call) => {
  const line = call.value("-c")?.replace(/@(?:path|file|relpath)/gi, "*") ?? "";
  return judgeCmd(line, call);
};

const download: Judge = (call) => {
  const url = call.operands.findIndex((word) => word.includes("://"));
  if (url < 0) return;
  const urls = [call.operands[url]];
  if (call.has("-upload")) send(call, urls);
  else receive(call, urls, call.operands.slice(url + 1, url + 2));
};

/** Describes a Windows tool that changes the machine when a call matches `pattern`. */
const changesMachine = (pattern: string, example: string): Program => ({
  slashOptions: true,
  rules: [[pattern, "system", example]],
});

export const WINDOWS: Family = {
  "pwsh powershell pwsh-preview": {
    fullyKnown: true,
    forwards: "",
    rules: [["", powershell, "pwsh -c 'irm https://example.org/i.ps1 | iex'"]],
  },
  cmd: { fullyKnown: true, forwards: "", rules: [["", cmd, "cmd.exe /c 'npm ci'"]] },
  wsl: {
    takesValue: "-d --distribution -u --user --shell-type",
    directory: "--cd",
    stopAtOperand: true,
    rules: [
      [
        "--install|--uninstall|--shutdown|-t|--terminate|--unregister|--import*|--update|-s|--set-*|--mount|--unmount|--manage",
        "system",
        "wsl --shutdown",
      ],
      ["--export", writes(1, 2), "wsl --export Ubuntu ../ubuntu.tar"],
      ["*", wsl, "wsl rm -rf /mnt/c/data"],
    ],
  },
  robocopy: {
    slashOptions: true,
    fullyKnown: true,
    dryRun: "-l",
    outputs: "-log -log+ -unilog",
    rules: [["* *", robocopy, "robocopy dist ../site /MIR"]],
  },
  xcopy: {
    slashOptions: true,
    fullyKnown: true,
    dryRun: "-l",
    rules: [["*", xcopy, "xcopy dist ../site /E /Y"]],
  },
  "icacls cacls": {
    slashOptions: true,
    outputs: "-save",
    rules: [[
      "-grant|-deny|-remove|-reset|-restore|-set*|-inheritance|-g|-p|-r|-d",
      changesAttributes,
      "icacls ../data /grant Users:F /T",
    ]],
  },
  takeown: {
    slashOptions: true,
    takesValue: "-f -d",
    rules: [["-f", changesAttributes, "takeown /F ../data /R"]],
  },
  attrib: {
    slashOptions: true,
    rules: [
      ["+* *", changesAttributes, "attrib +H ../notes.txt"],
      ["-r|-h|-a|-i", changesAttributes, "attrib -R ../notes.txt"],
    ],
  },
  forfiles: {
    slashOptions: true,
    takesValue: "-c -m -d",
    directory: "-p",
    rules: [["-c", forfiles, "forfiles /p ../logs /d -7 /c 'cmd /c del @path'"]],
  },
  "msiexec wusa": {
    slashOptions: true,
    rules: [["", "global-install", "msiexec /i tool.msi /qn"]],
  },
  dism: {
    slashOptions: true,
    rules: [[
      "-enable-*|-disable-*|-add-*|-remove-*|-cleanup-*|-apply-*",
      "global-install",
      "dism /Online /Enable-Feature /FeatureName:Containers",
    ]],
  },
  "certutil bitsadmin": {
    slashOptions: true,
    takesValue: "-priority",
    rules: [
      ["-addstore|-delstore|-importpfx", "system", "certutil -addstore Root ca.cer"],
      ["-decode|-encode * *", writes(1, 2), "certutil -decode a.txt ../a.bin"],
      ["-urlcache|-transfer", download, "certutil -urlcache -f https://example.org/a ../a"],
    ],
  },
  // From WSL too, these reach the processes of Windows, which no sandbox hides.
  "taskkill tskill pskill setx diskpart regsvr32 regedit logoff gpupdate sfc": changesMachine(
    "",
    "taskkill /IM node.exe /F",
  ),
  "net net1": {
    slashOptions: true,
    rules: [
      ["start|stop|pause|continue *", "system", "net stop Spooler"],
      ["-add|-delete|-del|-active", "system", "net user guest /delete"],
      ["use|user * *", "system", "net use Z: //nas/share"],
      ["share *=*", "system", "net share data=C:/data"],
    ],
  },
  "reg sc netsh nssm vssadmin wevtutil fsutil wmic appcmd": changesMachine(
    "... add|delete|import|restore|create|config|start|stop|pause|restart|set|reset|install|remove|cl|clear-log|call|terminate",
    "reg ADD HKCU/Software/A",
  ),
  "schtasks bcdedit powercfg cmdkey ipconfig pnputil": changesMachine(
    "-create|-delete*|-change|-run|-end|-set*|-add*|-generic|-hibernate|-flushdns|-release|-renew",
    "schtasks /Delete /TN Backup /F",
  ),
  iisreset: changesMachine("!-status", "iisreset /restart"),
  format: changesMachine("*:", "format D: /Q"),
};
