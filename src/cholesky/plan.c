/* Measured on an H100, and on x86 processors with AVX-512. GPU sizes count 32-bit registers. */
#include "cholesky/plan.h"

#include "cholesky/memory.h"
#include "core/array.h"
#include "device/cpu.h"
#include "device/launch.h"
#include "kernel/host_blocking.h"

enum { MOST_IN_A_LANE = 128, THREADS_TO_FILL_A_PROCESSOR = 1024 };

static int chunk_for(int column_words) { return MAX(MIN(32 / column_words, 8), 1); }

/* A thread holds the slots of its grid that touch the triangle, and a row and a column of multipliers. */
static int registers_for(grid team, int words, int n) {
    const int slots = CEIL_DIV(n, team.row_lanes), held = CEIL_DIV(n, team.column_lanes);
    int elements = slots + held;
    for (int j = 0; j < held; j++) elements += slots - j * team.column_lanes / team.row_lanes;
    return elements * words + 24;
}

/* The fewest threads that hold the triangle with ease. Wider panels need fewer barriers, but more registers.
 */
static bool plan_team(const gpu_device *gpu, int words, int n, cholesky_plan *plan) {
    enum { MOST_SLOTS = 16, COMFORTABLE = 168, SQUEEZED = 128, MOST_REGISTERS = 255 };
    const grid teams[] = {{2, 2, 2},  {2, 4, 2}, {4, 4, 4}, {4, 8, 4}, {8, 8, 4}, {8, 16, words == 1 ? 8 : 4},
                          {16, 16, 4}};
    for (int i = 0; i < LENGTH(teams); i++) {
        const grid team = teams[i];
        const int threads = grid_threads(team, gpu->warp), registers = registers_for(team, words, n);
        const int bytes = grid_teams(team, gpu->warp) * triangle_step(n, team) * 4 * words;
        const int lanes = MIN(team.row_lanes * team.column_lanes, gpu->warp);
        if (n > (MOST_SLOTS + (n > 128 ? 2 : 0)) * team.row_lanes || bytes > gpu->shared_bytes ||
            registers > (i == LENGTH(teams) - 1 ? MOST_REGISTERS : COMFORTABLE))
            continue;
        /* Just past 128, a few spills cost less than the loss of a resident block. */
        const int allowed = n > 128 && registers < COMFORTABLE ? SQUEEZED : registers;
        *plan = (cholesky_plan){TEAM, threads, blocks_that_fit(allowed, threads / gpu->warp), team,
                                .most_chunk = chunk_for(CEIL_DIV(n, lanes) * words)};
        return true;
    }
    return false;
}

static cholesky_plan plan_for_gpu(const gpu_device *gpu, shoal_type type, int n) {
    /* Past these the blocked steps are faster. */
    static const int largest_team[] = {
        [SHOAL_F32] = 144, [SHOAL_F64] = 136, [SHOAL_C64] = 160, [SHOAL_C128] = 80};
    const int words = type_size(type) / 4;
    cholesky_plan plan = {BLOCKED, .most_chunk = 1,
                          .least_shared = 1}; /* whose steps share out columns themselves */
    int team = 1;
    if (n > 0 && (i64)n * n <= MOST_IN_A_LANE / words) {
        const occupancy blocks = lane_blocks(gpu, n * n * words);
        plan =
            (cholesky_plan){LANE, blocks.threads, blocks.resident_blocks, .most_chunk = chunk_for(n * words)};
    } else if (n > 0 && n <= largest_team[type] && plan_team(gpu, words, n, &plan)) {
        team = plan.team.row_lanes * plan.team.column_lanes;
    } else {
        return plan;
    }
    plan.filling = (i64)gpu->processors * THREADS_TO_FILL_A_PROCESSOR / team;
    plan.least_shared = plan.most_chunk * CEIL_DIV(team, gpu->warp);
    return plan;
}

cholesky_plan plan_cholesky(const shoal_context *context, shoal_type type, cholesky_form form, i64 matrices,
                            i64 right_hand_sides) {
    enum { LANE_CHUNK = 16, LAPACK_CHUNK = 256 };
    if (context->gpu) return plan_for_gpu(context->gpu, type, form.n);
    const i64 threads = allowed_threads(context);
    const lane_cost cost =
        form.task == SUBSTITUTE && right_hand_sides <= FEW_COLUMNS ? SUBSTITUTING : ELIMINATING;
    if (suits_lanes(type, form.n, form.n, matrices, cost))
        return (cholesky_plan){LANE, .most_chunk = LANE_CHUNK, threads * cpu_lanes(type), LANE_CHUNK};
    return (cholesky_plan){BLOCKED, .most_chunk = LAPACK_CHUNK, 2 * threads, MAX(LAPACK_CHUNK, form.n)};
}
