/* Measured on an H100, and on x86 processors with AVX-512. GPU sizes count 32-bit registers. */
#include "qr/plan.h"

#include "core/array.h"
#include "device/cpu.h"
#include "device/launch.h"
#include "qr/team_plan.h"

enum { MOST_IN_A_LANE = 128 };

int qr_team_bytes(const gpu_device *gpu, int size, qr_form form, grid team) {
    int bytes = lines_bytes(team, gpu->warp, form.rows, size, forms_q(form) ? reflector_count(form) + 1 : 2);
    bytes = MAX(bytes, team_tile_bytes(team, gpu->warp, form.rows, form.columns, size));
    bytes = MAX(bytes, team_tile_bytes(team, gpu->warp, r_rows(form), form.columns, size));
    return MAX(bytes, team_tile_bytes(team, gpu->warp, form.rows, form.q_columns, size));
}

qr_plan plan_qr_for_gpu(const gpu_device *gpu, shoal_type type, qr_form form) {
    const int size = type_size(type), words = size / 4;
    const i64 elements = (i64)form.rows * widest(form);
    if (form.columns > 0 && elements * words <= MOST_IN_A_LANE) {
        const occupancy blocks = lane_blocks(gpu, (int)elements * words);
        return (qr_plan){LANE, blocks.threads, blocks.resident_blocks, {0}};
    }
    if (form.columns > 0 && elements <= gpu->shared_bytes / size) {
        const team_plan team = plan_reflecting_team(gpu, words, form.rows, widest(form), 1);
        if (team.threads && qr_team_bytes(gpu, size, form, team.shape) <= gpu->shared_bytes)
            return (qr_plan){TEAM, team.threads, team.resident_blocks, team.shape};
    }
    return (qr_plan){.regime = BLOCKED};
}

regime plan_qr_for_cpu(shoal_type type, qr_form form, i64 matrices) {
    return suits_lanes(type, form.rows, widest(form), matrices, (lane_cost){0.2, 36, 192, 144}) ? LANE
                                                                                                : BLOCKED;
}
