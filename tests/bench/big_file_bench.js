// The memory that one very large file takes on its way through a stage.
import { execFileSync } from "node:child_process";
import { cliProject, weirCommand } from "../support/cli.js";

/** Runs its arguments, and prints the most memory that they took, in KB. */
const PEAK = `import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)`;

export default async function () {
  await using project = cliProject({}, { sluice: { max_file_mb: 600 } });
  const options = { cwd: project.workspace, env: project.env, stdio: "pipe" };
  execFileSync("sh", ["-c", "head -c 500M /dev/urandom > big"], options);
  const edit = "printf X | dd of=big bs=1 seek=499999999 conv=notrunc";
  const peaks = [["run", edit], ["diff"], ["apply", "all"], ["undo"]].map((args) =>
    Number(execFileSync("python3", ["-c", PEAK, ...weirCommand(), ...args], options)) / 1024
  );
  return [{
    work: "Memory to stage, review, apply and undo a file of 500 MB",
    weir: `${peaks.map((peak) => peak.toFixed(0)).join(", ")} MB`,
    peer: "",
    ratio: "",
    target: "under 400 MB",
    met: Math.max(...peaks) < 400,
  }];
}
