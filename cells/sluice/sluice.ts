import type { Cell } from "../../core/cell.ts";
import { WeirError } from "../../core/errors.ts";
import { sluiceCommand } from "./command.ts";
import type { SluiceEvents } from "./data.ts";
import { guard } from "./guard.ts";
import { HELP } from "./help.ts";
import { deliverNotes, leaveNote, takeNotes } from "./notes/delivery.ts";
import { load } from "./operations/load.ts";
import { permissions } from "./permissions.ts";
import { Project } from "./project.ts";
import { schema, type Settings, type SluiceSettings } from "./settings.ts";
import { type SluiceTools, toolsOf } from "./tools.ts";
import type { SluiceVerbs } from "./verbs.ts";

/** The sluice cell, with the operator's verbs as methods. */
export interface SluiceCell extends Cell<SluiceTools, SluiceEvents, Settings>, SluiceVerbs {}

/**
 * Makes the sluice cell.
 *
 * @example
 * ```ts
 * import { createWeir, sluice } from "@weir/cells";
 *
 * const [workspace, home] = [await Deno.makeTempDir(), await Deno.makeTempDir()];
 * await using weir = await createWeir({ cells: [sluice({ workspace })], home });
 * await weir.call("sluice_run", { command: "echo hello > greeting.txt" });
 * console.log((await weir.call("sluice_diff")).text);
 * await weir.call("sluice_apply", { selection: "all" });
 * ```
 */
export function sluice(settings: SluiceSettings): SluiceCell {
  let started: Project | undefined;
  function project(): Project {
    if (started) return started;
    throw new WeirError("usage", "This sluice cell is not in a Weir. Pass it to createWeir first.");
  }

  const verbs: SluiceVerbs = {
    status: async (how = {}) => (await load.status()).status(project(), how),
    log: async () => (await load.status()).log(project().store),
    stages: async () => (await load.otherStages()).stages(project()),
    diff: async (how = {}) => (await load.diff()).diff(project(), how),
    patch: async (how = {}) => (await load.diff()).patch(project(), how),
    apply: async (chosen, how = {}) => (await load.apply()).apply(project(), chosen, how),
    commits: async (how = {}) => (await load.commits()).commits(project(), how),
    land: async (how = {}) => (await load.land()).land(project(), how),
    discard: async (chosen, how = {}) => (await load.discard()).discard(project(), chosen, how),
    restore: async (how = {}) => (await load.restore()).restore(project(), how),
    sync: async (how = {}) => (await load.sync()).sync(project(), how),
    undo: async (how = {}) => (await load.undo()).undo(project(), how),
    steps: async (how = {}) => (await load.steps()).steps(project(), how),
    rewind: async (step, how = {}) => (await load.steps()).rewind(project(), step, how),
    recordStep: async (label) => (await load.steps()).recordStep(project(), label),
    note: async (message) => await leaveNote(project(), message),
    takeNotes: () => takeNotes(project()),
    check: async (command, how = {}) =>
      (await import("./operations/check.ts")).check(project(), command, how),
    revise: async (path, change, how = {}) =>
      (await load.files()).revise(project(), path, change, how),
    enter: async (argv, how = {}) => (await load.run()).enter(project(), argv, how),
  };

  return {
    ...verbs,
    name: "sluice",
    schema,
    settings: settings ?? {},
    tools: toolsOf(project),
    commands: [sluiceCommand(verbs)],
    help: { topic: "sluice", text: HELP },
    startsJobs: true,
    permissions,
    async start(context, checked) {
      started = await Project.start(context, checked);
      started.isStageNamed = settings?.stage !== undefined || checked.stage !== "default";
      context.bus.wrap("exec", "guard", guard(started));
      context.bus.wrap("tool", "observe", deliverNotes(started));
    },
    async stop() {
      await started?.idle();
      started?.leaveSandbox();
    },
  };
}
