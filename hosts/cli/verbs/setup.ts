import { causeOf, WeirError } from "../../../core/errors.ts";
import { absolute, createDurably, replaceWith } from "../../../core/files.ts";
import { resolveLinks } from "../../../core/links.ts";
import { below } from "../../../core/platform.ts";
import { quote } from "../../../core/shell/quote.ts";
import { dirname, join } from "../../../core/std/path.ts";
import { quoted, visibleLines } from "../../../core/text.ts";
import { mcpSettings } from "../../mcp/settings.ts";
import { commandFor } from "../arguments.ts";
import { hostName } from "../../host_names.ts";
import type { Invocation, Outcome } from "../invocation.ts";
import { addTo, type Content, spell } from "../merge_settings.ts";
import { type OpenedStage, openStage, USUAL_CELLS } from "../open.ts";
import { REGISTRATIONS } from "../registrations.ts";
import type { Settings } from "../settings.ts";
import { permissionsOf } from "./permissions.ts";

export async function setup(invocation: Invocation): Promise<Outcome> {
  const { words: [typed], flags, screen } = invocation;
  const name = hostName(typed, Object.keys(REGISTRATIONS));
  await using opened = await openStage(invocation, { cells: USUAL_CELLS });
  // A wrong setting or workspace is easier to read here than in a host's log.
  mcpSettings(opened.settings.config);
  const { workspace, noSandbox } = (await opened.sluice.status({ drift: false })).data;

  const [command, ...args] = serverCommand(invocation, opened, workspace);
  const { title, files, notes, lacksForms } = REGISTRATIONS[name](command, args);
  if (noSandbox) notes.push(noSandbox);
  const written = flags.write ? await write({ ...opened.settings, workspace }, files) : [];

  const { paint } = screen.look();
  const toWrite = commandFor(invocation, `setup ${quote(name)} --write`);
  const paragraphs = flags.write ? [`Wrote ${written.join(" and ")} for ${title}.`] : [
    visibleLines(`For ${title}, add this to the files of ${workspace}:`),
    ...Object.entries(files).map(([path, content]) =>
      `${paint("bold", `# ${path}`)}\n${visibleLines(spell(content).trimEnd())}`
    ),
    visibleLines(`Nothing was written. To have it done: ${toWrite}`),
  ];
  const watch = visibleLines(
    commandFor({ ...invocation, flags: { home: flags.home } }, "approve --watch"),
  );
  const ending = lacksForms
    ? `${title} cannot show requests, so leave "${watch}" open beside it.`
    : `Requests come to you in the agent's window, or through "${watch}".`;
  return {
    text: [...paragraphs, ...notes, ending].join("\n\n"),
    data: { host: name, command, args, files, notes, written },
  };
}

/** Every path is spelled out, because a host may start its servers anywhere, and with few variables. */
function serverCommand({ host, flags }: Invocation, opened: OpenedStage, workspace: string) {
  const { runtime, home } = opened.settings;
  return [
    ...host.restart(permissionsOf(opened)),
    ...["mcp", "--approval", "operator", "--interrupt", "--workspace", workspace, "--home", home],
    ...flags.stage ? ["--stage", flags.stage] : [],
    ...flags.config ? ["--config", absolute(runtime, flags.config)] : [],
  ];
}

/** Writes nothing unless every file can take its part. */
async function write(
  { runtime, workspace }: Settings,
  files: Record<string, Content>,
): Promise<string[]> {
  const plan = Object.entries(files).map(([name, content]) => {
    const refuse = (cause: string) => {
      const advice = "Nothing was written. Leave out --write to see what to add.";
      return new WeirError("refused", `Cannot add to ${quoted(name)}: ${cause}. ${advice}`);
    };
    const path = resolveLinks(runtime, join(workspace, name));
    if (below(runtime.os, workspace, path) === undefined) {
      throw refuse("it leads out of the project");
    }
    let old;
    try {
      // A byte order mark stays, and bytes that are not UTF-8 are never rewritten.
      const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
      old = runtime.lstat(path) && decoder.decode(runtime.read(path, { regular: true }));
    } catch (error) {
      throw refuse(error instanceof TypeError ? "it is not UTF-8 text" : causeOf(error));
    }
    const text = addTo(old, content);
    if (text === undefined) throw refuse("it cannot be read, or holds settings that would be lost");
    return { path, text };
  });
  for (const { path, text } of plan) {
    const mode = runtime.lstat(path)?.mode ?? 0o644;
    runtime.makeFolder(dirname(path), { recursive: true });
    await replaceWith(runtime, path, (draft) => createDurably(runtime, draft, text, mode));
  }
  return Object.keys(files);
}
