// A FUSE file system that keeps the case of names and ignores it, as a Mac's disk does. It stores
// everything in its current folder, folds only ASCII, and cannot hold a path longer than PATH_MAX.
//
// Those that Linux can mount would fail tests for other reasons: exFAT has no links or modes, and ZFS
// through FUSE has only whole seconds and cannot rename a file to another case.
#define FUSE_USE_VERSION 31
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct fuse_file_info Open;

static int storage;

#define RESULT(call) ((call) < 0 ? -errno : 0)
#define STORED(path) stored((char[2 * PATH_MAX]){0}, path)

// Writes `path` to `out`, each name in the case that it is stored in.
static char *stored(char *out, const char *path) {
  struct stat info;
  // libfuse gives a removed file such a name while it is open. At the top, it is in no folder's way.
  const char *hidden = strstr(path, "/.fuse_hidden");
  snprintf(out, 2 * PATH_MAX, ".%s", hidden ? hidden : path);
  if (lstat(out, &info) == 0) return out;
  for (char *slash = out + 1; slash; slash = strchr(slash + 1, '/')) {
    size_t length = strcspn(slash + 1, "/");
    *slash = 0;
    DIR *folder = opendir(out);
    *slash = '/';
    if (!folder) break;
    for (struct dirent *entry; (entry = readdir(folder));) {
      if (strlen(entry->d_name) == length && strncasecmp(entry->d_name, slash + 1, length) == 0) {
        memcpy(slash + 1, entry->d_name, length);
      }
    }
    closedir(folder);
  }
  return out;
}

static void *on_init(struct fuse_conn_info *connection, struct fuse_config *config) {
  // The kernel takes each spelling for a file of its own, so it may cache only that a name exists.
  config->attr_timeout = config->negative_timeout = 0;
  config->entry_timeout = 60;
  config->use_ino = 1;
  // libfuse has left the folder that the program started in.
  if (fchdir(storage) < 0) _exit(1);
  return NULL;
}

static int on_getattr(const char *path, struct stat *info, Open *file) {
  return RESULT(file ? fstat(file->fh, info) : lstat(STORED(path), info));
}

static int on_readdir(const char *path, void *out, fuse_fill_dir_t add, off_t offset, Open *file,
                      enum fuse_readdir_flags flags) {
  DIR *folder = opendir(STORED(path));
  if (!folder) return -errno;
  for (struct dirent *entry; (entry = readdir(folder));) {
    struct stat info = {.st_ino = entry->d_ino, .st_mode = DTTOIF(entry->d_type)};
    add(out, entry->d_name, &info, 0, 0);
  }
  return closedir(folder);
}

static int on_readlink(const char *path, char *out, size_t size) {
  ssize_t length = readlink(STORED(path), out, size - 1);
  if (length >= 0) out[length] = 0;
  return RESULT(length);
}

// A rename onto the file's own name in another case changes the case.
static int on_rename(const char *from, const char *to, unsigned flags) {
  char *source = STORED(from), *target = STORED(to);
  if (strcmp(source, target) == 0) strcpy(strrchr(target, '/'), strrchr(to, '/'));
  return RESULT(renameat2(AT_FDCWD, source, AT_FDCWD, target, flags));
}

static int on_create(const char *path, mode_t mode, Open *file) {
  int descriptor = open(STORED(path), file->flags, mode);
  file->fh = descriptor;
  return RESULT(descriptor);
}

static int on_read(const char *path, char *out, size_t size, off_t offset, Open *file) {
  ssize_t length = pread(file->fh, out, size, offset);
  return length < 0 ? -errno : length;
}

static int on_write(const char *path, const char *bytes, size_t size, off_t offset, Open *file) {
  ssize_t length = pwrite(file->fh, bytes, size, offset);
  return length < 0 ? -errno : length;
}

static int on_truncate(const char *path, off_t size, Open *file) {
  return RESULT(file ? ftruncate(file->fh, size) : truncate(STORED(path), size));
}

static int on_utimens(const char *path, const struct timespec times[2], Open *file) {
  return RESULT(utimensat(AT_FDCWD, STORED(path), times, AT_SYMLINK_NOFOLLOW));
}

static int on_chown(const char *path, uid_t user, gid_t group, Open *file) {
  return RESULT(lchown(STORED(path), user, group));
}

static int on_open(const char *path, Open *file) { return on_create(path, 0, file); }
static int on_release(const char *path, Open *file) { return RESULT(close(file->fh)); }
static int on_chmod(const char *path, mode_t mode, Open *file) { return RESULT(chmod(STORED(path), mode)); }
static int on_mkdir(const char *path, mode_t mode) { return RESULT(mkdir(STORED(path), mode)); }
static int on_mknod(const char *path, mode_t mode, dev_t id) { return RESULT(mknod(STORED(path), mode, id)); }
static int on_rmdir(const char *path) { return RESULT(rmdir(STORED(path))); }
static int on_unlink(const char *path) { return RESULT(unlink(STORED(path))); }
static int on_link(const char *from, const char *to) { return RESULT(link(STORED(from), STORED(to))); }
static int on_symlink(const char *target, const char *path) { return RESULT(symlink(target, STORED(path))); }

int main(int count, char *arguments[]) {
  static const struct fuse_operations operations = {
      .init = on_init,       .getattr = on_getattr, .readdir = on_readdir,   .readlink = on_readlink,
      .rename = on_rename,   .create = on_create,   .open = on_open,         .release = on_release,
      .read = on_read,       .write = on_write,     .truncate = on_truncate, .utimens = on_utimens,
      .chown = on_chown,     .chmod = on_chmod,     .mkdir = on_mkdir,       .mknod = on_mknod,
      .rmdir = on_rmdir,     .unlink = on_unlink,   .link = on_link,         .symlink = on_symlink,
  };
  umask(0);
  storage = open(".", O_RDONLY);
  return fuse_main(count, arguments, &operations, NULL);
}
