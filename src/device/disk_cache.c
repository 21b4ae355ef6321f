/* A file is the binary, its key, and a checksum of both. It is named by the key's hash, and appears whole, by
   rename. */
#include "device/disk_cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "device/disk_trim.h"
#include "device/hash.h"

enum { NAME_BYTES = 64, LARGEST_FILE = 64 << 20 };

static bool folder_path(char *path) {
    static const char *const places[][2] = {
        {"SHOAL_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/shoal"}, {"HOME", "/.cache/shoal"}};
    for (int i = 0; i < LENGTH(places); i++) {
        const char *root = secure_getenv(places[i][0]);
        if (root && *root) return snprintf(path, PATH_MAX, "%s%s", root, places[i][1]) < PATH_MAX;
    }
    return false;
}

/* The cache holds code that will run, so nothing that another user could have written is trusted. */
static bool is_private(int descriptor, struct stat *status) {
    return fstat(descriptor, status) == 0 && status->st_uid == geteuid() &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static int open_folder(void) {
    char path[PATH_MAX];
    if (!folder_path(path)) return -1;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (folder < 0 || is_private(folder, &status)) return folder;
    close(folder);
    return -1;
}

shoal_status find_cache(char *path, size_t size) {
    char whole[PATH_MAX];
    if (!folder_path(whole)) return fail(SHOAL_UNAVAILABLE, "set SHOAL_CACHE_DIR or HOME to a folder");
    snprintf(path, size, "%s", whole);
    const int folder = open_folder();
    if (folder < 0)
        return fail(SHOAL_UNAVAILABLE, "%s is not a folder that only this user can write to", whole);
    close(folder);
    return SHOAL_OK;
}

static void name_file(const char *key, char *name) {
    snprintf(name, NAME_BYTES, "%016" PRIx64 ".kernel", hashed(EMPTY_HASH, key, strlen(key)));
}

static uint64_t checksum(const char *key, binary code) {
    return hashed(hashed(EMPTY_HASH, code.data, code.size), key, strlen(key));
}

static bool read_file(int file, const char *key, binary *code) {
    const size_t key_size = strlen(key), trailer = key_size + sizeof(uint64_t);
    struct stat status;
    if (!is_private(file, &status) || status.st_size <= (off_t)trailer || status.st_size > LARGEST_FILE)
        return false;
    char *bytes = malloc(status.st_size);
    const binary found = {bytes, status.st_size - trailer};
    if (bytes && read(file, bytes, status.st_size) == status.st_size) {
        const uint64_t sum = checksum(key, found);
        if (!memcmp(bytes + found.size, key, key_size) &&
            !memcmp(bytes + found.size + key_size, &sum, sizeof sum)) {
            *code = found;
            return true;
        }
    }
    free(bytes);
    return false;
}

bool read_cached(const char *key, binary *code) {
    const int folder = open_folder();
    if (folder < 0) return false;
    char name[NAME_BYTES];
    name_file(key, name);
    const int file = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    close(folder);
    if (file < 0) return false;
    const bool found = read_file(file, key, code);
    if (found) futimens(file, nullptr); /* trimming spares those that were used last */
    close(file);
    return found;
}

static bool write_all(int file, const void *data, size_t size) {
    while (size > 0) {
        const ssize_t written = write(file, data, size);
        if (written <= 0) return false;
        data = (const char *)data + written;
        size -= written;
    }
    return true;
}

void write_cached(const char *key, binary code) {
    const int folder = open_folder();
    if (folder < 0) return;
    char name[NAME_BYTES], draft[2 * NAME_BYTES];
    name_file(key, name);
    uint64_t unique = 0;
    if (getentropy(&unique, sizeof unique)) unique = gettid();
    snprintf(draft, sizeof draft, "%s.%016" PRIx64 ".draft", name, unique);
    const int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        const uint64_t sum = checksum(key, code);
        const bool written = write_all(file, code.data, code.size) && write_all(file, key, strlen(key)) &&
                             write_all(file, &sum, sizeof sum);
        if (close(file) != 0 || !written || renameat(folder, draft, folder, name) != 0)
            unlinkat(folder, draft, 0);
    }
    trim_cache(folder);
    close(folder);
}
