/* Measured on an H100. */
#include "blocked/plan.h"

#include "blocked/shape.h"
#include "core/array.h"
#include "device/launch.h"

/* A narrow one gives more blocks work, and a wide one fewer trips to memory. */
static int window_for(i64 matrices, int most_for_narrow, int most_for_middling) {
    return matrices > MAX(most_for_middling, 1) ? 1024 : matrices > MAX(most_for_narrow, 1) ? 256 : 128;
}

blocked_plan plan_blocked(const gpu_device *gpu, shoal_type type, i64 count, i64 most, i64 rows,
                          bool keeps_tile) {
    enum { LEAST_PATCH = 8 };
    const int size = type_size(type);
    const bool is_crowded = count >= 2 * (i64)gpu->processors;
    const bool is_filled = count >= gpu->processors / 2;
    blocked_plan plan = {is_complex(type) || !is_filled || is_crowded || (keeps_tile && size > 4) ? 16 : 32,
                         is_crowded && type != SHOAL_F64 ? 2
                         : count >= gpu->processors / 4  ? 3
                                                         : 4,
                         window_for(most, gpu->processors / 32, gpu->processors / 4),
                         window_for(most, gpu->processors / 4, gpu->processors / 2)};
    if (keeps_tile && count * CEIL_DIV(rows, TILE_WARPS * 16) <= gpu->processors) plan.patch = LEAST_PATCH;
    while (plan.patch > LEAST_PATCH && rows <= TILE_WARPS * plan.patch / 2) plan.patch /= 2;
    while (tile_memory_of(plan.patch, plan.stages, keeps_tile, size).bytes > gpu->shared_bytes)
        if (plan.stages > 2)
            plan.stages--;
        else
            plan.patch /= 2;
    return plan;
}

int plan_row_solving(const gpu_device *gpu, shoal_type type, i64 most, i64 rows, int n) {
    enum { FEWEST_THREADS = 128, MOST_THREADS = 512, LARGEST_FOR_ANY_BATCH = 128 };
    const bool are_few = rows * most <= 2 * (i64)gpu->processors;
    if (rows == 0 || n <= LARGEST_FOR_ANY_BATCH || (rows > 1 && !are_few)) return 0;
    int threads = FEWEST_THREADS;
    while (threads < MIN(n, MOST_THREADS) &&
           row_solving_bytes(2 * threads, type_size(type)) <= gpu->shared_bytes)
        threads *= 2;
    return threads;
}

/* The widest that fits. Threads come in powers of two, so that few kernels serve a factorisation. */
panel_plan plan_panel(const gpu_device *gpu, shoal_type type, int rows, int steps) {
    enum { HELD_BYTES = 256, FEWEST_THREADS = 128, MOST_THREADS = 512, LEAST_WIDTH = 4, STREAMED_WIDTH = 8 };
    const int size = type_size(type);
    int width = BLOCK_WIDTH(size), threads = FEWEST_THREADS;
    while (width > LEAST_WIDTH && (width / 2 >= steps || rows > HELD_BYTES / size / width * MOST_THREADS))
        width /= 2;
    int slots = HELD_BYTES / size / width;
    if (rows > slots * MOST_THREADS) return (panel_plan){STREAMED_WIDTH, 0, MOST_THREADS, 1};
    while (rows > slots * threads) threads *= 2;
    while (rows <= slots / 2 * threads && slots > 2) slots /= 2;
    return (panel_plan){width, slots, threads, blocks_that_fit(128, threads / gpu->warp)};
}
