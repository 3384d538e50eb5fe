const BARE = /^[\w@%+:,./-][\w@%+=:,./-]*$/;
// Unquoted at the start of a command, these would be syntax and not a program.
const SYNTAX =
  /^(?:\w+\+?=|(?:case|coproc|do|done|elif|else|esac|fi|for|function|if|in|select|then|time|until|while)$)/;

/**
 * Quotes `word` as exactly one word of a POSIX shell. A word that is always safe stays unquoted.
 *
 * ```ts
 * quote("src/main.ts"); // src/main.ts
 * quote("it's $5"); // 'it'\''s $5'
 * ```
 */
export function quote(word: string): string {
  return BARE.test(word) && !SYNTAX.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
