#!/usr/bin/env bash
# `deno task test:folding [FILE...]`: runs the stage's suite on a file system that ignores case and
# Unicode normalisation, as a Mac's does. That is ZFS through FUSE, mounted where only this run sees it.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PATH:/usr/sbin:/sbin

skip() {
  echo "Skipped: $1."
  exit 0
}

if [[ ${1:-} != --inside ]]; then
  command -v zfs-fuse >/dev/null || skip "zfs-fuse is not installed"
  ((EUID == 0)) || skip "only root can mount ZFS"
  [[ -c /dev/fuse ]] && unshare --mount true || skip "this machine cannot mount through FUSE"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  (($# > 0)) || set -- tests/cells/sluice/{apply,files,git,review,run,safety,stage,sync}_test.js \
    tests/cells/sluice/{case_folding,isolation/copy}_test.js
  # The file system's server ends with the namespace.
  unshare --mount --pid --fork --kill-child --mount-proc bash tests/case_folding.sh --inside "$scratch" "$@"
  exit
fi

scratch=$2
shift 2
# The server's socket and lock are in /run, where the machine may have a server of its own.
mount -t tmpfs none /run && mkdir /run/lock
mount -t tmpfs none "$scratch" && truncate --size 2G "$scratch/disk"
# The kernel would cache each spelling of a name by itself, so its caches are off.
zfs-fuse --no-daemon --no-kstat-mount --fuse-attr-timeout 0 --fuse-entry-timeout 0 &
until zpool list &>/dev/null; do kill -0 $! && sleep 0.1 || exit 1; done
zpool create -o cachefile=none -O casesensitivity=insensitive -O normalization=formD \
  -m "$scratch/mount" folding "$scratch/disk" >/dev/null
chmod 1777 "$scratch/mount"
TMPDIR=$scratch/mount WEIR_TEST_FOLDING=1 deno test -A --parallel "$@"
