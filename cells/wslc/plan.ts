/** What container a request needs, how it is made, and how it is recognised later. */
import type { ExecRequest, Mount } from "../../core/process/exec.ts";
import type { Dialect, Inspected } from "./dialects.ts";
import { KEEP_ALIVE } from "./scripts.ts";
import type { Settings } from "./settings.ts";
import { isNamed, volumeArgument } from "./volumes.ts";

/** What is fixed when a container is made, under the names of the settings that decide it. */
export interface Shape {
  image: string;
  network: boolean;
  volumes: string[];
  cpus: number;
  memory_mb: number;
}

export interface Plan {
  shape: Shape;
  mounts: Mount[];
  /** Whether it serves requests that the sandbox itself cannot. */
  dedicated: boolean;
  /** The folders that it was made for. Once one is gone, it has no use. */
  needs: string[];
}

/** What the labels of one of our containers say. */
export interface Ours extends Omit<Inspected, "labels"> {
  sandbox: string;
  /** A digest of the Weir home that accounts for its users. */
  home: string;
  persistent: boolean;
  shape: Partial<Shape>;
  needs: string[];
}

/** Every container of ours has this label. */
export const LABEL = "weir.sandbox";

/** Package managers need the other default capabilities. */
const DROPPED = ["NET_RAW", "MKNOD", "SETPCAP", "AUDIT_WRITE"];

/** The flags whose absence is reported. `--storage-opt` is never passed: most storage drivers refuse it. */
export const HARDENING: Readonly<Record<string, string[]>> = {
  "--cap-drop": DROPPED.flatMap((capability) => ["--cap-drop", capability]),
  "--security-opt": ["--security-opt", "no-new-privileges"],
  "--pids-limit": ["--pids-limit", "4096"],
  "--init": ["--init"],
  "--storage-opt": [],
};

export function planFor(
  settings: Settings,
  volumes: readonly Mount[],
  { mounts: asked = [], network = true }: Pick<ExecRequest, "mounts" | "network">,
): Plan {
  // A request with its own mounts relies on nothing else of this machine being writable.
  const kept = volumes.filter(({ source, target, readOnly }) =>
    asked.length === 0 ||
    (readOnly || isNamed(source)) && !asked.some((mount) => mount.target === target)
  );
  const mounts = [...kept, ...asked];
  const { image, cpus, memory_mb } = settings;
  return {
    shape: {
      image,
      network: network && settings.network,
      volumes: mounts.map(volumeArgument),
      cpus,
      memory_mb,
    },
    mounts,
    dedicated: asked.length > 0 || !network && settings.network,
    needs: asked.map(({ source }) => source),
  };
}

/** The settings in which a container differs from the plan. */
export function differences({ shape }: Plan, container: Ours): string[] {
  return (Object.keys(shape) as (keyof Shape)[]).filter((key) =>
    JSON.stringify(shape[key]) !== JSON.stringify(container.shape[key])
  );
}

/** The arguments that make and start a container. `flags` are those that the CLI accepts. */
export function runArguments(
  { shape, needs }: Plan,
  about: Pick<Ours, "name" | "sandbox" | "home" | "persistent">,
  dialect: Dialect,
  flags: ReadonlySet<string>,
): string[] {
  const labels = {
    [LABEL]: about.sandbox,
    "weir.home": about.home,
    "weir.persistent": about.persistent,
    "weir.plan": encodeURIComponent(JSON.stringify({ shape, needs })),
  };
  return [
    ...["run", "--detach", "--name", about.name],
    ...Object.entries(labels).flatMap(([key, value]) => ["--label", `${key}=${value}`]),
    ...shape.network ? [] : ["--network", "none"],
    ...shape.cpus > 0 ? ["--cpus", String(shape.cpus)] : [],
    ...shape.memory_mb > 0 ? ["--memory", `${shape.memory_mb}M`] : [],
    ...shape.volumes.flatMap((volume) => ["--volume", volume]),
    ...Object.entries(HARDENING).flatMap(([flag, args]) => flags.has(flag) ? args : []),
    ...dialect.runFlags(shape.volumes.length > 0),
    ...["--entrypoint", "sh", shape.image, "-c", KEEP_ALIVE],
  ];
}

export function readLabels({ labels, ...container }: Inspected): Ours {
  let plan;
  try {
    plan = JSON.parse(decodeURIComponent(labels["weir.plan"]));
  } catch {
    // With no shape it matches no plan, so Weir neither uses nor removes it by itself.
  }
  return {
    ...container,
    sandbox: labels[LABEL],
    home: labels["weir.home"],
    persistent: labels["weir.persistent"] !== "false",
    shape: plan?.shape ?? {},
    needs: plan?.needs ?? [],
  };
}
