import type { CellContext } from "../../core/cell.ts";
import { causeOf, lacksPermission, WeirError } from "../../core/errors.ts";
import { absolute, makePrivateFolder, resolveLinks } from "../../core/files.ts";
import { below, fromShellPath, isAbsoluteOn } from "../../core/platform.ts";
import type { Answer } from "../../core/result.ts";
import { isAbsolute, join, resolve } from "../../core/std/path.ts";
import { quoted } from "../../core/text.ts";
import type { ToolCall } from "../../core/tool.ts";
import type { SluiceEvents } from "./data.ts";
import type { IsolationName, Settings } from "./settings.ts";
import type { StageRecord } from "./stage/record.ts";
import { StageStore } from "./stage/store.ts";
import { Stage } from "./stage/stage.ts";
import type { VerbOptions } from "./verbs.ts";

/** One workspace and stage name, as one Weir sees it. Every verb reaches the stage through here, under its lock. */
export class Project {
  readonly context: CellContext<SluiceEvents>;
  /** `workspace` is its real path. */
  readonly settings: Settings;
  readonly store: StageStore;
  /** Other paths by which the workspace was named. */
  readonly aliases: string[];
  /** The isolations that have been seen to work. */
  readonly usable = new Set<IsolationName>();
  /** When a command last began or ended here, and which apply had been the last by then. */
  lastUse = { at: 0, apply: 0 };
  #notices: string[] = [];
  #busy = new Set<Promise<unknown>>();

  private constructor(
    context: CellContext<SluiceEvents>,
    settings: Settings,
    store: StageStore,
    aliases: string[],
  ) {
    this.context = context;
    this.settings = settings;
    this.store = store;
    this.aliases = aliases;
  }

  static async start(context: CellContext<SluiceEvents>, settings: Settings): Promise<Project> {
    const { runtime } = context;
    const named = absolute(runtime, settings.workspace);
    const refuse = (cause: string) =>
      new WeirError("usage", `Cannot use ${quoted(named)} as the workspace: ${cause}.`);
    let workspace;
    try {
      workspace = runtime.realPath(named);
    } catch (error) {
      throw lacksPermission(error) ? error : refuse(causeOf(error));
    }
    if (workspace === undefined) throw refuse("there is no such folder");
    if (runtime.lstat(workspace)?.type !== "folder") throw refuse("it is a file, not a folder");
    const home = resolveLinks(runtime, context.home);
    if (below(runtime.os, workspace, home) !== undefined) {
      const advice = "Choose the project's own folder, or set WEIR_HOME";
      throw refuse(`Weir's home, ${quoted(home)}, is inside it. ${advice}`);
    }
    if (below(runtime.os, home, workspace) !== undefined) throw refuse("it is inside Weir's home");

    const store = await StageStore.of(runtime, home, workspace, settings.stage);
    const aliases = named === workspace ? [] : [named];
    const project = new Project(context, { ...settings, workspace }, store, aliases);
    // A stage that cannot be opened says so when it is asked for.
    if (runtime.lstat(store.journalFolder)) await project.withStage({}, () => {}).catch(() => {});
    return project;
  }

  /** A caller's path as one below the workspace, by its spelling alone. Undefined when it is outside. */
  locate(path: string, cwd = ""): string | undefined {
    const { os } = this.context.runtime;
    if (path.includes("\0")) return undefined;
    const native = (text: string) =>
      isAbsoluteOn(os, text) || !isAbsolute(text) ? text : fromShellPath(os, text);
    const full = resolve(this.settings.workspace, native(cwd), native(path));
    const roots = [this.settings.workspace, ...this.aliases];
    return roots.map((root) => below(os, root, full)).find((rest) => rest !== undefined);
  }

  /** As `locate`, but throws a `usage` error that says what could not be done. */
  inside(action: string, path: string, cwd?: string): string {
    const found = this.locate(path, cwd);
    if (found !== undefined) return found;
    const cause = `it is outside the workspace, ${quoted(this.settings.workspace)}`;
    throw new WeirError("usage", `Cannot ${action} ${quoted(path)}: ${cause}.`);
  }

