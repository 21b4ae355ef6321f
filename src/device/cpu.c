#include "device/cpu.h"

#include <fenv.h>
#include <omp.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/array.h"
#include "core/error.h"
#include "device/context.h"
#include "device/fork.h"

typedef enum { BASELINE, AVX2, AVX512 } instruction_set;

/* Waking a thread takes a few microseconds, and so does each trip to the queue of work. */
enum { LEAST_COST_OF_A_THREAD = 20000, RANGES_FOR_A_THREAD = 8, PAGE_BYTES = 4096, STACK_BYTES = 16 << 20 };

static instruction_set chosen;

__attribute__((constructor)) static void choose_instruction_set(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) chosen = AVX2;
    if (chosen == AVX2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
        chosen = AVX512;
#endif
    const char *limit = BUILT_SETS > 1 ? getenv("SHOAL_CPU") : nullptr;
    if (limit && strcmp(limit, "baseline") == 0) chosen = BASELINE;
    if (limit && strcmp(limit, "avx2") == 0) chosen = MIN(chosen, AVX2);
}

int cpu_build(shoal_type type) { return 4 * MIN((int)chosen, BUILT_SETS - 1) + (int)type - SHOAL_F32; }
int cpu_lanes(shoal_type type) { return (16 << chosen) / type_size(real_type(type)); }
const char *cpu_instructions(void) { return (const char *[]){"baseline", "avx2", "avx512"}[chosen]; }

/* Lanes need a batch that fills enough of them and, as matrices grow, that still leaves every core a group.
 */
bool suits_lanes(shoal_type type, i64 rows, i64 columns, i64 matrices, lane_cost cost) {
    enum { ALWAYS = 8, SMALL = 64 * 64, TYPICAL_THREADS = 8 };
    if (MAX(rows, columns) <= ALWAYS) return true;
    const int lanes = cpu_lanes(type);
    const i64 numbers = rows * columns * (is_complex(type) ? 2 : 1);
    const i64 largest = chosen == AVX2 && !is_complex(type) ? cost.largest_with_avx2 : cost.largest_side;
    if (numbers > largest * largest) return false;
    const double side = fmin((double)(rows + columns) / 2, 1.5 * sqrt((double)(rows * columns)));
    const double for_a_group = cost.least + side / cost.side_for_a_matrix * sqrt(lanes / 8.0);
    const i64 threads = numbers > SMALL ? TYPICAL_THREADS : 1; /* the true count would change the bits */
    const i64 groups_each = CEIL_DIV(matrices, lanes * threads), matrices_each = CEIL_DIV(matrices, threads);
    return (double)groups_each * for_a_group <= (double)matrices_each;
}

/* OpenMP and OpenBLAS end the process if they cannot map a stack or a buffer, so this is asked first. */
static bool can_map(size_t bytes) {
    void *memory =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

int allowed_threads(const shoal_context *context) {
    if (is_forked_child()) return 1; /* libgomp would wait for ever for the parent's threads */
    return context->threads ? MIN(context->threads, omp_get_num_procs()) : omp_get_max_threads();
}

int threads_for(const shoal_context *context, const cpu_work *work) {
    int threads = allowed_threads(context);
    if (work->most_threads) threads = MIN(threads, work->most_threads);
    const double worthwhile = work->cost * (double)work->count / LEAST_COST_OF_A_THREAD;
    if (worthwhile < threads) threads = MAX((int)worthwhile, 1);
    return (int)MIN(threads, CEIL_DIV(work->count, work->grain));
}

/* The caller's thread may flush subnormals, as XLA's do, or trap on NaN. Results must not depend on that. */
static void run_range(const cpu_work *work, i64 first, i64 count, void *scratch) {
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    work->kernel(work->job, first, count, scratch);
    fesetenv(&callers);
}

/* False if there is no room for the threads. */
static bool run_threads(const cpu_work *work, int threads, char *scratch, size_t scratch_step) {
    static thread_local int started = 1; /* OpenMP keeps each caller's last team */
    if (threads > started && !can_map((size_t)(threads - started) * STACK_BYTES)) return false;
    started = threads;
    const i64 range = ROUND_UP(CEIL_DIV(work->count, (i64)threads * RANGES_FOR_A_THREAD), work->grain);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (i64 first = 0; first < work->count; first += range)
        run_range(work, first, MIN(range, work->count - first),
                  scratch + scratch_step * omp_get_thread_num());
    return true;
}

/* This much comes fresh from the system for each call, and small pages would take longer to fault in than a
   matrix takes to copy. */
static char *allocate_scratch(size_t bytes) {
    enum { HUGE_PAGE_BYTES = 2 << 20 };
    const bool is_large = bytes >= 2 * (size_t)HUGE_PAGE_BYTES;
    void *scratch = nullptr;
    if (posix_memalign(&scratch, is_large ? HUGE_PAGE_BYTES : 64, bytes)) return nullptr;
    if (is_large) madvise(scratch, bytes, MADV_HUGEPAGE);
    return scratch;
}

shoal_status run_on_cpu(const shoal_context *context, const cpu_work *work) {
    const int threads = threads_for(context, work);
    const size_t step = ROUND_UP(work->scratch_bytes + 1, PAGE_BYTES);
    size_t bytes = 0;
    char *scratch = ckd_mul(&bytes, step, threads) ? nullptr : allocate_scratch(bytes);
    if (!scratch) return fail(SHOAL_OUT_OF_MEMORY, "no memory for %d × %zu bytes of scratch", threads, step);
    if (work->unchecked_bytes && !can_map(work->unchecked_bytes + (size_t)(threads - 1) * STACK_BYTES)) {
        free(scratch);
        return fail(SHOAL_OUT_OF_MEMORY, "no memory for %zu bytes of OpenBLAS's buffers",
                    work->unchecked_bytes);
    }
    if (threads == 1 || !run_threads(work, threads, scratch, step)) run_range(work, 0, work->count, scratch);
    free(scratch);
    return SHOAL_OK;
}
