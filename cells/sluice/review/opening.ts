/** Decides which ignored paths enter the review, and when they leave it. Nothing here writes. */
import { indexStamp } from "../git/refs.ts";
import { trackedFiles } from "../git/tracked.ts";
import type { Settings } from "../settings.ts";
import { type Capture, type CaptureRules, survey } from "../stage/capture.ts";
import type { Opening } from "../stage/coverage.ts";
import { type Matcher, matcherOf } from "../stage/ignore_rules.ts";
import { type IgnoredIndex, ignoredRow, isUntouched, stampRoots } from "../stage/ignored_index.ts";
import { type Item, same } from "../stage/item.ts";
import { childOf, isUnder, isWithin, parentOf, withAncestors } from "../stage/paths.ts";
import type { Stage, StageState } from "../stage/stage.ts";
import { stampOf, UNKNOWN } from "../stage/stamp.ts";
import type { DiskItem } from "../stage/tree.ts";
import { movedIntoIgnored } from "./moved.ts";

/** A file is applied from memory. */
const LARGEST_BYTES = 1024 ** 3;

export interface ReviewRequest {
  /** Paths that the reader named. */
  named?: readonly string[];
  /** Whether the reader wants every changed ignored file. */
  ignored?: boolean;
  signal?: AbortSignal;
}

export interface StageCapture {
  /** The stage's state, with whatever this capture opened. It is not stored. */
  state: StageState;
  capture: Capture;
  /** The changed paths that are opened only because this request named them. */
  opened: Set<string>;
}

/** Captures the staged tree, with the ignored files that belong in the review. */
export async function captureStage(
  stage: Stage,
  settings: Pick<Settings, "exclude">,
  request: ReviewRequest,
): Promise<StageCapture> {
  const rules = { excludes: matcherOf(settings.exclude), signal: request.signal };
  const ignores = await stage.ignoreRules(stage.tree);
  const read = ({ base, coverage }: StageState) =>
    stage.capture(stage.tree, base, {
      ...rules,
      ignores,
      keep: coverage.opened.keys(),
      maxFileBytes: LARGEST_BYTES,
    });
  const capture = await read(stage.state);

  const named = ignoredAmong(stage, capture, ignores, request);
  // Half of a build or of an install must not land, so a folder that was named stays open whole.
  const others = [...stage.coverage.namedPaths(), ...await movedIntoIgnored(stage, capture, rules)];
  const { tracked, gitIndexes } = newlyTracked(stage, capture);
  const added = capture.items.map(({ path }) => path).filter((path) => !stage.base.has(path));
  const index = await indexFor(stage, [...named, ...others, ...tracked, ...added], rules);
  const opened = await changedUnder(stage, index, named, rules);
  const related = await changedUnder(stage, index, others, rules);
  const withChanges = withAncestors([...opened, ...related]);
  const openings = [
    ...tagged(named.filter((path) => withChanges.has(path)), "named"),
    ...tagged(withAncestors([...unignored(stage, index, capture), ...tracked]), "kept"),
    ...tagged(withChanges, "related"),
  ].filter(([path, why]) => why === "named" || !stage.base.has(path));
  for (const path of related) opened.delete(path);

  const { base, coverage } = open(stage, index, openings);
  const state = { base, coverage: gitIndexes ? coverage.with({ gitIndexes }) : coverage };
  const isSame = base === stage.base && coverage === stage.coverage;
  return { state, capture: isSame ? capture : await read(state), opened };
}

/** Returns the ignored index. It is loaded only when it is needed. */
type LazyIndex = () => IgnoredIndex;

/** The stored index says nothing of an overlaid folder, so those that these paths meet are looked into. */
async function indexFor(
  stage: Stage,
  paths: readonly string[],
  rules: CaptureRules,
): Promise<LazyIndex> {
  const met = stage.overlaid.all.filter((folder) =>
    paths.some((path) => isWithin(path, folder.path) || isWithin(folder.path, path))
  );
  if (met.length === 0) return () => stage.ignoredIndex();
  const index = await (await import("../overlaid/changes.ts")).withOverlaidRows(stage, met, rules);
  return () => index;
}

function tagged(paths: Iterable<string>, why: Opening): [string, Opening][] {
  return Array.from(paths, (path) => [path, why]);
}

/** Returns the ignored paths that a request names. */
function ignoredAmong(
  { base, coverage }: Stage,
  capture: Capture,
  ignores: Matcher,
  { named = [], ignored }: ReviewRequest,
): string[] {
  const ignoredNow = new Set(capture.ignored.map(({ path }) => path));
  if (ignored) return [...new Set([...ignoredNow, ...coverage.ignoredRoots.keys()])];
  const isIgnored = (path: string) =>
    isUnder(ignoredNow, path) || coverage.wasCopiedIgnored(path) ||
    coverage.isOpenedIgnored(path) || base.get(path)?.type === "folder" && ignores(path, true);
  return named.filter((path) => path !== "" && isIgnored(path));
}

/** Returns the ignored paths under these roots that the stage has made, changed or removed. */
async function changedUnder(
  stage: Stage,
  loadIndex: LazyIndex,
  roots: readonly string[],
  rules: CaptureRules,
): Promise<Set<string>> {
  if (roots.length === 0) return new Set();
  const { tree, base } = stage;
  const [index, rootSet] = [loadIndex(), new Set(roots)];
  const reachable = roots.filter((root) => tree.obstacle(root) === undefined);
  const paths = [
    ...[...index.keys()].filter((path) => isUnder(rootSet, path)),
    ...(await survey(tree, reachable, rules)).items.map(({ path }) => path),
  ];
  return new Set(
    paths.filter((path) => !base.has(path) && !isUntouched(index.get(path), tree.item(path))),
  );
}

