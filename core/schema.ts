import * as v from "valibot";
import { quoted, shorten, suggest } from "./text.ts";

/**
 * valibot's type, which valibot documents.
 *
 * @internal
 */
type Valibot<Input, Output> = v.GenericSchema<Input, Output>;

/** A schema of settings: a valibot `strictObject`. */
export type Schema<Output = unknown, Input = unknown> = Valibot<Input, Output>;

/** What is wrong with a value. */
export interface Problem {
  /** The top-level key at fault. */
  key?: string;
  /** A sentence that says what to change. */
  message: string;
}

/** Checks an object, and fills in its defaults. `noun` is what its keys are called. */
export function check<Output>(
  schema: Schema<Output>,
  value: unknown,
  noun: string,
): { value: Output } | Problem {
  if (!isObject(value)) {
    const found = typeof value === "string" ? quoted(value) : String(value ?? "nothing");
    return {
      message: `expected an object, not ${Array.isArray(value) ? "a list" : shorten(found, 60)}.`,
    };
  }
  const parsed = v.safeParse(schema, value);
  if (parsed.success) return { value: parsed.output };

  // A misspelled key is also a missing one, and the misspelling is the more useful one to report.
  const issue = parsed.issues.find(({ expected }) => expected === "never") ?? parsed.issues[0];
  const key = String(issue.path?.[0].key);
  const name = quoted(v.getDotPath(issue) ?? key);
  if (issue.expected === "never") {
    const keys = Object.keys((schema as { entries?: object }).entries ?? {});
    const missing = parsed.issues.find(({ received }) => received === "undefined")?.path?.[0].key;
    const lack = missing ? ` ${quoted(String(missing))} is required.` : "";
    const advice = suggest(key, missing ? [String(missing)] : []) || lack || suggest(key, keys) ||
      ` The ${noun}s are: ${keys.join(", ") || "none"}.`;
    return { key, message: `unknown ${noun} ${name}.${advice}` };
  }
  if (issue.received === "undefined") return { key, message: `the ${noun} ${name} is required.` };
  const reason = issue.message.startsWith("Invalid") && issue.expected
    ? `expected ${issue.expected}, not ${issue.received}`
    : issue.message;
  return { key, message: `wrong ${noun} ${name}: ${shorten(reason, 300)}.` };
}

/** Whether a value is what JSON calls an object. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
