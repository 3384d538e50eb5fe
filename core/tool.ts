import { toJsonSchema } from "@valibot/to-json-schema";
import type { Approver } from "./approvals.ts";
import { messageOf, WeirError } from "./errors.ts";
import type { Answer } from "./result.ts";
import type { Stream } from "./runtime/mod.ts";
import { check, type Schema } from "./schema.ts";
import { checkStandard, type StandardSchema } from "./standard_schema.ts";

/** How far a long step has come. */
export interface Progress {
  /** What is being done. */
  message: string;
  /** Units finished. */
  done?: number;
  /** Units in all. */
  total?: number;
}

/** One call of a tool, as wrappers of the `tool` point and the tool itself see it. */
export interface ToolCall {
  /** Unique within its session. */
  readonly id: string;
  /** The tool's name. */
  readonly name: string;
  /** The arguments, not yet checked. */
  readonly input: unknown;
  /** The session that made the call. */
  readonly session: string;
  /** Whether a person made the call, and not a model. */
  readonly operator: boolean;
  /** Whether the tool must be allowed to finish once it has begun to write. */
  readonly atomic: boolean;
  /** Aborted when the call should end. */
  readonly signal: AbortSignal;
  /** Whether the call has gone on as a job, so that nobody may ever read its result. */
  readonly isDetached?: () => boolean;
  /** Asks the person on this call's behalf, in place of the Weir's own approver. */
  readonly approve?: Approver;
  /** Reports output as it comes. A returned promise asks the tool to wait. */
  readonly output: (data: string | Uint8Array, stream?: Stream) => void | Promise<void>;
  /** Reports progress. */
  readonly progress: (progress: Progress) => void;
}

/** What a host may assume of a tool, in the terms of MCP. */
export interface Annotations {
  /** It changes nothing. */
  readOnlyHint?: boolean;
  /** It may overwrite or delete. */
  destructiveHint?: boolean;
  /** Calling it again changes nothing more. */
  idempotentHint?: boolean;
  /** It may reach beyond this machine. */
  openWorldHint?: boolean;
}

/** What a model is told of a tool. */
export interface ToolDescription<Name extends string = string> {
  /** The name that the model calls it by. */
  readonly name: Name;
  /** What it does, and when to use it. */
  readonly description: string;
  /** The JSON Schema of its arguments. */
  readonly inputSchema: Record<string, unknown>;
  /** What a host may assume. */
  readonly annotations?: Annotations;
}

/** A tool. Write one as a plain object, or with `defineTool` to have its arguments checked. */
// deno-lint-ignore no-explicit-any
export interface Tool<Name extends string = string, Input = any, Data = unknown>
  extends ToolDescription<Name> {
  /** Whether it must be allowed to finish once it has begun to write. */
  readonly atomic?: boolean;
  /** Does the work. Whatever it throws becomes a failed result. */
  run(input: Input, call: ToolCall): Answer<Data> | string | Promise<Answer<Data> | string>;
}

/** What `defineTool` takes. */
export interface ToolDefinition<Name extends string, Input, Checked, Data>
  extends Omit<Tool<Name, Checked, Data>, "inputSchema"> {
  /** The schema of an object, from valibot or from any library with Standard Schema, such as zod. */
  readonly input: StandardSchema<Input, Checked>;
  /** The JSON Schema of the arguments, for a library that cannot give one. */
  readonly inputSchema?: Record<string, unknown>;
}

/**
 * Makes a tool whose arguments are checked, so that a wrong call is told what to change. Throws a
 * `usage` error if the schema cannot be turned into JSON Schema.
 *
 * @example
 * ```ts
 * import { defineTool } from "@weir/cells";
 * import * as v from "valibot";
 *
 * const shout = defineTool({
 *   name: "shout",
 *   description: "Says it louder.",
 *   input: v.strictObject({ words: v.string() }),
 *   run: ({ words }) => words.toUpperCase(),
 * });
 * console.log(shout.inputSchema);
 * ```
 */
export function defineTool<const Name extends string, Input, Checked, Data>(
  definition: ToolDefinition<Name, Input, Checked, Data>,
): Tool<Name, Input, Data> {
  const { input: schema, inputSchema: given, run, ...rest } = definition;
  const valibot = asValibot(schema);
  // Weir's own tools use valibot, and most verbs never ask for their JSON Schema.
  let json = given ?? (valibot ? undefined : standardJsonSchema(rest.name, schema));

  function runChecked(checked: { value: Checked } | { message: string }, call: ToolCall) {
    if ("value" in checked) return run(checked.value, call);
    throw new WeirError("usage", `Cannot call ${rest.name}: ${checked.message}`);
  }

  return {
    ...rest,
    get inputSchema() {
      json ??= { ...toJsonSchema(valibot!, { errorMode: "ignore", typeMode: "input" }) };
      const { $schema: _, ...described } = json;
      // MCP requires the type, which a union of objects leaves out.
      return { type: "object", ...described };
    },
    run(input, call) {
      if (valibot && !valibot.async) {
        return runChecked(check(valibot, withoutNulls(input ?? {}), "argument"), call);
      }
      return checkStandard(schema, input ?? {}).then((checked) => runChecked(checked, call));
    },
  };
}

/** valibot's issues say more than the standard's, so its schemas get better messages. */
function asValibot<Output>(schema: StandardSchema<unknown, Output>): Schema<Output> | undefined {
  return "~run" in Object(schema) ? schema as Schema<Output> : undefined;
}

function standardJsonSchema(name: string, schema: StandardSchema): Record<string, unknown> {
  const refuse = (reason: string) => new WeirError("usage", `Cannot define ${name}: ${reason}`);
  if (!schema?.["~standard"]) throw refuse('"input" must be a Standard Schema, such as zod\'s.');
  const { jsonSchema } = schema["~standard"];
  const advice = 'Give "inputSchema" as well.';
  if (!jsonSchema) throw refuse(`its schema's library gives no JSON Schema. ${advice}`);
  try {
    return jsonSchema.input({ target: "draft-07" });
  } catch (error) {
    throw refuse(`its schema has no JSON Schema (${messageOf(error)}). ${advice}`);
  }
}

/** Models in strict mode send `null` for an argument that they mean to leave out. */
function withoutNulls(input: unknown): unknown {
  if (typeof input !== "object" || Array.isArray(input)) return input;
  return Object.fromEntries(Object.entries(input!).filter(([, value]) => value !== null));
}
