/* Measured on an H100, and on x86 processors with AVX-512. GPU sizes count 32-bit registers. */
#include "eigh/plan.h"

#include "core/array.h"
#include "device/cpu.h"
#include "device/launch.h"
#include "eigh/memory.h"

enum { ALWAYS_IN_LANES = 8, MOST_IN_A_LANE = 200 };

int faster_method(int n) { return n <= 2 ? JACOBI : TRIDIAGONAL; }

int eigh_team_bytes(const gpu_device *gpu, int size, eigh_form form, grid team) {
    const int lines = lines_bytes(team, gpu->warp, form.n, size, form.vectors ? form.n : 2);
    return MAX(lines, team_tile_bytes(team, gpu->warp, form.n, form.n, size));
}

static block_plan plan_jacobi(const gpu_device *gpu, int size, eigh_form form) {
    const int threads = form.n <= 20 ? gpu->warp : form.n <= 40 ? 128 : form.n <= 64 ? 256 : 512;
    return (block_plan){threads, blocks_that_fit(size == 16 ? 96 : 64, threads / gpu->warp),
                        WARP_ROOM_BYTES + jacobi_bytes(form.n, form.vectors, size) <= gpu->shared_bytes};
}

eigh_plan plan_eigh_for_gpu(const gpu_device *gpu, shoal_type type, eigh_form form) {
    const int n = form.n, size = type_size(type), words = size / 4;
    const i64 held = MIN((i64)n * n, 1 << 20) * words;
    const int most = form.method == JACOBI ? MOST_IN_A_LANE * 2 / 3 : MOST_IN_A_LANE;
    if (n > 0 && (n <= ALWAYS_IN_LANES || held <= most)) {
        const occupancy blocks = lane_blocks(gpu, (int)held);
        if (lane_tile_bytes(blocks.threads, n, n, size) <= gpu->shared_bytes)
            return (eigh_plan){LANE, .main = {blocks.threads, blocks.resident_blocks, true}};
    }
    if (form.method == JACOBI) return (eigh_plan){BLOCKED, .main = plan_jacobi(gpu, size, form)};
    const eigh_plan blocks = {.regime = BLOCKED};
    if (held * 4 > gpu->shared_bytes) return blocks;
    eigh_plan plan = {TEAM, .reducing = plan_reflecting_team(gpu, words, n, n, 2)};
    if (!plan.reducing.threads || eigh_team_bytes(gpu, size, form, plan.reducing.shape) > gpu->shared_bytes)
        return blocks;
    plan.reflecting = team_with(gpu, plan.reducing.shape, words, n, n, 1);
    return plan;
}

regime plan_eigh_for_cpu(shoal_type type, eigh_form form, i64 matrices) {
    return suits_lanes(type, form.n, form.n, matrices, (lane_cost){0.1, 30, 144, 128}) ? LANE : BLOCKED;
}
