import { messageOf, stopIfAborted } from "../../../core/errors.ts";
import { visible } from "../../../core/text.ts";
import { VERSION } from "../../version.ts";
import type { Invocation, Outcome } from "../invocation.ts";
import { open, USUAL_CELLS } from "../open.ts";
import { type Finding, PROBES } from "../probes.ts";
import type { Look } from "../screen.ts";
import { wrap } from "../wrap.ts";

interface Check extends Finding {
  name: string;
}

const STYLES = { ok: "green", note: "yellow", fail: "red" } as const;

export async function doctor(invocation: Invocation): Promise<Outcome> {
  const { screen, host, flags, signal } = invocation;
  const checks: Check[] = [];
  const report = (name: string, finding: Finding) => {
    stopIfAborted(signal);
    checks.push({ name, ...finding });
    if (!flags.json) screen.print(render(checks.at(-1)!, screen.look()));
  };
  const failed = (error: unknown): Finding => ({ state: "fail", detail: messageOf(error) });

  report("weir", { state: "ok", detail: `${VERSION} on ${host.version}` });
  await using opened = await open(invocation, { cells: USUAL_CELLS }).catch((error) => {
    report("settings", failed(error));
    return undefined;
  });
  for (const [name, probe] of opened ? Object.entries(PROBES) : []) {
    const finding = await (async () => await probe(opened!, invocation))().catch(failed);
    if (finding) report(name, finding);
  }
  const ok = checks.every(({ state }) => state !== "fail");
  const works = checks.some(({ unconfined }) => unconfined)
    ? "Weir works here, but with no sandbox: a script can write anywhere that you can."
    : "Weir works here.";
  return {
    text: ok ? `\n${works}` : '\nMend what is marked "fail", and run this again.',
    data: { ok, checks },
    status: ok ? 0 : 1,
  };
}

/** A row, with its words wrapped under one another at a terminal. */
function render({ name, state, detail }: Check, { paint, columns = Infinity }: Look): string {
  const indent = 18;
  const lines = wrap(visible(detail.replace(/\s+/g, " ")), columns - indent);
  const start = `${paint(STYLES[state], state.padEnd(5))}${paint("bold", name.padEnd(indent - 5))}`;
  return start + lines.join(`\n${" ".repeat(indent)}`);
}
