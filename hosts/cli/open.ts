import type { SluiceVerbs, VerbOptions } from "../../cells/sluice/verbs.ts";
import type { AnyCell } from "../../core/cell.ts";
import { isDisabled } from "../../core/config.ts";
import { WeirError } from "../../core/errors.ts";
import { quoted } from "../../core/text.ts";
import type { Tool } from "../../core/tool.ts";
import { createWeir, type Weir } from "../../core/weir.ts";
import type { Flags } from "./flags.ts";
import type { Invocation } from "./invocation.ts";
import { strayWarnings } from "./sections.ts";
import { loadSettings, type Settings, startFolder } from "./settings.ts";

/** Flags outrank the settings file. */
const CELLS = {
  sluice: async ({ stage, approval, workspace }: Flags, settings: Settings) => {
    // A wrong setting is left in place, for sluice to name with its line.
    const stated = workspace === undefined &&
      "workspace" in Object(settings.config.sections.sluice);
    return (await import("../../cells/sluice/mod.ts"))
      .sluice({ workspace: stated ? undefined! : settings.workspace, stage, approval });
  },
  "tool-break": async ({ interrupt }: Flags) =>
    (await import("../../cells/tool-break/mod.ts")).toolBreak({ interrupt }),
  "rtk-backends": async () => (await import("../../cells/rtk-backends/mod.ts")).rtkBackends(),
  wslc: async () => (await import("../../cells/wslc/mod.ts")).wslc(),
};

export type CellName = keyof typeof CELLS;

/** What a program that runs a model's commands loads. wslc joins only by having a section. */
export const USUAL_CELLS: readonly CellName[] = ["sluice", "tool-break", "rtk-backends"];

export interface OpenOptions {
  /**
   * The cells to load. Those that the settings file names are loaded too, so that mistakes in their
   * sections are reported.
   */
  cells: readonly CellName[];
  /** The cell that the verb is of no use without. */
  needs?: CellName;
  reachable?: boolean;
  tools?: readonly Tool[];
}

/** A started Weir. Disposing of it closes it. */
export interface Opened extends AsyncDisposable {
  weir: Weir;
  settings: Settings;
  cells: Partial<Record<CellName, AnyCell>>;
}

export async function open({ flags, screen }: Invocation, options: OpenOptions): Promise<Opened> {
  const settings = await loadSettings(flags);
  const { runtime, home, config } = settings;
  const { needs, reachable, tools } = options;
  if (needs && isDisabled(needs, config)) {
    throw new WeirError("usage", `${needs} is turned off in ${quoted(config.path)}.`);
  }
  const names = (Object.keys(CELLS) as CellName[]).filter((name) =>
    (options.cells.includes(name) || name in config.sections) && !isDisabled(name, config)
  );
  const cells: AnyCell[] = await Promise.all(names.map((name) => CELLS[name](flags, settings)));
  for (const warning of strayWarnings(config, cells)) screen.remark(warning, "yellow");
  const weir = await createWeir({
    onLockWait: ({ message }) => screen.remark(message, "yellow"),
    cells,
    tools,
    runtime,
    home,
    config,
    reachable,
  });
  return {
    weir,
    settings,
    cells: Object.fromEntries(cells.map((cell) => [cell.name, cell])),
    [Symbol.asyncDispose]: () => weir.close(),
  };
}

/** A started Weir with sluice in it. */
export interface OpenedStage extends Opened {
  sluice: SluiceVerbs;
  /** What each of its verbs is given. */
  options: VerbOptions;
}

export async function openStage(
  invocation: Invocation,
  options: Partial<OpenOptions> = {},
): Promise<OpenedStage> {
  const { flags, signal, screen } = invocation;
  const opened = await open(invocation, { cells: ["sluice"], needs: "sluice", ...options });
  return {
    ...opened,
    sluice: opened.cells.sluice as AnyCell & SluiceVerbs,
    options: { cwd: startFolder(opened.settings, flags), signal, progress: screen.progress },
  };
}
