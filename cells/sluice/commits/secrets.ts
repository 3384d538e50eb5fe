/** Tells lines that may hold a credential. */

/** Credentials that have a shape of their own. */
const KEYS = [
  /-----BEGIN [A-Z ]*PRIVATE KEY/, // PEM
  /\b(AKIA|ASIA)[A-Z0-9]{16}\b/, // AWS
  /\b(gh[pousr]_|github_pat_|glpat-|npm_)[A-Za-z0-9][\w-]{19}/, // GitHub, GitLab, npm
  /\b(xox[abprs]-|[sr]k_live_|sk-|AIza)[\w-]{20}/, // Slack, Stripe, OpenAI and Anthropic, Google
];

/** Ordinary code and test data have such lines too. */
const ASSIGNMENTS = [
  // API_TOKEN=abc123, or "password": "abc123"
  /(secret|token|passw(or)?d|(api|access|private)[_-]?key)\w{0,30}["']?\s?[:=]\s?(["'][^\s"']{4}|[^\s"'(){}]{4,200}$)/i,
  // postgres://me:abc123@host
  /:\/\/[^\s:/@]{1,99}:[^\s/@]{3,99}@/,
];

export function holdsKey(line: string): boolean {
  return KEYS.some((pattern) => pattern.test(line));
}

export function mayHoldSecret(line: string): boolean {
  return holdsKey(line) || ASSIGNMENTS.some((pattern) => pattern.test(line));
}
