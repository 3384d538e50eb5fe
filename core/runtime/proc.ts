/** Linux counts a process's start in hundredths of a second since boot. */
const TICK_MS = 10;

/** How far the wall clock may have been corrected since a time was noted. */
const CLOCK_SLACK_MS = 5000;

/**
 * Whether a process is alive and started no later than `since`, given the text of its
 * `/proc/PID/stat` and of `/proc/uptime`. A dead process keeps its id until it is reaped.
 */
export function showsRunning(stat: string, uptime: string, since: number): boolean {
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const ageMs = parseFloat(uptime) * 1000 - Number(fields[19]) * TICK_MS;
  return fields[0] !== "Z" && Date.now() - ageMs <= since + CLOCK_SLACK_MS;
}
