/**
 * Runs Claude Code, Codex, Gemini CLI, OpenCode or pi in a Weir's stage, with its own tools.
 *
 * @module
 */
export { type AgentOptions, launchAgent } from "./launcher.ts";
