import * as v from "valibot";
import { type Config, settingsOf } from "../../core/config.ts";

export interface McpSettings {
  /** How long a call may run before it answers with its output so far, and goes on as a job. */
  answer_seconds: number;
}

export const ANSWER_SECONDS = 45;

const schema = v.strictObject({
  answer_seconds: v.optional(v.pipe(v.number(), v.gtValue(0)), ANSWER_SECONDS),
});

/** The `mcp` section of a settings file. */
export function mcpSettings(config: Config): McpSettings {
  return settingsOf("mcp", schema, {}, config);
}
