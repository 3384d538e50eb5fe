export const HELP =
  `rtk-backends puts rtk in front of some of your commands, which makes their output shorter.

Write commands as you always do, and do not add rtk yourself. When a line was changed, the last line
of the result has "Rewritten by rtk:" and what ran. Any other line ran as you wrote it. A command whose
output goes to a file, a pipe or a variable is never changed.

rtk leaves things out. Where it names a file that has the rest, you can read that file with a command.
For a command's exact output, set raw: true in the call if the tool has it, or start the line with
RTK_DISABLED=1.

A rewrite grants nothing: a command that would be held is still held. A line is left alone when it
runs on, or hands work to, a backend that the operator has not opted in, such as docker or ssh.

The operator's commands, which are not yours to run:
/rtk-backends          the binary, the backends, and what became of the lines so far
/rtk-backends check    probes the binary again
/rtk-backends reset    zeroes the counts
/rtk-backends BACKEND  says whether that backend is opted in`;
