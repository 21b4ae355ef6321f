/* Runs the CPU's kernel, and does those of its moves that no instruction set would help. */
#include "random/cpu.h"

#include "random/run.h"

/* Copies between a batch and a packed tile. The last two dimensions are walked without a division. */
INLINE void move(bool loading, const batch_shape *batch, const operand *array, int bytes, i64 first,
                 int count, char *tile, int tile_bytes) {
    const int last = batch->dims - 1;
    const i64 length = batch->extent[last], step = array->batch_step[last];
    const i64 rows = last ? batch->extent[last - 1] : 1, row_step = last ? array->batch_step[last - 1] : 0;
    for (int done = 0; done < count;) {
        char *start = matrix_at(batch, array, first + done);
        i64 column = (first + done) % length, row = (first + done) / length % rows;
        for (i64 at = -column * step; row < rows && done < count; row++, column = 0, at += row_step)
            for (const i64 end = MIN(length, column + count - done); column < end; column++, done++) {
                char *element = start + at + column * step, *held = tile + done * tile_bytes;
                if (loading)
                    store_unsigned(held, tile_bytes, load_unsigned(element, bytes));
                else
                    store_unsigned(element, bytes, load_unsigned(held, tile_bytes));
            }
    }
}

void gather_elements(const batch_shape *batch, const operand *from, int bytes, i64 first, int count,
                     u64 *to) {
    switch (bytes) {
    case 1: move(true, batch, from, 1, first, count, (char *)to, 8); break;
    case 2: move(true, batch, from, 2, first, count, (char *)to, 8); break;
    case 4: move(true, batch, from, 4, first, count, (char *)to, 8); break;
    default: move(true, batch, from, 8, first, count, (char *)to, 8);
    }
}

void scatter_elements(const batch_shape *batch, const operand *to, int bytes, i64 first, int count,
                      const void *values, int value_bytes) {
    if (value_bytes == 8 && bytes == 8)
        move(false, batch, to, 8, first, count, (char *)values, 8);
    else if (value_bytes == 4 && bytes == 4)
        move(false, batch, to, 4, first, count, (char *)values, 4);
    else
        move(false, batch, to, bytes, first, count, (char *)values, value_bytes);
}

shoal_status run_random_on_cpu(const shoal_context *context, shoal_type build, random_job *job) {
    static cpu_kernel *const kernels[] = {CPU_BUILDS(random_tiles)};
    const cpu_work work = {
        .kernel = kernels[cpu_build(build)], .job = job, .count = job->batch.count, .grain = TILE, .cost = 1};
    return run_on_cpu(context, &work);
}
