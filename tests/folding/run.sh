#!/usr/bin/env bash
# `deno task test:folding [FILE...]`: runs the stage's suite on a file system that ignores case,
# mounted where only this run sees it.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ ${1:-} != --inside ]]; then
  if ! [[ $EUID == 0 && -c /dev/fuse ]] || ! unshare --mount true; then
    echo "Skipped: mounting a file system needs root and FUSE."
    exit
  fi
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cc -O2 -Wall -o "$scratch/folding_fs" tests/folding/folding_fs.c -I/usr/include/fuse3 -lfuse3
  (($# > 0)) || set -- tests/cells/sluice/{apply,files,git,review,run,safety,stage,sync}_test.js \
    tests/cells/sluice/{case_folding,lost_work,unread,isolation/copy}_test.js
  # The file system's process ends with the namespace.
  unshare --mount --pid --fork --kill-child --mount-proc bash tests/folding/run.sh --inside "$scratch" "$@"
  exit
fi

scratch=$2
shift 2
mkdir "$scratch"/{storage,mount}
mount -t tmpfs none "$scratch/storage"
(cd "$scratch/storage" && "$scratch/folding_fs" -s "$scratch/mount")
touch "$scratch/mount/a" && rm "$scratch/mount/A"
TMPDIR=$scratch/mount deno test -A --parallel "$@"