  allowPaths(): string[] {
    const { runtime } = this.context;
    return this.settings.allow_paths.map((path) => resolveLinks(runtime, absolute(runtime, path)));
  }

  /** Whether a call must wait for a person before it opens the gate, applies, undoes or discards. */
  needsApproval(call: ToolCall | undefined): call is ToolCall {
    return this.settings.approval === "operator" && call !== undefined && !call.operator;
  }

  requireApproval(call: ToolCall, question: { title: string; detail: string }): Promise<void> {
    return this.context.approvals.require(call, {
      ...question,
      seconds: this.settings.approval_seconds,
    });
  }

  /** Runs `work` on the open stage, under the lock. With `take`, there is always a stage. */
  async withStage<T>(
    options: VerbOptions & { take?: boolean },
    work: (stage: Stage | undefined) => T | Promise<T>,
  ): Promise<T> {
    const { store } = this;
    if (!options.take && !store.exists) return await work(undefined);
    return await this.locked(options.signal, async () => {
      let folder = store.current();
      if (options.take) {
        folder ??= await (await import("./operations/acquire.ts")).createStage(this, options);
      }
      using stage = folder === undefined ? undefined : await this.open(folder);
      const result = await work(stage);
      // The verb has happened, and a pack that could not be compacted is as good as before.
      if (store.current() === folder) await stage?.compact().catch(() => {});
      return result;
    });
  }

  /** Runs `work` while no other verb does, in any process. */
  locked<T>(signal: AbortSignal | undefined, work: () => T | Promise<T>): Promise<T> {
    const running = this.store.locked(() => {
      this.store.sweep();
      return work();
    }, signal).finally(() => this.#busy.delete(running));
    this.#busy.add(running);
    return running;
  }

  /** Resolves once no verb is writing. */
  async idle(): Promise<void> {
    await Promise.allSettled(this.#busy);
  }

  /** Opens a stage, under the lock, and finishes whatever a dead process left half done. */
  async open(folder: string): Promise<Stage> {
    const stage = Stage.open(this.context.runtime, folder);
    try {
      this.ensureTree(folder, stage.tree.root);
      if (this.isUnsettled(stage.record)) {
        const { recover } = await import("./apply/transaction.ts");
        this.notify(...await recover(this.store, stage));
      }
      if (this.isUnsettled(stage.record)) {
        const { refreshRepositories } = await import("./git/repositories.ts");
        await refreshRepositories(stage, {});
      }
      return stage;
    } catch (error) {
      stage[Symbol.dispose]();
      throw error;
    }
  }

  /** Whether a journal, or a copy of a repository, was left unfinished. */
  isUnsettled({ repositories }: StageRecord): boolean {
    return !!this.context.runtime.lstat(this.store.journalFolder) ||
      repositories.some(({ refs }) => refs === null);
  }

  /** A command may have removed the folder that it ran in, or put a link in its place. */
  ensureTree(folder: string, tree: string): void {
    const { runtime } = this.context;
    if (runtime.realPath(tree) === tree && runtime.lstat(tree)?.type === "folder") return;
    let path = folder;
    for (const name of below(runtime.os, folder, tree)!.split("/")) {
      path = join(path, name);
      if (runtime.lstat(path)?.type !== "folder") runtime.remove(path);
      makePrivateFolder(runtime, path);
    }
  }

  /** Keeps word of what Weir did by itself, for the next answer. */
  notify(...notices: string[]): void {
    this.#notices.push(...notices);
  }

  takeNotices(): string[] {
    return this.#notices.splice(0);
  }

  /** An answer, led by those notices. */
  withNotices<Data>({ text, data }: Answer<Data>): Answer<Data> {
    return { text: [...this.takeNotices(), text].join("\n"), data };
  }
}
