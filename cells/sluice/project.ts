import type { CellContext } from "../../core/cell.ts";
import { announceWait } from "../../core/claims.ts";
import { causeOf, isDiskFull, lacksPermission, WeirError } from "../../core/errors.ts";
import { absolute, makePrivateFolder } from "../../core/files.ts";
import { resolveLinks } from "../../core/links.ts";
import { below, fromShellPath, isAbsoluteOn } from "../../core/platform.ts";
import type { Answer } from "../../core/result.ts";
import { isAbsolute, join, resolve } from "../../core/std/path.ts";
import { quoted } from "../../core/text.ts";
import type { ToolCall } from "../../core/tool.ts";
import { resolveAllowPaths } from "./allow_paths.ts";
import type { SluiceEvents } from "./data.ts";
import type { SandboxState } from "./isolation/isolation.ts";
import type { IsolationName, Settings } from "./settings.ts";
import { newsOf } from "./notes/delivery.ts";
import { Notes } from "./notes/notes.ts";
import type { BaseFile } from "./stage/base_file.ts";
import { openStage } from "./stage/open.ts";
import { StageStore } from "./stage/store.ts";
import type { Stage } from "./stage/stage.ts";
import type { Recorder } from "./steps/recorder.ts";
import type { VerbOptions } from "./verbs.ts";

export interface StageOptions extends VerbOptions {
  /** Creates a stage if there is none. */
  create?: boolean;
  /** Opens the stage even if the disk is too full to finish a journal. */
  evenIfFull?: boolean;
}

