/**
 * Weir stands between a coding agent and a person's machine. The agent's commands run in a staged
 * copy of the project, and only the changes that a person approves land.
 *
 * @module
 */
export type { Approval, ApprovalRequest, Approvals, Approver, Question } from "./core/approvals.ts";
export type { Bus, CallEvent, CoreEvents, Next, Phase, Points, Wrapper } from "./core/bus.ts";
export type { CallOptions } from "./core/calls.ts";
export type {
  AnyCell,
  Cell,
  CellContext,
  CommandContext,
  Permissions,
  SlashCommand,
} from "./core/cell.ts";
export { type Config, type ConfigOptions, loadConfig } from "./core/config.ts";
export { type ErrorKind, WeirError } from "./core/errors.ts";
export type {
  ExecData,
  ExecRequest,
  ExecResult,
  Mount,
  OutputFilter,
} from "./core/process/exec.ts";
export type { ProcessGroup } from "./core/process/group.ts";
export type { JobData, JobTools } from "./core/process/job_tools.ts";
export type { Job, Jobs, JobSource } from "./core/process/jobs.ts";
export type { Launch, Runner } from "./core/process/runner.ts";
export type { Answer, Failure, Result } from "./core/result.ts";
export * from "./core/runtime/mod.ts";
export type { Schema } from "./core/schema.ts";
export type { StandardIssue, StandardResult, StandardSchema } from "./core/standard_schema.ts";
export {
  type Annotations,
  defineTool,
  type Progress,
  type Tool,
  type ToolCall,
  type ToolDefinition,
  type ToolDescription,
} from "./core/tool.ts";
export {
  type CommandOptions,
  createWeir,
  type DataOf,
  type EventsOf,
  type InputOf,
  type Weir,
  type WeirOptions,
} from "./core/weir.ts";
export * from "./cells/rtk-backends/mod.ts";
export * from "./cells/tool-break/mod.ts";
export * from "./cells/wslc/mod.ts";
export * from "./cells/sluice/mod.ts";
