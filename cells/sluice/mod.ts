/**
 * The sluice cell: commands run in a staged copy of the project, and only approved changes land.
 *
 * @module
 */
export type * from "./commits/data.ts";
export type * from "./data.ts";
export type { Category, Finding } from "./gate/finding.ts";
export type {
  IsolationName,
  Settings as ResolvedSluiceSettings,
  SluiceSettings,
} from "./settings.ts";
export { sluice, type SluiceCell } from "./sluice.ts";
export type { SluiceTools } from "./tools.ts";
export type * from "./verbs.ts";
