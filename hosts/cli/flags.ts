/** Every flag, with the name of its value if it takes one, and its line of help. */
export const FLAGS = {
  workspace: { value: "DIR", help: "The project (default: this repository, else this folder)" },
  stage: { value: "NAME", help: "Which of the project's stages to use" },
  config: { value: "FILE", help: "Settings (default: config.jsonc in Weir's home)" },
  home: { value: "DIR", help: "Weir's home (default: WEIR_HOME, else ~/.weir)" },
  json: { help: "Print the answer, or the error, as JSON" },
  color: { value: "WHEN", choices: ["auto", "always", "never"], help: "auto, always or never" },
  help: { short: "h", help: "Show the help of a verb" },
  version: { short: "V", help: "Show Weir's version" },

  allow: { help: "Run it though the gate would hold it" },
  cwd: { value: "DIR", help: "Start in this folder of the project" },
  timeout: { value: "SECONDS", help: "End it after this long (default: 600)" },
  review: { help: "Review the changes afterwards" },
  plain: { help: "Ask line by line, and not on the full screen" },
  raw: { help: "Never let rtk compact the output" },
  patch: { help: "Print the changes as a patch" },
  stat: { help: "Print one line for each file" },
  step: { value: "N", help: "Show what one step changed" },
  "ignore-whitespace": { short: "w", help: "Leave out changes of whitespace alone" },
  ignored: { help: "Add changed ignored files to this review and later ones" },
  from: { value: "DIR", help: "Take over the stage left at the project's old path" },
  merge: { help: "Merge into files that you have edited elsewhere" },
  branch: { value: "NAME", help: "Make or fast-forward this branch, and touch no file" },
  keep: {
    value: "SIDE",
    choices: ["stage", "real"],
    help: "stage or real: whose edits to PATH win where they overlap",
  },
  id: { value: "ID", help: "The call, from break-status (default: the newest)" },
  session: { value: "NAME", help: "Its session, when several use that id" },
  now: { help: "End the call at once, and do not wait for it to return" },
  deny: { help: "Say no to the request. A MESSAGE tells the agent why" },
  like: { help: "Approve similar commands too, until the agent exits" },
  watch: { help: "Stay, and ask about each request as it comes" },
  approval: {
    value: "WHO",
    choices: ["operator", "model"],
    help: "Who may allow and land: operator, or by default model",
  },
  interrupt: { help: "Make every break end its call at once" },
  write: { help: "Write the project's files, and do not only print them" },
} as const;

export type FlagName = keyof typeof FLAGS;

/** One entry of the table. */
export interface Flag {
  value?: string;
  choices?: readonly string[];
  short?: string;
  help: string;
}

export type Flags = {
  [Name in FlagName]?: (typeof FLAGS)[Name] extends { choices: readonly (infer Choice)[] } ? Choice
    : (typeof FLAGS)[Name] extends { value: string } ? string
    : true;
};

/** The flags that every verb takes. */
export const COMMON: readonly FlagName[] = [
  "workspace",
  "stage",
  "config",
  "home",
  "json",
  "color",
  "help",
  "version",
];
