#include "device/kernel_cache.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "device/disk_cache.h"
#include "device/hash.h"
#include "device/sources.h"

enum { BUCKETS = 1024, KEY_BYTES = 2048 };

typedef struct entry {
    const gpu_device *gpu;
    kernel_spec spec;
    pthread_mutex_t building; /* threads wait only for the kernel that they need */
    void *function;
    struct entry *next;
} entry;

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static entry *table[BUCKETS];

/* Names are literals, so their addresses tell them apart. */
static bool same_spec(const kernel_spec *a, const kernel_spec *b) {
    for (int i = 0; i < MOST_CONSTANTS; i++)
        if (a->constants[i].name != b->constants[i].name || a->constants[i].value != b->constants[i].value)
            return false;
    return a->file == b->file && a->threads == b->threads && a->shared_bytes == b->shared_bytes &&
           a->resident_blocks == b->resident_blocks && a->batch_dims == b->batch_dims;
}

static entry *find_entry(const gpu_device *gpu, const kernel_spec *spec) {
    uint64_t hash = EMPTY_HASH;
    for (int i = 0; i < MOST_CONSTANTS; i++) hash = hashed(hash, &spec->constants[i].value, sizeof(int));
    pthread_mutex_lock(&table_lock);
    entry **link = &table[hash % BUCKETS];
    while (*link && ((*link)->gpu != gpu || !same_spec(&(*link)->spec, spec))) link = &(*link)->next;
    if (!*link) {
        *link = malloc(sizeof(entry));
        if (*link) **link = (entry){gpu, *spec, PTHREAD_MUTEX_INITIALIZER, NULL, NULL};
    }
    entry *found = *link;
    pthread_mutex_unlock(&table_lock);
    return found;
}

/* The text to compile, which is also the disk cache's key: its first line names all else that matters. */
static void write_source(const gpu_device *gpu, const kernel_spec *spec, const char *compiler, char *text) {
    const char *end = text + KEY_BYTES;
    text += snprintf(text, end - text,
                     "/* %s; %s; %s */\n#define WARP %d\n#define THREADS %d\n#define RESIDENT_BLOCKS %d\n"
                     "#define BATCH_DIMS %d\n",
                     compiler, gpu->target, source_digest, gpu->warp, spec->threads, spec->resident_blocks,
                     spec->batch_dims);
    for (int i = 0; i < MOST_CONSTANTS && spec->constants[i].name; i++)
        text +=
            snprintf(text, end - text, "#define %s %d\n", spec->constants[i].name, spec->constants[i].value);
    snprintf(text, end - text, "#include \"%s\"\n", spec->file);
}

static shoal_status build(const gpu_device *gpu, const kernel_spec *spec, void **function) {
    const char *compiler = NULL;
    TRY(gpu->driver->describe_compiler(&compiler));
    char source[KEY_BYTES];
    write_source(gpu, spec, compiler, source);
    binary code = {0};
    shoal_status status = SHOAL_OK;
    if (!read_cached(source, &code)) {
        status = gpu->driver->compile(gpu, source, &code);
        if (status == SHOAL_OK) write_cached(source, code);
    }
    if (status == SHOAL_OK) status = gpu->driver->load(gpu, code, spec->shared_bytes, function);
    free(code.data);
    return status;
}

shoal_status find_kernel(const gpu_device *gpu, const kernel_spec *spec, void **function) {
    entry *found = find_entry(gpu, spec);
    if (!found) return fail(SHOAL_OUT_OF_MEMORY, "no memory for a kernel");
    pthread_mutex_lock(&found->building);
    *function = found->function;
    const shoal_status status = *function ? SHOAL_OK : build(gpu, spec, function);
    if (status == SHOAL_OK) found->function = *function;
    pthread_mutex_unlock(&found->building);
    return status;
}
