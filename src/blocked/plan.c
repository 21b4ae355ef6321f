/* Measured on an H100. */
#include "blocked/plan.h"

#include "blocked/shape.h"
#include "core/array.h"
#include "device/launch.h"

blocked_plan plan_blocked(const gpu_device *gpu, shoal_type type, const batch_part *part, i64 rows,
                          bool keeps_tile) {
    enum { LEAST_PATCH = 8, NARROW_WINDOW = 128, WIDE_WINDOW = 1024 };
    const int size = type_size(type);
    const bool is_crowded = part->count >= 2 * (i64)gpu->processors;
    const bool is_filled = part->count >= gpu->processors / 2;
    blocked_plan plan = {is_complex(type) || !is_filled || is_crowded || (keeps_tile && size > 4) ? 16 : 32,
                         is_crowded && size != 8 ? 2
                         : is_filled             ? 3
                                                 : 4,
                         part->batch.count >= gpu->processors / 2 ? WIDE_WINDOW : NARROW_WINDOW};
    while (plan.patch > LEAST_PATCH && rows <= TILE_WARPS * plan.patch / 2) plan.patch /= 2;
    while (tile_memory_of(plan.patch, plan.stages, keeps_tile, size).bytes > gpu->shared_bytes)
        if (plan.stages > 2)
            plan.stages--;
        else
            plan.patch /= 2;
    return plan;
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
