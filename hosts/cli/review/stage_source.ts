/** A stage, as the review screen reads it. */
import type { Review, ShownChange } from "../../../cells/sluice/data.ts";
import type { DiffOptions } from "../../../cells/sluice/verbs.ts";
import { messageOf } from "../../../core/errors.ts";
import { shorten } from "../../../core/text.ts";
import type { OpenedStage } from "../open.ts";
import type { Contents } from "./state.ts";

/** Which changes are under review. */
export type Scope = Pick<DiffOptions, "paths" | "ignored">;

export class StageReader {
  #stage: OpenedStage;
  #scope: Scope;
  #review: Review;
  #contents?: Contents;
  #steps: ReadonlyMap<number, string> = new Map();
  /** The files whose changes come with all their context, and those that should. */
  #wide = new Set<string>();
  #wanted = new Set<string>();

  /** `first` is the review that the screen starts with. */
  constructor(stage: OpenedStage, scope: Scope, first: Review) {
    this.#stage = stage;
    this.#scope = scope;
    this.#review = first;
  }

  widen(path: string): void {
    this.#wanted.add(path);
  }

  /** Returns the same object for as long as nothing changes. */
  async read(): Promise<Contents> {
    if (this.#contents) {
      const { version } = this.#review;
      const review = await this.#diff({ ...this.#scope, since: version });
      if (review.version !== version) [this.#review, this.#contents] = [review, undefined];
    }
    return this.#contents = await this.#withContext(this.#contents ?? await this.#complete());
  }

  async #complete(): Promise<Contents> {
    const { sluice, options: { signal } } = this.#stage;
    const { changes, notes } = this.#review;
    this.#wide.clear();
    // The changes can be reviewed even when the stage's repository is broken.
    const history = await sluice.commits({ signal, peek: true }).then(
      ({ data }) => data.commits.length > 0 ? data : { commits: [], notes: [] },
      (error) => ({ commits: [], notes: [messageOf(error)] }),
    );
    const allNotes = [...new Set([...notes, ...history.notes])];
    return { changes, notes: allNotes, commits: history.commits, steps: await this.#labels() };
  }

  async #labels(): Promise<ReadonlyMap<number, string>> {
    const { sluice, options: { signal } } = this.#stage;
    const isKnown = ({ steps = [] }: ShownChange) => steps.every((step) => this.#steps.has(step));
    if (this.#review.changes.every(isKnown)) return this.#steps;
    const { steps } = (await sluice.steps({ signal, peek: true })).data;
    return this.#steps = new Map(steps.map(({ number, label }) => [number, shorten(label, 200)]));
  }

  async #withContext(contents: Contents): Promise<Contents> {
    const isShown = (path: string) => contents.changes.some((change) => change.path === path);
    const paths = [...this.#wanted].filter((path) => !this.#wide.has(path) && isShown(path));
    if (paths.length === 0) return contents;
    const wide = await this.#diff({ paths, cwd: undefined, context: Infinity });
    const byId = new Map<string, ShownChange>(wide.changes.map((change) => [change.id, change]));
    for (const path of paths) this.#wide.add(path);
    return { ...contents, changes: contents.changes.map((one) => byId.get(one.id) ?? one) };
  }

  async #diff(options: DiffOptions): Promise<Review> {
    const { sluice, options: { cwd, signal } } = this.#stage;
    return (await sluice.diff({ cwd, signal, full: true, peek: true, ...options })).data;
  }
}
