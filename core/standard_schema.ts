/** Tool arguments that are described by any library that follows standardschema.dev. */
import { isObject } from "./schema.ts";
import { listFirst, quoted } from "./text.ts";

/** One thing that is wrong with a value. */
export interface StandardIssue {
  /** What is wrong. */
  readonly message: string;
  /** The keys that lead to it. */
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

/** What a Standard Schema makes of a value. */
export type StandardResult<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | { readonly issues: readonly StandardIssue[] };

/** The part of a Standard Schema that Weir uses. The schemas of zod, valibot and ArkType have it. */
export interface StandardSchema<Input = unknown, Output = Input> {
  /** What every such library provides. */
  readonly "~standard": {
    readonly validate: (value: unknown) => StandardResult<Output> | Promise<StandardResult<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output };
    readonly jsonSchema?: { input(options: { target: "draft-07" }): Record<string, unknown> };
  };
}

/** Checks a tool's arguments. A `null` that the schema refuses counts as an argument left out. */
export async function checkStandard<Output>(
  schema: StandardSchema<unknown, Output>,
  input: unknown,
): Promise<{ value: Output } | { message: string }> {
  let result = await schema["~standard"].validate(input);
  if (result.issues && isObject(input)) {
    const refused = result.issues.map((issue) => keysOf(issue)[0]);
    const kept = Object.entries(input).filter(([key, it]) => it !== null || !refused.includes(key));
    if (kept.length < Object.keys(input).length) {
      result = await schema["~standard"].validate(Object.fromEntries(kept));
    }
  }
  if (!result.issues) return { value: result.value };
  return { message: `${listFirst(Array.from(result.issues, describe), 3)}.` };
}

function keysOf({ path = [] }: StandardIssue): string[] {
  return Array.from(path, (part) => String(typeof part === "object" ? part.key : part));
}

function describe(issue: StandardIssue): string {
  const name = keysOf(issue).join(".");
  const reason = issue.message.replace(/\.$/, "");
  return name ? `wrong argument ${quoted(name)}: ${reason}` : reason;
}
