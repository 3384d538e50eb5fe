export const HELP =
  `You work in a stage: a private copy of the project, with its uncommitted and ignored files. The real folder changes only when changes are applied.

1. Work with sluice_run, sluice_read, sluice_write and sluice_edit. Use the project's usual paths. Other tools see the real folder, not your edits.
2. sluice_diff numbers every change. Ignored files are left out until you name one.
3. sluice_apply lands a selection: all, numbers such as 1,3-5, or paths. A number keeps its meaning, so you can apply in several parts. Anything that changed after your review is refused until you review again.
4. sluice_discard drops changes, and sluice_undo takes back the last apply or landing.

Each call that changes files is a step. sluice_steps lists them, and sluice_rewind puts the work back as it was after one, also when a command has destroyed it. A result may end with a note from the operator: heed it.

A conflict means that the person edited the same file. Call sluice_sync, run the tests again, review, and apply. Where both sides edited the same lines, resolve it with sluice_sync's keep and path.

Git works in the stage, on a repository of its own. sluice_land puts your commits on the person's branch, and sluice_commits lists them first. sluice_apply lands only their edits.

NOT CONTAINED means that a command's effect would escape the stage, so none of it ran. Prefer a way that stays inside. If the effect is what the user asked for, repeat the call with allow: true. Never set allow in advance.

Long output is cut in the middle, and the result names the file that has it all. What a command leaves running is a job: job_wait reads it, and job_stop ends it.

Each result names the isolation. Under "bubblewrap", /tmp and the home take writes that stay with the stage, and a later call can reach or kill a server that an earlier one started. "copy" is no sandbox: a script can write anywhere that the user can.`;
