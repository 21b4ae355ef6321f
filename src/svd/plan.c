/* Measured on an H100, and on x86 processors with AVX-512. GPU sizes count 32-bit registers. */
#include "svd/plan.h"

#include "core/array.h"
#include "device/cpu.h"
#include "device/launch.h"
#include "kernel/regime.h"
#include "svd/memory.h"

enum { MOST_REDUCING_THREADS = 512 };

int svd_lane_bytes(int threads, int size, svd_form form) {
    return lane_tile_bytes(threads, form.rows, MAX(form.long_columns, form.chunk), size);
}

int svd_team_bytes(const gpu_device *gpu, int size, int rows, int columns, int lines, grid team) {
    return MAX(lines_bytes(team, gpu->warp, rows, size, lines),
               team_tile_bytes(team, gpu->warp, rows, columns, size));
}

svd_form compressed_form(svd_form form) {
    form.rows = form.n + 1;
    return form;
}

svd_form triangle_form(svd_form form) {
    form.rows = form.long_columns = form.n;
    form.a_layout = 0;
    form.side_layouts[LONG_SIDE] &= COLUMN_MAJOR;
    return form;
}

static team_plan plan_team(const gpu_device *gpu, int size, int rows, int columns, int lines) {
    if ((i64)rows * columns > gpu->shared_bytes / size) return (team_plan){0};
    const team_plan team = plan_reflecting_team(gpu, size / 4, rows, columns, 1);
    const bool fits =
        team.threads && svd_team_bytes(gpu, size, rows, columns, lines, team.shape) <= gpu->shared_bytes;
    return fits ? team : (team_plan){0};
}

static int power_of_two_from(i64 least, int most) {
    int power = 1;
    while (power < MIN(least, most)) power *= 2;
    return power;
}

/* Few threads repeat the least work, but there must be enough to fill a processor whose shared memory is
 * full. */
static reducing_plan plan_reducing(const gpu_device *gpu, int size, svd_form form) {
    enum { BYTES_OF_A_THREAD = 320, FEWEST_THREADS = 8 };
    if (form.n == 0) return (reducing_plan){gpu->warp, 1};
    const i64 wanted = MIN((i64)form.rows * form.n, gpu->shared_bytes) * size / BYTES_OF_A_THREAD;
    const int threads = power_of_two_from(MAX(wanted, FEWEST_THREADS), MOST_REDUCING_THREADS);
    const int lanes = MIN(threads / power_of_two_from(form.n, threads), gpu->warp);
    const i64 elements = team_elements(form.rows, form.n, lanes, threads);
    if (elements <= (gpu->shared_bytes - WARP_ROOM_BYTES) / size / MAX(gpu->warp / threads, 1))
        return (reducing_plan){threads, lanes};
    return (reducing_plan){0};
}

/* The registers of a thread that holds a matrix, or 0 if it cannot. Vectors are real while they are rotated.
 */
static int lane_registers(shoal_type type, svd_form form) {
    enum { MOST_FOR_VALUES = 162, MOST_IN_A_SIDE = 100, MOST_IN_ALL = 296 };
    const int words = type_size(type) / 4, real_words = type_size(real_type(type)) / 4;
    const i64 side = (i64)form.rows * form.long_columns;
    if (side > (has_vectors(form) ? MOST_IN_A_SIDE : MOST_FOR_VALUES) / words) return 0;
    const int all =
        form.rows * form.n * words + has_vectors(form) * ((int)side + form.n * form.n) * real_words;
    return form.n > 0 && all <= MOST_IN_ALL ? all : 0;
}

static svd_plan plan_stages(const gpu_device *gpu, int size, svd_form form) {
    svd_plan plan = {BLOCKED, .reducing = plan_reducing(gpu, size, form), .most_chunk = 1,
                     2 * (i64)gpu->processors, MAX(4 * (i64)form.n, 256)};
    for (int side = 0; has_vectors(form) && form.n > 0 && side < 2; side++)
        plan.reflecting[side] =
            plan_team(gpu, size, side_rows(form, side), side_columns(form, side), form.n - side + 1);
    return plan;
}

static svd_plan plan_for_gpu(const gpu_device *gpu, shoal_type type, svd_form form) {
    enum { THREADS_TO_FILL_A_PROCESSOR = 512 };
    const int size = type_size(type), words = size / 4, held = lane_registers(type, form);
    if (held) {
        const occupancy blocks = lane_blocks(gpu, held / 2);
        form.chunk = MAX(MIN(16 / (form.rows * words), 4), 1);
        if (svd_lane_bytes(blocks.threads, size, form) <= gpu->shared_bytes)
            return (svd_plan){LANE,
                              blocks.threads,
                              blocks.resident_blocks,
                              .most_chunk = form.chunk,
                              (i64)gpu->processors * THREADS_TO_FILL_A_PROCESSOR,
                              16 * form.chunk};
    }
    svd_plan plan = plan_stages(gpu, size, form);
    if (plan.reducing.team_threads || form.rows / 2 < form.n) return plan;
    plan = plan_stages(gpu, size, triangle_form(form));
    plan.triangulates = true;
    return plan;
}

/* Where U is not wanted, QR takes the length out of a tall matrix much faster than bidiagonal form does. */
static svd_plan plan_compressing(const gpu_device *gpu, shoal_type type, svd_form form,
                                 i64 right_hand_sides) {
    enum { MOST_RIGHT_HAND_SIDES = 8 };
    const svd_plan direct = plan_for_gpu(gpu, type, form);
    const bool wanted = form.task == VALUES_ALONE || (form.task == LEAST_SQUARES && !form.wide &&
                                                      right_hand_sides <= MOST_RIGHT_HAND_SIDES);
    if (!wanted || direct.regime == LANE || form.n == 0 || form.rows / 2 < form.n) return direct;
    svd_plan plan = plan_for_gpu(gpu, type, compressed_form(form));
    plan.compressing = plan_team(gpu, type_size(type), form.rows, form.n + (int)right_hand_sides, 2);
    return plan.compressing.threads ? plan : direct;
}

svd_plan plan_svd(const shoal_context *context, shoal_type type, svd_form form, i64 matrices,
                  i64 right_hand_sides) {
    enum { LANE_CHUNK = 16 };
    if (context->gpu) return plan_compressing(context->gpu, type, form, right_hand_sides);
    const i64 threads = allowed_threads(context), n = form.n;
    if (n == 0 || suits_lanes(type, form.rows, form.long_columns, matrices, (lane_cost){0.2, 26, 144, 136}))
        return (svd_plan){LANE, .most_chunk = LANE_CHUNK, threads * cpu_lanes(type), LANE_CHUNK * (n + 1)};
    return (svd_plan){BLOCKED, .most_chunk = WIDEST_CHUNK, threads, MAX(WIDEST_CHUNK, 16 * n)};
}