/** One workspace and stage name, as one Weir sees it. Every verb reaches the stage through here, under its lock. */
export class Project {
  readonly context: CellContext<SluiceEvents>;
  /** `workspace` is its real path. */
  readonly settings: Settings;
  readonly store: StageStore;
  readonly notes: Notes;
  /** Other paths by which the workspace was named. */
  readonly aliases: string[];
  /** The isolations that have been seen to work. */
  readonly usable = new Set<IsolationName>();
  readonly sandbox: SandboxState = {};
  /** False if the caller named no stage, so that the default one is used. */
  isStageNamed = false;
  /** When a command last began or ended here, and what `lastApply` returned when it began. */
  lastUse = { at: 0, apply: 0 };
  #notices = new Set<string>();
  /** The base as the last verb left it, so that the next need not read it again. */
  #baseFile?: BaseFile;
  #recorder?: Recorder;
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
    this.notes = new Notes(store);
    this.watchStore(store);
    store.onTransaction = async (...args) =>
      await (await this.recorder()).aroundTransaction(...args);
  }

  /** Loads when first used, so that `status` does not wait for it. */
  async recorder(): Promise<Recorder> {
    const { Recorder } = await import("./steps/recorder.ts");
    return this.#recorder ??= new Recorder(this);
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

    const store = StageStore.of(runtime, home, workspace, settings.stage);
    const aliases = named === workspace ? [] : [named];
    const project = new Project(context, { ...settings, workspace }, store, aliases);
    if (runtime.lstat(store.journalFolder)) await project.#recoverUnlessBusy();
    return project;
  }

  /** Finishes what a dead process left. If the stage stays locked, the journal is a live process's. */
  async #recoverUnlessBusy(): Promise<void> {
    const busy = new AbortController();
    const stopListening = this.context.bus.on("lock:waiting", () => busy.abort());
    // A stage that cannot be opened says so when it is asked for.
    await this.withStage({ signal: busy.signal }, () => {}).catch(() => {});
    stopListening();
  }

  /** Makes a store report its waits and removals on the bus. */
  watchStore(store: StageStore): StageStore {
    store.onWait = (what) => announceWait(this.context, what);
    store.onRemove = (folder) => {
      if (this.sandbox.keeper?.proc.startsWith(folder)) this.leaveSandbox();
      this.#recorder?.release(folder);
      this.context.bus.emit("sluice:removed", { folder });
    };
    return store;
  }

  /** Returns the stores of every stage in Weir's home, other than this one. */
  otherStores(): StageStore[] {
    const { runtime, home } = this.context;
    return StageStore.all(runtime, resolveLinks(runtime, home))
      .filter(({ folder }) => folder !== this.store.folder).map((store) => this.watchStore(store));
  }

  /** Returns a caller's path as one below the workspace, by its spelling alone. Undefined when it is outside. */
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
    return resolveAllowPaths(this.context.runtime, this.settings.allow_paths);
  }

  /** Whether a call must wait for a person before it opens the gate, applies, undoes or discards. */
  needsApproval(call: ToolCall | undefined): call is ToolCall {
    return this.settings.approval === "operator" && call !== undefined && !call.operator;
  }

  /** Runs `work` on the open stage, under the lock. The stage is undefined if there is none. */
  async withStage<T>(
    options: StageOptions,
    work: (stage: Stage | undefined, isNew?: boolean) => T | Promise<T>,
  ): Promise<T> {
    const { store } = this;
    if (!options.create && !store.exists) return await work(undefined);
    return await this.locked(options.signal, async () => {
      let folder = store.current();
      const isNew = folder === undefined && options.create;
      if (isNew) {
        const { createStage } = await import("./operations/create.ts");
        ({ folder, baseFile: this.#baseFile } = await createStage(this, options));
      }
      using stage = folder === undefined ? undefined : await this.open(folder, options);
      const result = await this.#withNews(options, () => work(stage, isNew));
      if (!stage) return result;
      // The verb has happened, and a pack that could not be compacted is as good as before.
      if (store.current() === folder) await stage.compact().catch(() => {});
      this.#baseFile = stage.baseFile;
      return result;
    });
  }

  /** Runs `work`. If the operator is the caller, the agent gets a message for each thing that it logs. */
  async #withNews<T>({ session }: VerbOptions, work: () => T | Promise<T>): Promise<T> {
    const news: string[] = [];
    if (session === undefined) this.store.onLog = (entry) => news.push(...newsOf(entry));
    try {
      return await work();
    } finally {
      this.store.onLog = undefined;
      // The verb has happened, whether or not the agent can be told.
      for (const text of news) await this.notes.addNews(text).catch(() => {});
    }
  }

  /** Runs `work` while no other verb does, in any process. */
  locked<T>(signal: AbortSignal | undefined, work: () => T | Promise<T>): Promise<T> {
    const { store } = this;
    const running = store.locked(() => {
      store.sweep();
      return work();
    }, signal).catch((cause) => {
      if (cause instanceof WeirError || !isDiskFull(cause)) throw cause;
      throw new WeirError("failed", `Cannot use the stage. ${store.fullDiskAdvice}`, { cause });
    }).finally(() => this.#busy.delete(running));
    this.#busy.add(running);
    return running;
  }

  /** Lets the stage's shared processes end, unless another Weir uses them. */
  leaveSandbox(): void {
    this.sandbox.keeper?.release();
    this.sandbox.keeper = undefined;
  }

  /** Resolves once no verb is writing, and stops watching the stage. */
  async idle(): Promise<void> {
    await Promise.allSettled(this.#busy);
    this.#recorder?.release();
  }

  /** Opens a stage, under the lock, and finishes whatever a dead process left half done. */
  async open(folder: string, { evenIfFull }: StageOptions = {}): Promise<Stage> {
    const { store, settings: { workspace } } = this;
    const stage = await openStage(store, folder, { workspace, known: this.#baseFile });
    try {
      this.ensureTree(folder, stage.tree.root);
      if (store.runtime.lstat(store.journalFolder)) {
        const { recover } = await import("./apply/transaction.ts");
        this.notify(...await recover(store, stage));
      }
      if (stage.record.repositories.some(({ refs }) => refs === null)) {
        const { refreshRepositories } = await import("./git/repositories.ts");
        await refreshRepositories(stage, {});
      }
    } catch (error) {
      stage[Symbol.dispose]();
      if (!evenIfFull || !isDiskFull(error)) throw error;
    }
    this.#baseFile = stage.baseFile;
    return stage;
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

  /** Keeps notices of what Weir did by itself, for the next answer. */
  notify(...notices: string[]): void {
    for (const notice of notices) this.#notices.add(notice);
  }

  takeNotices(): string[] {
    const notices = [...this.#notices];
    this.#notices.clear();
    return notices;
  }

  /** Returns an answer with those notices in front. */
  withNotices<Data>({ text, data }: Answer<Data>): Answer<Data> {
    return { text: [...this.takeNotices(), text].join("\n"), data };
  }
}
