#include "vbe/arguments.h"

#include "core/error.h"

shoal_status check_unbatched(const char *name, const shoal_array *array, argument_rank rank) {
    if (array->ndim == (int)rank) return SHOAL_OK;
    return fail(SHOAL_INVALID_ARGUMENT, "%s has %d dimensions, expected %d", name, array->ndim, rank);
}

shoal_status check_table_size(i64 features, i64 ranks) {
    if (features >= 0 && ranks >= 0 && ranks < MOST_ROWS && features <= MOST_ROWS / (ranks + 1))
        return SHOAL_OK;
    return fail(SHOAL_INVALID_ARGUMENT,
                "there are %lld features and %lld ranks, and features × (ranks + 1) must be 0 to %d",
                features, ranks, MOST_ROWS);
}

shoal_status bind_unbatched(const shoal_context *context, const argument *arguments, int count) {
    for (const argument *a = arguments; a < arguments + count; a++)
        TRY(check_unbatched(a->name, a->array, a->rank));
    batch_shape batch;
    return bind_arguments(context, arguments, count, &batch);
}
