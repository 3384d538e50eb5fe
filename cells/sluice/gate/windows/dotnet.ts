/** The properties and methods of .NET that PowerShell scripts commonly use. */
import type { Call } from "../call.ts";
import { baseName, parentOf } from "../paths.ts";
import { ANY, DOWNLOADED, NAME, OWN_PID, startsUnknown, SUBPATH, TEMP } from "../placeholders.ts";
import { receive, send } from "../programs/network.ts";
import { SERVICE, stopsProcesses } from "./cmdlets.ts";
import { environmentValue, setEnvironmentValue, splitArguments } from "./shell.ts";

/** Judges `[type]::name(args)`, and returns its value. */
export function judgeStaticMember(call: Call, member: string, args: readonly string[]): string {
  const { analysis } = call;
  const [first = "", second = "", third = ""] = args;
  const is = (pattern: RegExp) => pattern.test(member);
  if (is(/^io\.(?:file|directory)::(?:write|append|create|delete|move|replace|set|openwrite)/)) {
    analysis.write(first, { tree: is(/::(?:delete|move)/) });
    if (is(/::(?:move|replace)/)) analysis.write(second);
  } else if (is(/^io\.file::copy$|zipfile::(?:extractto|createfrom)directory$/)) {
    analysis.write(second, { tree: true });
  } else if (is(/^io\.streamwriter::new$|filesystem::delete(?:file|directory)$/)) {
    analysis.write(first, { tree: true, ifKnown: true });
  } else if (is(/^environment::setenvironmentvariable$/)) {
    if (third === "" || /^process$/i.test(third)) setEnvironmentValue(analysis, first, second);
    else analysis.hold("system");
  } else if (is(/registry::setvalue$/)) analysis.hold("system");
  else if (is(/^diagnostics\.process::start$/)) {
    call.run([first, ...splitArguments(second)], { input: "" });
    return OWN_PID;
  } else if (is(/^io\.path::(?:combine|join|getfullpath)$|^scriptblock::create$/)) {
    return args.join("/");
  } else if (is(/^io\.path::changeextension$/)) return first;
  else if (is(/^io\.path::gettempfilename$/)) return `/tmp/${TEMP}`;
  else if (is(/^io\.path::gettemppath$/)) return `${environmentValue(analysis, "TEMP")}/`;
  else if (is(/^io\.path::get(?:random)?filename|^(?:guid|datetime|math)::/)) return NAME;
  else if (is(/^environment::getfolderpath$/)) return analysis.expandHome(`~/${SUBPATH}`);
  else if (is(/^environment::getenvironmentvariable$/)) return environmentValue(analysis, first);
  else if (is(/^environmentvariabletarget::/)) return member.split("::")[1];
  else if (!is(/::(?:read|exists|get|open(?:read|text))/)) {
    for (const arg of args) analysis.checkArgument(arg);
  }
  return args.some((arg) => arg.includes(DOWNLOADED)) ? DOWNLOADED : ANY;
}

/** Members whose value stands for the same file, process or text as their object. */
const SAME =
  /^(?:\[\]|fullname|path|pspath|providerpath|id|content|value|tostring|trim\w*|tolower)$/;

/** Judges `target.name` or, with `args`, `target.name(args)`. Returns its value. */
export function judgeMember(
  call: Call,
  target: string,
  name: string,
  args?: readonly string[],
): string {
  const { analysis } = call;
  if (SAME.test(name)) return target;
  if (/^(?:base)?name$/.test(name)) return baseName(analysis.posix(target));
  if (/^(?:parent|directory|directoryname)$/.test(name)) return parentOf(analysis.posix(target));
  if (/^(?:length|count|extension)$/.test(name)) return NAME;
  if (args) {
    const [first = "", second = ""] = args;
    if (name === "replace" && first !== "") {
      analysis.charge(target.length * (1 + second.length) / 256);
      return target.replaceAll(first, () => second);
    }
    if (/^download(?:string|data)|^get\w*async$/.test(name)) return receive(call, [first], []);
    if (name === "downloadfile") return receive(call, [first], [second]);
    if (/^upload(?:string|file|data|values)|^(?:post|put|patch|delete)async$/.test(name)) {
      send(call, [first]);
    } else if (name === "kill" || name === "terminate") stopsProcesses(call, [target]);
    else if (target === SERVICE && /^(?:start|stop|pause)$/.test(name)) analysis.hold("system");
    else if (name === "invoke" && target.startsWith(DOWNLOADED)) analysis.hold("remote-code");
    if (/^(?:delete|moveto)$/.test(name) && !startsUnknown(target)) {
      analysis.write(target, { entry: true, tree: true });
    }
    if (/^(?:moveto|copyto|save|saveas)$/.test(name)) analysis.write(first, { ifKnown: true });
  }
  return target.includes(DOWNLOADED) ? DOWNLOADED : ANY;
}
