#include "device/kernel_cache.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "device/disk_cache.h"
#include "device/hash.h"
#include "device/sources.h"

enum { BUCKETS = 1024, KEY_BYTES = 2048, MOST_NEW_KERNELS = 4096 };

struct cached_kernel {
    const gpu_device *gpu;
    kernel_spec spec;
    pthread_mutex_t building; /* threads wait only for the kernel that they need */
    loaded_kernel loaded;
    _Atomic int users;
    _Atomic bool is_in_a_graph;
    cached_kernel *next;
};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static cached_kernel *table[BUCKETS];
static _Atomic int new_kernels; /* since the table was last emptied */

/* Names are literals, so their addresses tell them apart. */
static bool same_spec(const kernel_spec *a, const kernel_spec *b) {
    for (int i = 0; i < MOST_CONSTANTS; i++)
        if (a->constants[i].name != b->constants[i].name || a->constants[i].value != b->constants[i].value)
            return false;
    return a->file == b->file && a->threads == b->threads && a->shared_bytes == b->shared_bytes &&
           a->resident_blocks == b->resident_blocks && a->batch_dims == b->batch_dims;
}

static cached_kernel *take_entry(const gpu_device *gpu, const kernel_spec *spec) {
    uint64_t hash = EMPTY_HASH;
    for (int i = 0; i < MOST_CONSTANTS; i++) hash = hashed(hash, &spec->constants[i].value, sizeof(int));
    pthread_mutex_lock(&table_lock);
    cached_kernel **link = &table[hash % BUCKETS];
    while (*link && ((*link)->gpu != gpu || !same_spec(&(*link)->spec, spec))) link = &(*link)->next;
    if (!*link) {
        *link = malloc(sizeof(cached_kernel));
        if (*link) **link = (cached_kernel){gpu, *spec, .building = PTHREAD_MUTEX_INITIALIZER};
        new_kernels++;
    }
    cached_kernel *found = *link;
    if (found) found->users++;
    pthread_mutex_unlock(&table_lock);
    return found;
}

static cached_kernel *unlink_idle_entries(void) {
    cached_kernel *idle = nullptr;
    pthread_mutex_lock(&table_lock);
    for (int bucket = 0; new_kernels >= MOST_NEW_KERNELS && bucket < BUCKETS; bucket++)
        for (cached_kernel **link = &table[bucket], *entry = *link; entry; entry = *link)
            if (entry->users || entry->is_in_a_graph) {
                link = &entry->next;
            } else {
                *link = entry->next;
                entry->next = idle;
                idle = entry;
            }
    if (new_kernels >= MOST_NEW_KERNELS) new_kernels = 0;
    pthread_mutex_unlock(&table_lock);
    return idle;
}

/* All at once, since unloading has to wait for the GPU. The disk brings back those that are still wanted. */
static void empty_table(void) {
    const gpu_device *finished = nullptr;
    for (cached_kernel *entry = unlink_idle_entries(), *next = nullptr; entry; entry = next) {
        const gpu_device *gpu = entry->gpu;
        next = entry->next;
        if (gpu != finished && gpu->driver->wait_for_all(gpu) == SHOAL_OK) finished = gpu;
        if (finished && gpu == finished && entry->loaded.function) {
            gpu->driver->unload(gpu, entry->loaded.module);
            free(entry->loaded.code);
        }
        free(entry);
    }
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

static shoal_status build(const gpu_device *gpu, const kernel_spec *spec, loaded_kernel *kernel) {
    const char *compiler = nullptr;
    TRY(gpu->driver->describe_compiler(&compiler));
    char source[KEY_BYTES];
    write_source(gpu, spec, compiler, source);
    binary code = {0};
    shoal_status status = SHOAL_OK;
    if (!read_cached(source, &code)) {
        status = gpu->driver->compile(gpu, source, &code);
        if (status == SHOAL_OK) write_cached(source, code);
    }
    if (status == SHOAL_OK) status = gpu->driver->load(gpu, code, spec->shared_bytes, kernel);
    free(code.data);
    return status;
}

shoal_status take_kernel(const shoal_context *context, const kernel_spec *spec, cached_kernel **taken) {
    const gpu_device *gpu = context->gpu;
    const bool is_capturing = is_being_captured(context);
    if (new_kernels >= MOST_NEW_KERNELS && !is_capturing) empty_table();
    cached_kernel *entry = *taken = take_entry(gpu, spec);
    if (!entry) return fail(SHOAL_OUT_OF_MEMORY, "no memory for a kernel");
    if (is_capturing) entry->is_in_a_graph = true;
    pthread_mutex_lock(&entry->building);
    const shoal_status status = entry->loaded.function ? SHOAL_OK : build(gpu, spec, &entry->loaded);
    pthread_mutex_unlock(&entry->building);
    if (status != SHOAL_OK) put_back_kernel(entry);
    return status;
}

void *function_of(const cached_kernel *taken) { return taken->loaded.function; }
void put_back_kernel(cached_kernel *taken) { taken->users--; }
