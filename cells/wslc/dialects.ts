/** What differs between wslc, podman and docker. */
import * as v from "valibot";

export interface Dialect {
  /** The flags that make `ps` print JSON. */
  listFlags: string[];
  /** More flags for `run`. */
  runFlags(hasMounts: boolean): string[];
}

/** The variables that docker sets from the `proxies` of its config file, unless they are given. */
const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY"]
  .flatMap((name) => [name, name.toLowerCase()]);

const DIALECTS: Record<"wslc" | "podman" | "docker", Dialect> = {
  wslc: { listFlags: ["--format", "json"], runFlags: () => [] },
  docker: {
    // Otherwise this format has the daemon add up the files of every container.
    listFlags: ["--size=false", "--format", "{{json .}}"],
    runFlags: () => PROXY_VARIABLES.flatMap((name) => ["--env", `${name}=`]),
  },
  podman: {
    listFlags: ["--format", "json"],
    // By default podman copies in the proxy variables, and SELinux refuses every mounted file.
    runFlags(hasMounts) {
      const unlabelled = hasMounts ? ["--security-opt", "label=disable"] : [];
      return ["--http-proxy=false", ...unlabelled];
    },
  },
};

/** The dialect of the program that printed this for `--version`. */
export function dialectOf(version: string): Dialect {
  return DIALECTS[/podman/i.test(version) ? "podman" : /docker/i.test(version) ? "docker" : "wslc"];
}

/** What `ps` says of a container. */
export interface Listed {
  id: string;
  name: string;
  image: string;
  state: string;
}

/** What `container inspect` adds. */
export interface Inspected extends Listed {
  labels: Record<string, string>;
}

/** wslc before 3.0 numbers its states. */
const STATES = ["invalid", "created", "running", "exited", "deleted"];

const optionalText = v.nullish(v.string());
const labels = v.nullish(v.record(v.string(), v.string()));
const listed = v.object({
  Id: optionalText,
  ID: optionalText,
  Name: optionalText,
  Names: v.nullish(v.union([v.string(), v.array(v.string())])),
  Image: v.string(),
  State: v.union([v.string(), v.number()]),
});
const inspected = v.object({
  Id: v.string(),
  Name: v.string(),
  Image: v.string(),
  Labels: labels,
  State: v.object({ Status: v.string() }),
  Config: v.nullish(v.object({ Image: optionalText, Labels: labels })),
});

/** Reads one array, or one object a line, of which there may be none. Throws on anything else. */
function records(text: string): unknown[] {
  const json = text.trim();
  if (json.startsWith("[")) return JSON.parse(json);
  return json.split(/\r?\n/).filter((line) => line !== "").map((line) => JSON.parse(line));
}

export function parseList(text: string): Listed[] {
  return v.parse(v.array(listed), records(text)).map(({ Id, ID, Name, Names, Image, State }) => ({
    id: Id ?? ID ?? "",
    name: Name ?? [Names ?? ""].flat()[0],
    image: Image,
    state: typeof State === "number" ? STATES[State] ?? "invalid" : State.toLowerCase(),
  }));
}

export function parseInspect(text: string): Inspected[] {
  return v.parse(v.array(inspected), records(text)).map((record) => ({
    id: record.Id,
    name: record.Name.replace(/^\//, ""),
    image: record.Config?.Image ?? record.Image,
    state: record.State.Status.toLowerCase(),
    labels: { ...record.Config?.Labels, ...record.Labels },
  }));
}

/** wslc translates its messages, but not the symbol that follows them. */
const ADVICE: Record<string, string> = {
  WSLC_E_IMAGE_NOT_FOUND: 'The image is unknown or needs a login: check the setting "image".',
  WSLC_E_CONTAINER_DISABLED: "A policy on this machine turns WSL containers off.",
  WSLC_E_REGISTRY_BLOCKED_BY_POLICY: "A policy on this machine blocks the image's registry.",
  E_UNEXPECTED: "A running VPN service is one known cause.",
};

/** Finds wslc's error symbol in the output of a failed call, and the advice for it. */
export function diagnose(output: string): { symbol?: string; advice?: string } {
  const symbol = output.match(/\b(?:(?:WSLC_E|ERROR|E)_[A-Z_]+|0x8[\da-f]{7})\b/g)?.at(-1);
  return { symbol, advice: symbol && ADVICE[symbol] };
}

/** Returns advice for a container with host folders that could not be made or started, if there is any. */
export function mountAdvice(version: string): string | undefined {
  if (!/^wslc 2\.9\.[34]\b/.test(version)) return undefined;
  return "This release of wslc mounts at most 15 host folders until WSL restarts, and each stage " +
    'takes four. Run "wsl --update" to lift the limit, or "wsl --shutdown" to start the count again.';
}