/** Returns the paths that were copied as ignored, and that no rule ignores any more. */
function unignored(stage: Stage, index: LazyIndex, { items }: Capture): string[] {
  const { base, coverage } = stage;
  return items.map(({ path }) => path).filter((path) =>
    !base.has(path) && !coverage.opened.has(path) && coverage.wasCopiedIgnored(path) &&
    index().has(path)
  );
}

/** Returns the ignored paths that git tracks. It reads only the git indexes that have changed. */
function newlyTracked(
  { runtime, tree, coverage }: Stage,
  { repositories, ignored }: Capture,
): { tracked: string[]; gitIndexes?: [string, number][] } {
  if (ignored.length === 0) return { tracked: [] };
  const stamps = repositories.flatMap((folder): [string, number][] => {
    const git = childOf(folder, ".git");
    return tree.item(git)?.type === "folder" ? [[folder, indexStamp(runtime, tree.full(git))]] : [];
  });
  const changed = stamps.filter(([folder, stamp]) => coverage.gitIndexes.get(folder) !== stamp);
  if (changed.length === 0) return { tracked: [] };
  const lists = changed.map(([folder]) => trackedFiles(runtime, tree, folder));
  const roots = new Set(ignored.map(({ path }) => path));
  return { tracked: lists.flat().filter((path) => isUnder(roots, path)), gitIndexes: stamps };
}

/**
 * Returns the stage's state with these paths opened. No original is stored of an ignored file, but
 * the real file is that original while its stamp is unchanged. Otherwise the path counts as new.
 */
function open(stage: Stage, index: LazyIndex, openings: readonly [string, Opening][]): StageState {
  const originals = openings.flatMap(([path]) => {
    if (stage.base.has(path)) return [];
    const row = index().get(path);
    const item = row && stage.real.item(path);
    return item && isUntouched(row, item, "realStamp") ? [{ path, item }] : [];
  });
  return { base: stage.base.updated(originals), coverage: stage.coverage.open(openings) };
}

/** Returns `state` with every opened path closed that these pending paths do not need. */
export async function closeUnused(
  stage: Stage,
  state: StageState,
  pending: readonly string[],
): Promise<StageState> {
  const { base, coverage } = state;
  if (coverage.opened.size === 0) return state;
  const needed = withAncestors(pending);
  const aboveOpened = withAncestors(pending.filter((path) => coverage.isOpenedIgnored(path)));
  const stillNamed = new Set(coverage.namedPaths().filter((path) => aboveOpened.has(path)));
  const staysOpen = (path: string, why: Opening) =>
    why === "kept"
      ? needed.has(path) && !base.has(path)
      : aboveOpened.has(path) || isUnder(stillNamed, path);

  const opened = [...coverage.opened].filter(([path, why]) => staysOpen(path, why));
  if (opened.length === coverage.opened.size) return state;
  const closing = [...coverage.opened]
    .filter(([path, why]) => why !== "kept" && !staysOpen(path, why) && !needed.has(path))
    .map(([path]) => path);
  const closed = { ...state, coverage: coverage.with({ opened }) };
  return closing.length === 0 ? closed : await ignoreAgain(stage, closed, closing);
}

/** Moves these paths from the base to the ignored index, unless git tracks them or the real folder's rules differ. */
async function ignoreAgain(
  stage: Stage,
  state: StageState,
  paths: readonly string[],
): Promise<StageState> {
  const { tree, real } = stage;
  const { coverage } = state;
  for (const side of [tree, real]) side.forget();
  const tracked = trackedOnEitherSide(stage);
  const ignores = await stage.ignoreRules(real);
  const leaving = paths.filter((path) => {
    const item = state.base.get(path);
    return item && !tracked.has(path) &&
      (coverage.wasCopiedIgnored(path) || ignores(path, item.type === "folder"));
  });
  const base = state.base.updated(leaving.map((path) => ({ path })));

  const ignored = new Map(stage.ignoredIndex(state));
  for (const path of paths) if (!tree.item(path)) ignored.delete(path);
  const roots = new Set(coverage.ignoredRoots.keys());
  for (const path of leaving.filter((path) => !base.has(path))) {
    const item = state.base.get(path)!;
    ignored.set(
      path,
      ignoredRow(item, stampIfSame(item, tree.item(path)), stampIfSame(item, real.item(path))),
    );
    if (base.has(parentOf(path)) && !isUnder(roots, path)) roots.add(path);
  }
  return { base, ignored, coverage: coverage.with({ ignoredRoots: stampRoots(roots, ignored) }) };
}

function trackedOnEitherSide({ runtime, record, tree, real }: Stage): Set<string> {
  const folders = [...new Set(["", ...record.repositories.map(({ path }) => path)])];
  const lists = [tree, real].flatMap((side) =>
    folders.filter((folder) => side.item(folder)?.type === "folder")
      .map((folder) => trackedFiles(runtime, side, folder))
  );
  return new Set(lists.flat());
}

function stampIfSame(item: Item, found: DiskItem | undefined): number {
  return found && same(item, found) ? stampOf(found.stat) : UNKNOWN;
}
