#include "device/fork.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool forked;

static void note_fork(void) { forked = true; }

/* Linux marks a process that has forked and not run a new program, in the ninth field of its status. */
static bool was_forked_before_loading(void) {
    enum { PF_FORKNOEXEC = 0x40 };
    char line[256] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    if (!file) return false;
    const char *field = fgets(line, sizeof line, file) ? strrchr(line, ')') : nullptr; /* ends the second */
    fclose(file);
    for (int passed = 2; field && passed < 9; passed++) field = strchr(field + 1, ' ');
    return field && (strtoul(field, nullptr, 10) & PF_FORKNOEXEC);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    forked = was_forked_before_loading();
    pthread_atfork(nullptr, nullptr, note_fork);
}

bool is_forked_child(void) { return forked; }
