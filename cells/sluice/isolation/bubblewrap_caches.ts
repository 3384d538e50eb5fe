/**
 * Build tools write to caches in the user's home. Where no overlay covers one of those, it is
 * read-only, and the tool is pointed at a cache of the stage's own.
 */
import { resolveLinks } from "../../../core/links.ts";
import { join } from "../../../core/std/path.ts";
import { userHome } from "./home.ts";
import type { Site } from "./isolation.ts";
import { ancestors, besideCache, isInAny, type Layer, readable } from "./layers.ts";
import { expectedOverlays } from "./sandbox.ts";

/** How a command is given the stage's caches. */
interface Caches {
  env: Record<string, string>;
  layers: Layer[];
  /** A program to start the shell through, when a cache must first be filled. */
  prelude: string[];
}

/** A cache that starts with what the user has downloaded, so that an offline build works. */
interface Loan {
  tool: string;
  /** A project with one of these uses the tool. When one changes, the loan is renewed. */
  files: string[];
  /** Fills the folder `$2` from the user's, `$1`. What the tool only reads is linked, not copied. */
  script: string;
}

const CARGO: Loan = {
  tool: "cargo",
  files: ["Cargo.toml", "Cargo.lock"],
  script: `mkdir -p "$2/registry" "$2/git/db" "$2/git/checkouts"
    cp -Rsn "$1/registry/cache" "$2/registry"
    cp -Ru "$1/registry/index" "$2/registry"
    for d in git/db git/checkouts; do for f in "$1/$d"/*; do [ -e "$f" ] && ln -s "$f" "$2/$d"; done; done
    for f in config config.toml credentials credentials.toml; do [ -e "$1/$f" ] && ln -s "$1/$f" "$2"; done`,
};

const GO: Loan = {
  tool: "go",
  files: ["go.mod", "go.sum", "go.work"],
  script: `mkdir -p "$2/cache"
    cp -Rsn "$1/cache/download" "$2/cache"
    find "$2/cache" -type l ! -name '*.zip' ! -name '*.mod' ! -name '*.info' ! -name '*.ziphash' -delete`,
};

/** `seen` is where commands see `site.cache`. */
export function cachesOf(site: Site, seen: string, cwd: string, command: string): Caches {
  const { runtime } = site.context;
  const { env: variable } = runtime;
  const home = variable("HOME") || "/nonexistent";
  const caches: Caches = { env: {}, layers: [], prelude: [] };
  const overlaid = expectedOverlays(site).map(({ path }) => path);
  // A link at the top of the home has an overlay of its own, so there the spelling is enough.
  const hasHome = overlaid.includes(userHome(site) ?? "");
  const isOverlaid = (path: string) =>
    hasHome && isInAny(site, [home], path) ||
    isInAny(site, overlaid, readable(() => resolveLinks(runtime, path)) ?? path);

  /** Points a variable into the stage, and gives the real folder, unless a command may write that one. */
  const move = (name: string, usual: string, folder: string): string | undefined => {
    const real = variable(name) || usual;
    if (isOverlaid(real)) return undefined;
    if (isInAny(site, [site.workspace, ...site.allowPaths], real)) {
      caches.env[name] = real;
      return undefined;
    }
    caches.env[name] = join(seen, folder);
    return real;
  };
  /** When the project's files for a tool last changed, or undefined if nothing suggests the tool. */
  const usedSince = (tool: string, files: string[]): number | undefined => {
    const start = join(site.tree, cwd);
    const times = [start, ...ancestors(start)].filter((path) => isInAny(site, [site.tree], path))
      .flatMap((folder) => files.flatMap((file) => runtime.lstat(join(folder, file))?.mtime ?? []));
    const named = new RegExp(`\\b${tool}\\b`).test(command);
    return named || times.length > 0 ? Math.max(0, ...times) : undefined;
  };
  const lend = ({ tool, files, script }: Loan, real: string | undefined, folder: string) => {
    const since = real ? usedSince(tool, files) : undefined;
    const mark = `.lent-${tool}-${since}`;
    if (!real || since === undefined || runtime.lstat(join(site.cache, mark))) return;
    const fill = `{ ${script}; : > "$3"; } 2>/dev/null; shift 3; exec "$@"`;
    caches.prelude.push("sh", "-c", fill, "sh", real, join(seen, folder), join(seen, mark));
  };

  const xdg = variable("XDG_CACHE_HOME") || join(home, ".cache");
  const movedXdg = move("XDG_CACHE_HOME", xdg, "");
  move("npm_config_cache", join(home, ".npm"), "npm");
  if (variable("NPM_CONFIG_CACHE")) move("NPM_CONFIG_CACHE", "/", "npm");
  move("BUN_INSTALL_CACHE_DIR", join(home, ".bun/install/cache"), "bun");
  move("DENO_DIR", join(xdg, "deno"), "deno");
  move("PIP_CACHE_DIR", join(xdg, "pip"), "pip");
  move("UV_CACHE_DIR", join(xdg, "uv"), "uv");
  move("GOCACHE", join(xdg, "go-build"), "go-build");

  // These hold installed browsers, which a test needs and only reads.
  const browsers = { PLAYWRIGHT_BROWSERS_PATH: "ms-playwright", CYPRESS_CACHE_FOLDER: "Cypress" };
  for (const [name, folder] of Object.entries(browsers)) {
    const path = join(xdg, folder);
    if (movedXdg && !variable(name) && runtime.lstat(path)) caches.env[name] = path;
  }

  // An installed program still belongs in the real home, where the sandbox refuses it unless allowed.
  const cargo = move("CARGO_HOME", join(home, ".cargo"), "cargo");
  if (cargo) caches.env.CARGO_INSTALL_ROOT = variable("CARGO_INSTALL_ROOT") || cargo;
  lend(CARGO, cargo, "cargo");

  const gopath = (variable("GOPATH") || join(home, "go")).split(":")[0];
  if (move("GOPATH", gopath, "go")) caches.env.GOBIN = variable("GOBIN") || join(gopath, "bin");
  lend(GO, move("GOMODCACHE", join(gopath, "pkg/mod"), "go/pkg/mod"), "go/pkg/mod");

  // pnpm refuses a node_modules that was filled from a store at another path, and it would choose
  // another since the stage is a mount of its own. npm warns of this variable, so only pnpm gets it.
  const pnpmFiles = /\bnp[mx]\b/.test(command) ? [] : ["pnpm-lock.yaml", "pnpm-workspace.yaml"];
  if (usedSince("pnpm", pnpmFiles) !== undefined) {
    const data = variable("XDG_DATA_HOME") || join(home, ".local/share");
    const usual = join(variable("PNPM_HOME") || join(data, "pnpm"), "store");
    const real = move("npm_config_store_dir", usual, "pnpm-store");
    if (real && runtime.lstat(real)) {
      const source = besideCache(site, "pnpm");
      caches.layers.push({ path: resolveLinks(runtime, real), source });
      caches.env.npm_config_store_dir = real;
    }
    caches.env.npm_config_store_dir ??= variable("npm_config_store_dir") || usual;
    caches.env.pnpm_config_store_dir = caches.env.npm_config_store_dir;
  }
  return caches;
}
