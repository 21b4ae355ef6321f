/* The entry points for VBE metadata. */
#include "core/error.h"
#include "device/context.h"
#include "vbe/arguments.h"
#include "vbe/run.h"

static shoal_type integer_type(const shoal_array *array) {
    return array->type == SHOAL_I32 ? SHOAL_I32 : SHOAL_I64;
}

static shoal_status offsets(const shoal_context *context, const shoal_array *batch_sizes,
                            const shoal_array *widths, const shoal_array *feature_offsets,
                            const shoal_array *rank_offsets, const shoal_array *output_offsets,
                            const shoal_array *width_offsets, const shoal_array *info) {
    const i64 features = trailing_extent(batch_sizes, 2), ranks = trailing_extent(batch_sizes, 1);
    TRY(check_table_size(features, ranks));
    offsets_job job = {.features = (int)features,
                       .ranks = (int)ranks,
                       .wide_sizes = batch_sizes->type == SHOAL_I64,
                       .wide_widths = widths->type == SHOAL_I64};
    const argument list[] = {
        {"batch_sizes", batch_sizes, INPUT, MATRICES, integer_type(batch_sizes), features, ranks,
         &job.batch_sizes, nullptr},
        {"widths", widths, INPUT, VECTORS, integer_type(widths), features, 1, &job.widths, nullptr},
        {"feature_offsets", feature_offsets, OUTPUT, VECTORS, SHOAL_I32, features + 1, 1,
         &job.feature_offsets, nullptr},
        {"rank_offsets", rank_offsets, OUTPUT, MATRICES, SHOAL_I32, features, ranks + 1, &job.rank_offsets,
         nullptr},
        {"output_offsets", output_offsets, OUTPUT, VECTORS, SHOAL_I64, ranks * features + 1, 1,
         &job.output_offsets, nullptr},
        {"width_offsets", width_offsets, OUTPUT, VECTORS, SHOAL_I32, features + 1, 1, &job.width_offsets,
         nullptr},
        {"info", info, OPTIONAL_OUTPUT, SCALARS, SHOAL_I32, 1, 1, &job.info, nullptr}};
    TRY(bind_unbatched(context, list, LENGTH(list)));
    const i64 longest = series_length(&job, SAMPLES);
    job.chunk_length = (int)ROUND_UP(CEIL_DIV(longest, MOST_CHUNKS), SHORTEST_CHUNK);
    job.chunks = (int)CEIL_DIV(longest, job.chunk_length);
    return context->gpu ? run_offsets_on_gpu(context, job) : run_offsets_on_cpu(context, job);
}

shoal_status shoal_vbe_offsets(shoal_context *context, shoal_array batch_sizes, shoal_array widths,
                               shoal_array feature_offsets, shoal_array rank_offsets,
                               shoal_array output_offsets, shoal_array width_offsets, shoal_array info) {
    return reported_by("vbe_offsets", offsets(context, &batch_sizes, &widths, &feature_offsets, &rank_offsets,
                                              &output_offsets, &width_offsets, &info));
}

static bool is_given(const shoal_array *array) {
    if (!array->data && !array->type) return false;
    return array->ndim > SHOAL_MAX_DIMS || !is_empty(array);
}

static shoal_status generate(const shoal_context *context, bool nobag, int width, int sample_bits,
                             const shoal_array *feature_offsets, const shoal_array *rank_offsets,
                             const shoal_array *output_offsets, const shoal_array *width_offsets,
                             const shoal_array *block_starts, const shoal_array *rows,
                             const shoal_array *b_t_map, const shoal_array *info) {
    TRY(check_choice("the number of sample bits", sample_bits, 32));
    if (nobag) TRY(check_choice("the width", width, LARGEST_INT32));
    TRY(check_unbatched("rank_offsets", rank_offsets, MATRICES));
    const i64 features = trailing_extent(rank_offsets, 2), columns = trailing_extent(rank_offsets, 1);
    if (columns < 1)
        return fail(SHOAL_INVALID_ARGUMENT, "rank_offsets has %lld columns, expected at least 1", columns);
    const i64 ranks = columns - 1, samples = trailing_extent(rows, 1);
    TRY(check_table_size(features, ranks));
    TRY(check_side("row_output_offsets", samples));

    map_job job = {.features = (int)features,
                   .ranks = (int)ranks,
                   .samples = (int)samples,
                   .width = width,
                   .sample_bits = sample_bits};
    argument list[7];
    int count = 0;
    list[count++] =
        (argument){"feature_offsets",    feature_offsets, INPUT, VECTORS, SHOAL_I32, features + 1, 1,
                   &job.feature_offsets, nullptr};
    list[count++] = (argument){"rank_offsets", rank_offsets,      INPUT,  MATRICES, SHOAL_I32, features,
                               columns,        &job.rank_offsets, nullptr};
    if (is_given(block_starts))
        list[count++] = (argument){"block_starts", block_starts,      INPUT,  MATRICES, SHOAL_I64, ranks,
                                   features,       &job.block_starts, nullptr};
    else
        list[count++] = (argument){"output_offsets", output_offsets,       INPUT, VECTORS,
                                   SHOAL_I64,        ranks * features + 1, 1,     &job.output_offsets,
                                   nullptr};
    if (!nobag)
        list[count++] =
            (argument){"width_offsets",    width_offsets, INPUT, VECTORS, SHOAL_I32, features + 1, 1,
                       &job.width_offsets, nullptr};
    list[count++] = (argument){"row_output_offsets",    rows,   OUTPUT, VECTORS, SHOAL_I64, samples, 1,
                               &job.row_output_offsets, nullptr};
    list[count++] =
        (argument){"b_t_map", b_t_map, OUTPUT, VECTORS, SHOAL_I32, samples, 1, &job.b_t_map, nullptr};
    list[count++] = (argument){"info", info, OPTIONAL_OUTPUT, SCALARS, SHOAL_I32, 1, 1, &job.info, nullptr};
    TRY(bind_unbatched(context, list, count));
    return context->gpu ? run_map_on_gpu(context, &job) : run_map_on_cpu(context, &job);
}

shoal_status shoal_generate_vbe_metadata(shoal_context *context, int nobag, int width, int sample_bits,
                                         shoal_array feature_offsets, shoal_array rank_offsets,
                                         shoal_array output_offsets, shoal_array width_offsets,
                                         shoal_array block_starts, shoal_array row_output_offsets,
                                         shoal_array b_t_map, shoal_array info) {
    return reported_by("generate_vbe_metadata",
                       generate(context, nobag, width, sample_bits, &feature_offsets, &rank_offsets,
                                &output_offsets, &width_offsets, &block_starts, &row_output_offsets, &b_t_map,
                                &info));
}
