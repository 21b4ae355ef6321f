#include "device/disk_trim.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "kernel/base.h"

enum { DEFAULT_MEBIBYTES = 1024, HASH_DIGITS = 16, SECONDS_TO_WRITE = 600 };

static i64 limit_bytes(void) {
    const char *given = secure_getenv("SHOAL_CACHE_MEBIBYTES");
    char *end = nullptr;
    const double mebibytes = given ? strtod(given, &end) : 0;
    const bool is_size = given && end != given && !*end && mebibytes >= 0;
    return (i64)((is_size ? MIN(mebibytes, 1e9) : DEFAULT_MEBIBYTES) * (1 << 20));
}

static const char *after_hash(const char *name, const char *suffix) {
    const bool matches = strspn(name, "0123456789abcdef") == HASH_DIGITS &&
                         !strncmp(name + HASH_DIGITS, suffix, strlen(suffix));
    return matches ? name + HASH_DIGITS + strlen(suffix) : nullptr;
}

static bool is_kernel(const char *name) {
    const char *rest = after_hash(name, ".kernel");
    return rest && !*rest;
}

static bool is_draft(const char *name) {
    const char *rest = after_hash(name, ".kernel.");
    rest = rest ? after_hash(rest, ".draft") : nullptr;
    return rest && !*rest;
}

/* The folder may be one in which the user keeps other files. */
static int is_ours(const struct dirent *file) { return is_kernel(file->d_name) || is_draft(file->d_name); }

typedef struct {
    const char *name;
    i64 bytes;
    struct timespec used;
} kept_file;

static int latest_first(const void *left, const void *right) {
    const struct timespec a = ((const kept_file *)left)->used, b = ((const kept_file *)right)->used;
    return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec) - (a.tv_sec > b.tv_sec)
                                : (int)(b.tv_nsec - a.tv_nsec);
}

static void trim_files(int folder, struct dirent **files, int count, kept_file *kept) {
    int kernels = 0;
    for (int i = 0; i < count; i++) {
        const char *name = files[i]->d_name;
        struct stat status;
        if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
        if (is_kernel(name))
            kept[kernels++] = (kept_file){name, status.st_size, status.st_mtim};
        else if (time(nullptr) - status.st_mtime > SECONDS_TO_WRITE)
            unlinkat(folder, name, 0);
    }
    qsort(kept, kernels, sizeof *kept, latest_first);
    i64 room = limit_bytes();
    for (int i = 0; i < kernels; i++) {
        room -= kept[i].bytes;
        if (room < 0) unlinkat(folder, kept[i].name, 0);
    }
}

void trim_cache(int folder) {
    struct dirent **files = nullptr;
    const int count = scandirat(folder, ".", &files, is_ours, nullptr);
    kept_file *kept = count > 0 ? malloc(count * sizeof *kept) : nullptr;
    if (kept) trim_files(folder, files, count, kept);
    free(kept);
    for (int i = 0; i < count; i++) free(files[i]);
    free((void *)files);
}
