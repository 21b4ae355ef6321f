/* Measured on an H100, and on an x86 processor with AVX-512. GPU sizes count 32-bit registers. */
#include "syrk/plan.h"

#include "core/array.h"
#include "device/cpu.h"
#include "device/launch.h"

enum {
    MOST_IN_A_LANE = 128,
    LEAST_REGISTERS = 64 /* that warp_product.h compiles with */
};

/* For results of up to `rows` rows; a patch of 0 is the whole result. A GPU with too little shared memory for
   one shape takes the next. */
typedef struct {
    int rows, patch, patches;
} tile_shape;

static const tile_shape real_shapes[] = {{40, 0, 1},  {48, 24, 2},  {64, 32, 2},  {72, 24, 3},
                                         {96, 32, 3}, {128, 32, 4}, {160, 32, 5}, {MOST_ROWS, 32, 2}};
static const tile_shape complex_shapes[] = {{24, 0, 1},  {32, 16, 2}, {48, 16, 3},        {64, 16, 4},
                                            {72, 24, 3}, {96, 32, 3}, {MOST_ROWS, 32, 2}, {MOST_ROWS, 16, 2}};

/* Sums are float64: four registers for each fragment, and two for each that is along a side. */
static int tile_registers(tiling t, shoal_type type) {
    const int side = CEIL_DIV(t.patch, 8), held = t.patches == 1 ? (int)triangle_count(side) : side * side;
    return MAX((4 * held + 2 * side) * (is_complex(type) ? 2 : 1) + (t.gridded ? 48 : 24), LEAST_REGISTERS);
}

/* In whichever layout needs more. */
static int team_bytes(tiling t, int depth, int size) {
    return MAX(tiling_memory_of(t, depth, 0, size).team_bytes,
               tiling_memory_of(t, depth, COLUMN_MAJOR, size).team_bytes);
}

/* Chunks are as deep as leaves room for all the blocks that have registers, but at least a line of the cache.
   No block is resident if the shape does not fit. */
static syrk_gpu_plan plan_tiles(const gpu_device *gpu, shoal_type type, tile_shape shape, int n, int k) {
    enum { CACHE_LINE_BYTES = 128, MOST_DEPTH = 256, RESERVED_BYTES = 1024 };
    const int patch = shape.patch ? shape.patch : n, size = type_size(type);
    const tiling whole = {patch, shape.patches, n > patch * shape.patches, false};
    const tiling streamed = {patch, shape.patches, whole.gridded, true};
    const int teams = shape.patches > 1 ? 1 : patch > 24 ? 2 : 4, warps = teams * team_warps(whole);
    const int blocks = blocks_that_fit(tile_registers(whole, type), warps);
    const int room = MAX((gpu->shared_bytes / blocks - RESERVED_BYTES) / teams,
                         team_bytes(streamed, CACHE_LINE_BYTES / size, size));
    const tiling t = k > 0 && k <= MOST_DEPTH && team_bytes(whole, k, size) <= room ? whole : streamed;
    int depth = t.streamed ? MOST_DEPTH : k;
    while (team_bytes(t, depth, size) > room) depth /= 2;
    return (syrk_gpu_plan){false, warps * gpu->warp,
                           MIN(blocks, gpu->shared_bytes / (teams * team_bytes(t, depth, size))), depth, t};
}

int plan_span(const gpu_device *gpu, int n, int k) {
    enum { SHORTEST = 1024, FEWEST = 4 };
    const i64 spans =
        MIN(k / MAX(SHORTEST, 16 * (i64)n), 4 * (i64)gpu->processors / triangle_count(CEIL_DIV(n, 64)));
    return spans < FEWEST ? k : (int)ROUND_UP(CEIL_DIV(k, spans), 32);
}

syrk_gpu_plan plan_syrk_for_gpu(const gpu_device *gpu, shoal_type type, int n, int k, i64 matrices) {
    const i64 elements = (i64)n * MAX(n, k), words = type_size(type) / 4;
    if (elements <= MOST_IN_A_LANE / words) {
        const occupancy blocks = lane_blocks(gpu, (int)(elements * words));
        return (syrk_gpu_plan){true, blocks.threads, blocks.resident_blocks, .depth = MAX(k, 1)};
    }
    /* Smaller tiles spread a small batch, and add the same products in the same order. */
    if (n > 64 && matrices * triangle_count(CEIL_DIV(n, 64)) < 2 * (i64)gpu->processors)
        return plan_tiles(gpu, type, (tile_shape){MOST_ROWS, 16, 2}, n, k);
    const tile_shape *shape = is_complex(type) ? complex_shapes : real_shapes;
    while (n > shape->rows) shape++;
    syrk_gpu_plan plan = plan_tiles(gpu, type, *shape, n, k);
    while (plan.resident_blocks == 0) plan = plan_tiles(gpu, type, *++shape, n, k);
    return plan;
}

/* Tiles waste what a row leaves of its last vector, and lanes overflow the first cache. */
static bool gains_from_lanes(shoal_type type, int n, int k, i64 matrices) {
    enum { MOST_ROWS_IN_LANES = 44, LEAST_ROWS_IN_TILES = 24, WIDE_VECTOR_BYTES = 64 };
    const int lanes = cpu_lanes(type);
    const bool fills_wide_vectors =
        !is_complex(type) && lanes * type_size(type) == WIDE_VECTOR_BYTES && n % lanes == 0;
    if (n > MOST_ROWS_IN_LANES || (MIN(n, k) >= LEAST_ROWS_IN_TILES && fills_wide_vectors)) return false;
    const int least_percent_filled = MIN(2 * n + (is_complex(type) ? 40 : 30), 90);
    const i64 places = ROUND_UP(matrices, lanes);
    return (double)matrices * 100 >= (double)places * least_percent_filled;
}

syrk_cpu_plan plan_syrk_for_cpu(shoal_type type, const syrk_job *job, int threads) {
    enum { LANE_ELEMENTS = 2048, TILE_DEPTH = 128, LEAST_TILE = 128, TILES_FOR_A_THREAD = 4 };
    const int n = job->n, k = MAX(job->k, 1);
    if (gains_from_lanes(type, n, k, job->batch.count))
        return (syrk_cpu_plan){true, MIN(k, LANE_ELEMENTS / n), 0};
    int tile = type == SHOAL_F32 ? 1024 : 512;
    const i64 wanted = TILES_FOR_A_THREAD * (threads - 1);
    while (tile > LEAST_TILE && job->batch.count * triangle_count(CEIL_DIV(n, tile)) < wanted) tile /= 2;
    return (syrk_cpu_plan){false, MIN(k, TILE_DEPTH),
                           ROUND_UP(CEIL_DIV(n, CEIL_DIV(n, tile)), cpu_lanes(type))};
}
