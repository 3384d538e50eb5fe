// A stand-in for rtk, which no registry carries. It offers what rtk's source of August 2026 offers, or
// in the mode `0.43` what that release does. It is POSIX sh and awk, so it also runs in a container.
import fs from "node:fs";
import { join } from "../../core/std/path.ts";
import { writeFiles } from "./folder.js";

const SCRIPT = String.raw`#!/bin/sh
here=$(dirname "$0")
note() { { printf '%s\0' "$1" >> "$here/asked"; } 2>/dev/null; }
usage() { printf 'error: %s\n\nUsage: rtk [OPTIONS] <COMMAND>\n' "$1" >&2; exit 2; }
read -r mode scope < "$here/mode"

case $1 in
  --version) case $mode in old) echo rtk 0.16.0;; unrelated) echo rtk 0.1.0;; *) echo rtk 0.50.0;; esac; exit;;
  rewrite) ;;
  read) shift; echo '[compact]'; exec cat "$@";;
  lint | tsc) echo 'another program ran'; exit;;
  grep)
    # Past 25 lines it cuts, and saves the whole if it can.
    all=$("$@"); status=$?; saved=$RTK_TEE_DIR
    [ -n "$saved" ] || saved=$HOME/.local/share/rtk/tee
    echo '[compact]'; [ -z "$all" ] || echo "$all" | head -n 25
    [ "$(echo "$all" | wc -l)" -le 25 ] && exit $status
    { mkdir -p "$saved" && chmod 700 "$saved/.." && echo "$all" > "$saved/grep.log"; } 2>/dev/null &&
      echo "+ more [see remaining: tail -n +26 $saved/grep.log]" || echo '+ more'
    exit $status;;
  *) echo '[compact]'; exec "$@";;
esac

[ "$2" = -- ] && [ $# = 3 ] || { echo 'Rewrite a raw command to its RTK equivalent'; exit 0; }
[ -z "$(cat)" ] || usage 'stdin was open'
note "$3"
[ "$scope" = lines ] && [ "$3" = 'git status' ] && mode=ok
status=3
case $mode in
  ok | 0.43) ;;
  allow) status=0;;
  warn) echo '[rtk] No hook installed' >&2;;
  none) exit 1;;
  deny) exit 2;;
  old) usage "unrecognized subcommand 'rewrite'";;
  unrelated) usage "unexpected argument 'rewrite' found";;
  hang) echo $$ > "$here/pid"; exec sleep 300;;
  crash) printf 'rtk %s' "$3"; kill -KILL $$;;
  status) status=101;;
  empty) exit 3;;
  garbage) printf 'Checking for updates...\nrtk %s' "$3"; exit 0;;
  binary) printf 'rtk %s \377\001' "$3"; exit 3;;
  flood) exec yes;;
  say) cat "$here/reply"; exit 3;;
esac

LINE=$3 MODE=$mode STATUS=$status exec awk '
function compact(text,  lead, rest) {
  match(text, /^[ \t]*((env|sudo|[A-Z_a-z]+=[^ ]*) +)*/)
  lead = substr(text, 1, RLENGTH); rest = substr(text, RLENGTH + 1)
  if (lead ~ /RTK_DISABLED=/) return text
  if (rest ~ /^rtk /) { found = 1; return text }
  if (rest ~ /^cat [^-]/) rest = "read" substr(rest, 4)
  else if (rest ~ /^head [^-]/) rest = "read" substr(rest, 5)
  else if (rest ~ /^head -[0-9]+ [^ ]+ *$/) { split(rest, w, " "); rest = "read " w[3] " --max-lines " substr(w[2], 2) }
  else if (rest ~ /^npm run lint( |$)/) rest = substr(rest, 9)
  else if (rest ~ /^npx tsc( |$)/) rest = substr(rest, 5)
  else if (rest ~ /^yadm /) rest = "git" substr(rest, 5)
  else if (rest !~ /^(git|ls|find|cargo|grep|rg|docker|kubectl|ssh|npm run)( |$)/) return text
  found = 1
  return lead "rtk " rest
}
function flush(  i) {
  if (n == 1 || early) stage[1] = compact(stage[1])
  else if (stage[n] ~ /^ *(grep|rg) /) stage[n] = compact(stage[n])
  for (i = 1; i <= n; i++) out = out (i > 1 ? "|" : "") stage[i]
  n = 1; stage[1] = ""
}
BEGIN {
  line = ENVIRON["LINE"]; n = 1; early = ENVIRON["MODE"] == "0.43"
  gsub(/^[ \t\n]+|[ \t\n]+$/, "", line)
  for (at = 1; at <= length(line); at++) {
    c = substr(line, at, 1); ahead = substr(line, at)
    if (quote != "\047" && (c == "\140" || ahead ~ /^\$\(/)) exit 1
    if (c == "\\" && quote != "\047") c = substr(line, at++, 2)
    else if (quote != "") { if (c == quote) quote = "" }
    else if (c == "\047" || c == "\"") quote = c
    else if (match(ahead, /^>(&[12]|\/dev\/null)/)) { c = substr(ahead, 1, RLENGTH); at += RLENGTH - 1 }
    else if (c ~ /[<>]/) exit 1
    else if (match(ahead, /^(&&|\|\||[;&\n])/)) {
      c = substr(ahead, 1, RLENGTH); at += RLENGTH - 1
      flush(); out = out c; continue
    } else if (c == "|") { stage[++n] = ""; continue }
    stage[n] = stage[n] c
  }
  flush()
  if (!found) exit 1
  printf "%s", out
  exit ENVIRON["STATUS"] + 0
}'
`;

/**
 * Writes the stand-in into `folder`, and returns its path, for the `binary` setting. It rewrites git,
 * ls, grep and a few more. A rewritten command prints `[compact]`, and then its own output.
 */
export function rtkStandIn(folder, mode = "ok") {
  writeFiles(folder, { rtk: { content: SCRIPT, mode: 0o755 }, mode: `${mode}\n`, asked: "" });
  return join(folder, "rtk");
}

/**
 * Switches the stand-in in `folder` to one of the script's modes. With ` lines` after the mode it
 * passes the probe, and misbehaves only on other lines. In mode `say` it prints `reply`.
 */
export function setRtkMode(folder, mode, reply = "") {
  writeFiles(folder, { mode: `${mode}\n`, reply });
}

/** The lines that the stand-in in `folder` has been asked to rewrite, probes included. */
export function askedOfRtk(folder) {
  return fs.readFileSync(join(folder, "asked"), "utf8").split("\0").slice(0, -1);
}
