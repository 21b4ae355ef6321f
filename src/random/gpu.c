/* Chooses a GPU kernel, and launches it. */
#include "device/launch.h"
#include "random/run.h"

enum { THREADS = 128, RESIDENT_BLOCKS = 8, SHORTEST_LINE = 256 };

/* A long chunk pays for its key once, but a small job is better spread over every processor. */
static int chunk_of(const gpu_device *gpu, i64 elements) {
    enum { LEAST = 16 * THREADS, MOST = 128 * THREADS, BLOCKS_FOR_A_PROCESSOR = 64 };
    const i64 share = elements / gpu->processors / BLOCKS_FOR_A_PROCESSOR / LEAST * LEAST;
    return (int)MIN(MAX(share, LEAST), MOST);
}

shoal_status run_random_on_gpu(const shoal_context *context, shoal_type build, random_job *job) {
    const random_form form = job->form;
    const bool in_lines = job->line >= SHORTEST_LINE;
    const kernel_spec spec = {.file = in_lines ? "random/gpu_lines.c" : "random/gpu_elements.c",
                              .threads = THREADS,
                              .resident_blocks = in_lines ? RESIDENT_BLOCKS : RESIDENT_BLOCKS / 2,
                              .batch_dims = job->batch.dims,
                              .constants = {{"TYPE", (int)build},
                                            {"TASK", form.task},
                                            {"FORMAT", form.format},
                                            {"PART_BYTES", form.part_bytes},
                                            {"FIRST_BYTES", form.parameter_bytes[0]},
                                            {"SECOND_BYTES", form.parameter_bytes[1]},
                                            {"KEY_OFFSETS", form.keys_have_offsets}}};
    const i64 elements = job->batch.count;
    job->chunk = in_lines ? chunk_of(context->gpu, elements) : THREADS * ELEMENTS_OF_A_THREAD;
    const i64 run = in_lines ? job->line : elements;
    job->chunks = CEIL_DIV(run, job->chunk);
    return launch(context, &spec, job, elements / run * job->chunks);
}
