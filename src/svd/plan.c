/* Measured on an H100, and on x86 processors with AVX-512. GPU sizes count 32-bit registers. */
#include "svd/plan.h"

#include "core/array.h"
#include "device/cpu.h"
#include "device/launch.h"
#include "qr/blocked_memory.h"
#include "svd/memory.h"

enum { ALWAYS_IN_LANES = 8, MOST_IN_A_LANE = 256, MOST_REDUCING_THREADS = 256 };

int svd_lane_bytes(int threads, int size, svd_form form) {
    return lane_tile_bytes(threads, form.rows, MAX(form.long_columns, form.chunk), size);
}

int side_team_bytes(const gpu_device *gpu, int size, svd_form form, int side, grid team) {
    const int rows = side_rows(form, side);
    return MAX(lines_bytes(team, gpu->warp, rows, size, form.n - side + 1),
               team_tile_bytes(team, gpu->warp, rows, side_columns(form, side), size));
}

static team_plan plan_side(const gpu_device *gpu, int size, svd_form form, int side) {
    const int rows = side_rows(form, side), columns = side_columns(form, side);
    if (form.n == 0 || (i64)rows * columns > gpu->shared_bytes / size) return (team_plan){0};
    const team_plan team = plan_reflecting_team(gpu, size / 4, rows, columns, 1);
    const bool fits = team.threads && side_team_bytes(gpu, size, form, side, team.shape) <= gpu->shared_bytes;
    return fits ? team : (team_plan){0};
}

static int power_of_two_from(i64 least, int most) {
    int power = 1;
    while (power < MIN(least, most)) power *= 2;
    return power;
}

/* A thread for each column, or more if the columns are long. */
static reducing_plan plan_reducing(const gpu_device *gpu, int size, svd_form form) {
    enum { ROWS_OF_A_THREAD = 8 };
    const int across = power_of_two_from(form.n, MOST_REDUCING_THREADS);
    const int threads = power_of_two_from(MAX(across, form.rows / ROWS_OF_A_THREAD), MOST_REDUCING_THREADS);
    const int lanes = MIN(threads / across, gpu->warp), teams = MAX(gpu->warp / threads, 1);
    const i64 elements = team_elements(form.rows, form.n, lanes, threads);
    if (form.n > 0 && elements <= (gpu->shared_bytes - WARP_ROOM_BYTES) / size / teams)
        return (reducing_plan){threads, lanes, true};
    return (reducing_plan){2 * MOST_REDUCING_THREADS, gpu->warp, false};
}

static svd_plan plan_for_gpu(const gpu_device *gpu, shoal_type type, svd_form form) {
    enum { THREADS_TO_FILL_A_PROCESSOR = 512 };
    const int size = type_size(type), words = size / 4;
    const i64 n = form.n, sides = (i64)form.rows * form.long_columns + n * n;
    const i64 held = MIN(form.rows * n + has_vectors(form) * MIN(sides, 1 << 20), 1 << 20) * words;
    const i64 threads = (i64)gpu->processors * THREADS_TO_FILL_A_PROCESSOR;
    if (n > 0 && (form.rows <= ALWAYS_IN_LANES || held <= MOST_IN_A_LANE)) {
        const occupancy blocks = lane_blocks(gpu, (int)held / 2);
        form.chunk = MAX(MIN(16 / (form.rows * words), 4), 1);
        if (svd_lane_bytes(blocks.threads, size, form) <= gpu->shared_bytes)
            return (svd_plan){LANE,    blocks.threads, blocks.resident_blocks, .most_chunk = form.chunk,
                              threads, 16 * form.chunk};
    }
    svd_plan plan = {BLOCKED, .reducing = plan_reducing(gpu, size, form), .most_chunk = 1,
                     threads / MOST_REDUCING_THREADS, MAX(4 * n, 256)};
    for (int side = 0; has_vectors(form) && side < 2; side++)
        plan.reflecting[side] = plan_side(gpu, size, form, side);
    return plan;
}

svd_plan plan_svd(const shoal_context *context, shoal_type type, svd_form form, i64 matrices) {
    enum { LANE_CHUNK = 16, LAPACK_CHUNK = 256 };
    if (context->gpu) return plan_for_gpu(context->gpu, type, form);
    const i64 threads = allowed_threads(context), n = form.n;
    if (n == 0 || suits_lanes(type, form.rows, form.long_columns, matrices, 144))
        return (svd_plan){LANE, .most_chunk = LANE_CHUNK, threads * cpu_lanes(type), LANE_CHUNK * (n + 1)};
    return (svd_plan){BLOCKED, .most_chunk = LAPACK_CHUNK, threads, MAX(LAPACK_CHUNK, 16 * n)};
}
