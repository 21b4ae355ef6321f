#include "lu/plan.h"

#include "core/array.h"
#include "device/cpu.h"
#include "lu/team_memory.h"

static gpu_plan plan_team(const gpu_device *gpu, int words, lu_form form) {
    gpu_plan plan = {TEAM, .lanes = 2, .warps = 1, .resident_blocks = 1};
    while (plan.lanes < gpu->warp && CEIL_DIV(form.rows, plan.lanes) * MAX(form.columns, 8) * words > 64) plan.lanes *= 2;
    const int held_rows = CEIL_DIV(form.rows, plan.lanes);
    while (plan.lanes == gpu->warp && plan.warps < 16 && held_rows * CEIL_DIV(form.columns, plan.warps) * words > 80) plan.warps *= 2;
    plan.threads = plan.warps * gpu->warp;
    plan.stage = CEIL_DIV(CEIL_DIV(step_count(form), plan.warps), 8);
    plan.most_chunk = MAX(MIN(32 / (held_rows * words), 8), 1);
    if (held_rows * CEIL_DIV(form.columns, plan.warps) * words > 80 || held_rows * words > 16) plan.regime = BLOCKED;
    return plan;
}

gpu_plan plan_for_gpu(const gpu_device *gpu, shoal_type type, lu_form form) {
    const int size = type_size(type), words = size / 4;
    const gpu_plan blocked = {BLOCKED, 256, 2, .panel = 16, .strip = 2048 / size};
    const i64 elements = (i64)form.rows * form.columns;
    if (elements == 0 || elements * size > gpu->shared_bytes) return blocked;
    if (elements * words <= 64) return (gpu_plan){LANE, 128, 1, .most_chunk = MAX(MIN(32 / (form.rows * words), 8), 1)};
    const gpu_plan team = plan_team(gpu, words, form);
    return team.regime == TEAM ? team : blocked;
}

regime plan_for_cpu(shoal_type type, lu_form form, i64 matrices, i64 right_hand_sides) {
    const i64 side = MAX(form.rows, form.columns);
    if (side <= 8 || step_count(form) == 0) return LANE;
    return side <= 64 && 2 * matrices >= cpu_lanes(type) ? LANE : BLOCKED;
}
