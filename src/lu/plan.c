/* Measured on an H100, and on x86 processors with AVX-512. GPU sizes count 32-bit registers. */
#include "lu/plan.h"

#include "core/array.h"
#include "device/cpu.h"
#include "device/launch.h"
#include "kernel/host_blocking.h"
#include "lu/team_memory.h"

enum {
    MOST_IN_A_LANE = 128,
    MOST_IN_A_LANE_INVERTING = 81, /* the inverse is held beside the factors */
    MOST_IN_ONE_WARP = 132,        /* for each lane */
    MOST_IN_A_COLUMN = 16,         /* likewise */
    LONGEST_SHORT_RUN = 34 /* of a warp's columns; more need longer stages, and the registers for them */
};

/* Lanes for a square of up to `rows` rows, by the words in an element: 1, 2 or 4. Past these, a warp. */
static const struct {
    int rows, lanes[3];
} team_widths[] = {{8, {4, 4, 4}},     {12, {4, 8, 16}},  {16, {8, 8, 16}},  {21, {8, 8, 32}},
                   {32, {32, 32, 32}}, {40, {16, 8, 16}}, {48, {16, 16, 16}}};

/* Teams of several warps, those that keep the most matrices on a processor first. `most` is what a lane can
   hold, with one column to spare, in the registers that this leaves it. */
static const struct {
    int warps, resident_blocks, most;
} wide_teams[] = {{2, 6, 136}, {3, 4, 128}, {2, 4, 212}, {5, 3, 102}, {6, 2, 136}, {4, 2, 226}, {8, 1, 200}};

static int chunk_for(int column_words) { return MAX(MIN(32 / column_words, 8), 1); }

static gpu_plan plan_lanes(const gpu_device *gpu, int words, lu_form form) {
    const occupancy blocks = lane_blocks(gpu, form.rows * form.columns * words);
    return (gpu_plan){LANE, blocks.threads, blocks.resident_blocks,
                      .most_chunk = chunk_for(form.rows * words)};
}

static int lanes_for(const gpu_device *gpu, int words, lu_form form) {
    int lanes = gpu->warp;
    for (int i = LENGTH(team_widths) - 1; i >= 0 && form.rows <= team_widths[i].rows; i--)
        lanes = team_widths[i].lanes[words / 2];
    const int row_words = form.columns * words;
    /* A narrow matrix does with fewer, and a wide one needs more. */
    while (lanes > 4 && form.rows <= 2 * lanes && CEIL_DIV(2 * form.rows, lanes) * row_words <= 32)
        lanes /= 2;
    while (lanes < MIN(form.rows, gpu->warp) && form.rows <= 32 &&
           CEIL_DIV(form.rows, lanes) * row_words > MOST_IN_ONE_WARP)
        lanes *= 2;
    return lanes;
}

static bool fits_shared_memory(const gpu_device *gpu, int size, lu_form form, int teams) {
    for (int layout = 0; layout <= COLUMN_MAJOR; layout++) {
        form.a_layout = form.result_layout = layout;
        if (team_memory_of(form, size, teams).bytes > gpu->shared_bytes) return false;
    }
    return true;
}

/* Whether a thread can hold a whole right-hand side, with code that compiles quickly. */
static bool holds_a_column(lu_form form, int words) { return form.rows <= 32 && form.rows * words <= 64; }

static bool choose_warps(int columns, int column_words, gpu_plan *plan) {
    enum { MOST_WITH_LONG_RUNS = 136 };
    if (columns * column_words <= MOST_IN_ONE_WARP) return true;
    for (int i = 0; i < LENGTH(wide_teams); i++) {
        const int run = CEIL_DIV(columns, wide_teams[i].warps), most = wide_teams[i].most;
        if ((run + 1) * column_words > most || (run > LONGEST_SHORT_RUN && most > MOST_WITH_LONG_RUNS))
            continue;
        plan->warps = wide_teams[i].warps;
        plan->resident_blocks = wide_teams[i].resident_blocks;
        return true;
    }
    return false;
}

static bool plan_team(const gpu_device *gpu, int words, lu_form form, int lanes, i64 right_hand_sides,
                      gpu_plan *plan) {
    const int column_words = CEIL_DIV(form.rows, lanes) * words;
    form.many_columns = holds_a_column(form, words) && right_hand_sides >= MAX(lanes / 2, 8);
    const int to_factor = (form.columns + 2) * column_words + 21,
              to_solve = form.many_columns ? form.rows * words + 56 : 0;
    *plan = (gpu_plan){TEAM,
                       .resident_blocks = blocks_that_fit(MAX(to_factor, to_solve), 1),
                       .lanes = lanes,
                       .warps = 1,
                       .most_chunk = chunk_for(column_words),
                       .many_columns = form.many_columns};
    if (column_words > MOST_IN_A_COLUMN || !choose_warps(form.columns, column_words, plan)) return false;
    const int steps = MIN(CEIL_DIV(form.columns, plan->warps), form.rows);
    plan->threads = plan->warps * gpu->warp;
    plan->stage = steps > LONGEST_SHORT_RUN ? 4 : steps > 9 || plan->warps == 1 ? 2 : 1;
    return fits_shared_memory(gpu, 4 * words, form, gpu->warp / lanes);
}

gpu_plan plan_for_gpu(const gpu_device *gpu, shoal_type type, lu_form form, i64 right_hand_sides) {
    const int size = type_size(type), words = size / 4;
    const i64 elements = (i64)form.rows * form.columns;
    /* Given this many right-hand sides, a warp reads whole lines of them, which outweighs the rest. */
    const bool wide = right_hand_sides >= 32 && holds_a_column(form, words);
    gpu_plan team;
    if (elements > 0 && elements <= gpu->shared_bytes / size) {
        if (!wide && elements * words <= (form.task == INVERT ? MOST_IN_A_LANE_INVERTING : MOST_IN_A_LANE))
            return plan_lanes(gpu, words, form);
        if (plan_team(gpu, words, form, wide ? gpu->warp : lanes_for(gpu, words, form), right_hand_sides,
                      &team))
            return team;
    }
    return (gpu_plan){.regime = BLOCKED};
}

regime plan_for_cpu(shoal_type type, lu_form form, i64 matrices, i64 right_hand_sides) {
    const lane_cost cost =
        form.task == SUBSTITUTE && right_hand_sides <= FEW_COLUMNS ? SUBSTITUTING : ELIMINATING;
    return suits_lanes(type, form.rows, form.columns, matrices, cost) ? LANE : BLOCKED;
}
