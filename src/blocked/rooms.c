#include "blocked/rooms.h"

#include "core/error.h"
#include "device/memory.h"

/* Offsets in a whole batch of scratch may wrap round, and do so alike in a kernel. */
operand in_scratch(const batch_part *part, char *scratch, i64 row_step, i64 column_step, i64 bytes) {
    uint64_t step = bytes;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    operand array = {(char *)((uintptr_t)scratch - part->first * step), row_step, column_step, {0}};
    for (int d = part->batch.dims - 1; d >= 0; step *= part->batch.extent[d--])
        array.batch_step[d] = (i64)step;
    return array;
}

/* Whole sectors, unless rows are shorter than those. A vector has no gaps. */
static i64 row_bytes(room r) {
    const i64 bytes = r.columns * r.element_bytes;
    return r.columns == 0 ? r.element_bytes : ROUND_UP(bytes, bytes > 16 ? 32 : 16);
}

static i64 room_bytes(room r) { return r.array ? ROUND_UP(r.rows * row_bytes(r), 32) : 0; }

shoal_status run_under_cap(const blocked_run *whole, i64 cap, const room *rooms, int count,
                           part_function *function, void *state) {
    const shoal_context *context = whole->context;
    const batch_shape *batch = &whole->part.batch;
    i64 each = 0;
    for (int i = 0; i < count; i++) each += room_bytes(rooms[i]);
    const i64 most = part_within(cap, batch->count, each);
    void *scratch = nullptr;
    TRY(acquire_scratch(context, most * each, &scratch));
    blocked_run run = *whole;
    run.most = most;
    shoal_status status = SHOAL_OK;
    for (; status == SHOAL_OK && run.part.first < batch->count; run.part.first += most) {
        run.part.count = MIN(most, batch->count - run.part.first);
        char *next = scratch;
        for (const room *r = rooms; r < rooms + count; r++) {
            if (!room_bytes(*r)) continue;
            *r->array = in_scratch(&run.part, next, row_bytes(*r), r->element_bytes, room_bytes(*r));
            next += most * room_bytes(*r);
        }
        status = function(&run, state);
    }
    const shoal_status released = release_scratch(context, scratch, most * each);
    return status == SHOAL_OK ? released : status;
}

shoal_status run_in_parts(const shoal_context *context, shoal_type type, const batch_shape *batch,
                          i64 longest_side, const room *rooms, int count, part_function *function,
                          void *state) {
    const blocked_run whole = whole_run(context, type, batch);
    return run_under_cap(&whole, scratch_cap(longest_side), rooms, count, function, state);
}
