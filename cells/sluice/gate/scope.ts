import type { Where } from "./finding.ts";
import { ANY, NAME, OWN_PID, removePlaceholders, staysBelow, SUBPATH } from "./placeholders.ts";
import { absolute, baseName, normalize } from "./paths.ts";

/** The possible values of each variable. The map is immutable. */
export type Variables = ReadonlyMap<string, readonly string[]>;

/** The current folder. The shell's own state uses keys that are not valid variable names. */
export const CWD = ".cwd";
/** The stack of `pushd`. */
export const FOLDERS = ".folders";
/** Set while `set -a` exports every assignment. */
export const EXPORT_ALL = ".export-all";
const EXPORTED = ".exported ";

const MAX_ALTERNATIVES = 64;
const NUMBERS = /^(?:[?#-]|S?RANDOM|SECONDS|LINENO|E?UID|PPID|EPOCH\w+|PIPESTATUS)$/;
const PLAIN_NAMES = /^(?:HOSTNAME|OSTYPE|HOSTTYPE|BASH_VERSION)$/;

/** The shell's variables and current folder, at one point of the line. */
export class Scope {
  /** Read this field to save the state, and assign to it to restore the state. */
  variables: Variables;
  /** `$_`. Every command changes it, so it is kept apart to avoid copying `variables` each time. */
  lastWord: string | undefined;
  readonly #where: Where;
  readonly #charge: (steps: number) => void;

  constructor(where: Where, charge: (steps: number) => void) {
    this.#where = where;
    this.#charge = charge;
    this.variables = new Map([[CWD, [normalize(absolute(where.workspace, where.cwd))]]]);
  }

  get cwd(): string {
    return this.get(CWD)!;
  }

  /** Returns a variable's value, or undefined if neither the line nor the environment sets it. */
  get(name: string): string | undefined {
    const values = this.variables.get(name);
    if (!values) return this.#inherited(name);
    return values.length > 1 ? generalize(values) : values[0];
  }

  /** Returns the value that a program would find in its environment. */
  exported(name: string): string | undefined {
    return this.isExported(name) ? this.get(name) : undefined;
  }

  isExported(name: string): boolean {
    return this.variables.has(EXPORTED + name) || name === "HOME" ||
      this.#fromEnvironment(name) !== undefined;
  }

  /** Sets the possible values of `name`. An empty list unsets it. */
  set(name: string, values: readonly string[], exported = false): void {
    this.#charge(this.variables.size / 16);
    const next = new Map(this.variables).set(name, distinct(values));
    if (exported || next.has(EXPORT_ALL)) next.set(EXPORTED + name, [""]);
    this.variables = next;
  }

  /** Restores the values that `names` had in `earlier`. */
  restore(names: readonly string[], earlier: Variables): void {
    if (names.length === 0) return;
    this.#charge(this.variables.size / 16);
    const next = new Map(this.variables);
    for (const name of names.flatMap((name) => [name, EXPORTED + name])) {
      const values = earlier.get(name);
      if (values) next.set(name, values);
      else next.delete(name);
    }
    this.variables = next;
  }

  /** Forgets what a new shell would not inherit. */
  keepExported(): void {
    this.#charge(this.variables.size / 4);
    const survives = (name: string) =>
      name === CWD || name.startsWith(EXPORTED) || this.isExported(name);
    this.variables = new Map([...this.variables].filter(([name]) => survives(name)));
  }

  /** Merges two branches: each variable may have its current value or its value in `other`. */
  merge(other: Variables): void {
    if (other === this.variables) return;
    this.#charge((other.size + this.variables.size) / 8);
    const next = new Map<string, readonly string[]>();
    for (const name of new Set([...other.keys(), ...this.variables.keys()])) {
      const [theirs, ours] = [other.get(name), this.variables.get(name)];
      const inherited = theirs && ours ? [] : [this.#inherited(name) ?? []].flat();
      const values = theirs === ours ? ours! : distinct(inherited.concat(theirs ?? [], ours ?? []));
      next.set(name, values);
    }
    this.variables = next;
  }

  /**
   * Runs `action` once for each possible value of the current folder and of the variables used in
   * `source()`. It tries every value, but not every combination of values.
   */
  forEachAlternative(source: () => string, action: () => string): string {
    const before = this.variables;
    this.#charge(before.size / 64);
    let open: [string, readonly string[]][] = [];
    for (const entry of before) if (entry[1].length > 1) open.push(entry);
    if (open.length === 0) return action();
    const text = source();
    this.#charge(text.length / 64);
    const used = new Set(text.match(/\w+/g));
    open = open.filter(([name]) => name[0] === "." || name === "@" || used.has(name));
    const ways = Math.max(1, ...open.map(([, values]) => values.length));
    let output = "";
    for (let way = 0; way < ways; way++) {
      const earlier = this.variables;
      this.variables = before;
      for (const [name, values] of open) this.set(name, [values[way % values.length]]);
      output += action();
      if (way > 0) this.merge(earlier);
    }
    return output;
  }

  #inherited(name: string): string | undefined {
    if (name === "PWD") return this.cwd;
    if (name === "HOME") return this.#where.home;
    if (name === "_") return this.lastWord;
    if (name === "!" || name === "$" || name === "BASHPID") return OWN_PID;
    if (name === "0" || name === "BASH_SOURCE") return "bash";
    if (name === "OLDPWD" || name === "IFS") return undefined;
    if (NUMBERS.test(name) || PLAIN_NAMES.test(name)) return NAME;
    const value = this.#fromEnvironment(name);
    if (value !== undefined) return removePlaceholders(value);
    if (name === "USER" || name === "LOGNAME") return baseName(this.#where.home);
    return name === "TMPDIR" && !this.#where.env ? "/tmp" : undefined;
  }

  #fromEnvironment(name: string): string | undefined {
    const { env } = this.#where;
    return env && Object.hasOwn(env, name) ? env[name] : undefined;
  }
}

function distinct(values: readonly string[]): readonly string[] {
  if (values.length < 2) return values;
  const set = [...new Set(values)];
  return set.length > MAX_ALTERNATIVES ? [generalize(set)] : set;
}

/** Returns one placeholder that covers all of `values`. */
function generalize(values: readonly string[]): string {
  return values.every(staysBelow) ? SUBPATH : ANY;
}
