/** A stage, as the review screen reads it. */
import type { ShownChange } from "../../../cells/sluice/data.ts";
import type { DiffOptions } from "../../../cells/sluice/verbs.ts";
import type { OpenedStage } from "../open.ts";
import type { Contents } from "./state.ts";

/** Which changes are under review. */
export type Scope = Pick<DiffOptions, "paths" | "ignored">;

/** Differs whenever the screen would. An id stands for a change's lines. */
function signatureOf(changes: readonly ShownChange[], notes: readonly string[]): string {
  const facts = changes.map((one) => [one.id, one.number, one.summary, one.conflict, one.steps]);
  return JSON.stringify([facts, notes]);
}

export class StageReader {
  contents: Contents;
  #stage: OpenedStage;
  #scope: Scope;
  #signature?: string;
  /** The notes that sluice gives only once. */
  #notices?: readonly string[];
  /** The files whose changes come with all their context, and those that should. */
  #wide = new Set<string>();
  #wanted = new Set<string>();

  constructor(
    stage: OpenedStage,
    scope: Scope,
    changes: readonly ShownChange[],
    notes: readonly string[],
  ) {
    this.#stage = stage;
    this.#scope = scope;
    this.contents = { changes, notes, steps: new Map(), commits: [] };
  }

  widen(path: string): void {
    this.#wanted.add(path);
  }

  /** Returns the contents, if they have changed. */
  async refresh(): Promise<Contents | undefined> {
    const before = this.contents;
    this.#signature ??= signatureOf(before.changes, before.notes);
    const brief = await this.#diff({ stat: true });
    this.#notices ??= before.notes.filter((note) => !brief.notes.includes(note));
    if (signatureOf(brief.changes, brief.notes) !== this.#signature) {
      const { changes, notes } = await this.#diff({ full: true });
      this.#signature = signatureOf(changes, notes);
      this.#wide.clear();
      this.contents = { ...this.contents, changes, notes: [...this.#notices, ...notes] };
    }
    await this.#addContext();
    return this.contents === before ? undefined : this.contents;
  }

  async #addContext(): Promise<void> {
    const { changes } = this.contents;
    const paths = [...this.#wanted]
      .filter((path) => !this.#wide.has(path) && changes.some((change) => change.path === path));
    if (paths.length === 0) return;
    const wide = await this.#diff({ paths, cwd: undefined, full: true, context: Infinity });
    const byId = new Map(wide.changes.map((change) => [change.id, change]));
    for (const path of paths) this.#wide.add(path);
    this.contents = { ...this.contents, changes: changes.map((one) => byId.get(one.id) ?? one) };
  }

  async #diff(options: DiffOptions) {
    const { sluice, options: { cwd, signal } } = this.#stage;
    return (await sluice.diff({ cwd, signal, paths: this.#scope.paths, peek: true, ...options }))
      .data;
  }
}
