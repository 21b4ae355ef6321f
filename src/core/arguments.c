#include "core/arguments.h"

#include <stdckdint.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/overlap.h"
#include "device/context.h"

#define REFUSE(...) fail(SHOAL_INVALID_ARGUMENT, __VA_ARGS__)

/* No memory is this large, and sums of a few such sizes cannot overflow. */
static const i64 most_bytes = (i64)1 << 60;

static bool is_absent(const argument *a) {
    return a->role == OPTIONAL_OUTPUT && !a->array->data && !a->array->type;
}

static int batch_dims(const argument *a) { return a->array->ndim - (int)a->rank; }

static bool is_summary(const shoal_context *context, const argument *a, const argument *model) {
    return context->gpu && a->role == OPTIONAL_OUTPUT && batch_dims(a) == 0 && batch_dims(model) > 0;
}

static shoal_status check_shape(const char *name, const shoal_array *array, argument_rank rank) {
    if (array->ndim < (int)rank || array->ndim > SHOAL_MAX_DIMS)
        return REFUSE("%s has %d dimensions, expected %d to %d", name, array->ndim, rank, SHOAL_MAX_DIMS);
    i64 bytes = MAX(type_size(array->type), 1);
    for (int d = 0; d < array->ndim; d++) {
        if (array->shape[d] < 0) return REFUSE("%s has the negative extent %lld", name, (i64)array->shape[d]);
        if (ckd_mul(&bytes, bytes, MAX(array->shape[d], 1)) || bytes > most_bytes)
            return REFUSE("the size of %s overflows: it passes 2^60 bytes", name);
    }
    return SHOAL_OK;
}

static shoal_status check_extents(const argument *a) {
    const i64 last = trailing_extent(a->array, 1), rows = trailing_extent(a->array, 2);
    if (a->rank == VECTORS && last != a->rows)
        return REFUSE("%s has %lld entries, expected %lld", a->name, last, a->rows);
    if (a->rank == MATRICES && rows != a->rows)
        return REFUSE("%s has %lld rows, expected %lld", a->name, rows, a->rows);
    if (a->rank == MATRICES && last != a->columns)
        return REFUSE("%s has %lld columns, expected %lld", a->name, last, a->columns);
    return SHOAL_OK;
}

static shoal_status check_memory(const shoal_context *context, const argument *a) {
    const shoal_array *array = a->array;
    const int size = type_size(array->type),
              alignment = context->gpu ? size : type_size(real_type(array->type));
    i64 room = most_bytes / size;
    for (int d = 0; d < array->ndim; d++) {
        i64 reach = 0;
        if (ckd_mul(&reach, array->strides[d], array->shape[d] - 1) || reach < -room || reach > room)
            return REFUSE("the strides of %s overflow: it spans more than 2^60 bytes", a->name);
        room -= llabs(reach);
    }
    if (!array->data) return REFUSE("%s has a null data pointer", a->name);
    if ((uintptr_t)array->data % alignment)
        return REFUSE("%s is not aligned to %d bytes", a->name, alignment);
    if (a->role != INPUT && overlaps_itself(array))
        return REFUSE("%s is an output, and its strides make it overlap itself", a->name);
    return check_residence(context, a->name, array->data);
}

shoal_status check_argument(const shoal_context *context, const argument *a) {
    if (a->array->type != a->type)
        return REFUSE("%s has type %s, expected %s", a->name, type_name(a->array->type), type_name(a->type));
    TRY(check_shape(a->name, a->array, a->rank));
    TRY(check_extents(a));
    return is_empty(a->array) ? SHOAL_OK : check_memory(context, a);
}

static shoal_status check_batch(const argument *a, const argument *model) {
    const int missing = batch_dims(model) - batch_dims(a);
    if (missing < 0 || (missing > 0 && a->role != INPUT))
        return REFUSE("%s has %d batch dimensions, but %s has %d", a->name, batch_dims(a), model->name,
                      batch_dims(model));
    for (int d = 0; d < batch_dims(a); d++) {
        const i64 extent = a->array->shape[d], expected = model->array->shape[d + missing];
        if (extent != expected && (extent != 1 || a->role != INPUT))
            return REFUSE("%s has a batch of %lld in dimension %d, but %s has %lld", a->name, extent, d,
                          model->name, expected);
    }
    return SHOAL_OK;
}

static shoal_status check_apart(const argument *output, const argument *other) {
    if (is_absent(other) || is_empty(output->array) || is_empty(other->array)) return SHOAL_OK;
    const bool replaceable = output->may_be == other->array;
    if (replaceable && same_elements(output->array, other->array)) return SHOAL_OK;
    if (!overlap(output->array, other->array)) return SHOAL_OK;
    return REFUSE("%s overlaps %s%s", output->name, other->name,
                  replaceable ? " without being the same view" : "");
}

/* Bytes between neighbours along dimension d; 0 where there are none. */
static i64 byte_step(const shoal_array *array, int d) {
    return d < 0 || array->shape[d] == 1 || is_empty(array) ? 0 : array->strides[d] * type_size(array->type);
}

static i64 batch_step(const argument *a, const argument *model, int d) {
    return is_absent(a) ? 0 : byte_step(a->array, d - batch_dims(model) + batch_dims(a));
}

static void bind(const argument *arguments, int count, const argument *model, batch_shape *batch) {
    for (const argument *a = arguments; a < arguments + count; a++) {
        *a->bound = (operand){.data = a->array->data};
        if (is_absent(a)) continue;
        if (a->rank >= VECTORS) a->bound->row_step = byte_step(a->array, batch_dims(a));
        if (a->rank == MATRICES) a->bound->column_step = byte_step(a->array, batch_dims(a) + 1);
    }
    *batch = (batch_shape){.count = 1};
    for (int d = 0; d < batch_dims(model); d++) {
        const i64 extent = model->array->shape[d];
        if (extent == 1) continue;
        bool continues = batch->dims > 0;
        for (const argument *a = arguments; continues && a < arguments + count; a++)
            continues = a->bound->batch_step[batch->dims - 1] == batch_step(a, model, d) * extent;
        if (!continues) batch->extent[batch->dims++] = 1;
        batch->extent[batch->dims - 1] *= extent;
        batch->count *= extent;
        for (const argument *a = arguments; a < arguments + count; a++)
            a->bound->batch_step[batch->dims - 1] = batch_step(a, model, d);
    }
    if (batch->dims == 0) batch->extent[batch->dims++] = 1;
}

shoal_status bind_arguments(const shoal_context *context, const argument *arguments, int count,
                            batch_shape *batch) {
    TRY(check_context(context));
    const argument *model = arguments; /* the first output, which gives the batch its shape */
    while (model->role != OUTPUT) model++;
    for (const argument *a = arguments; a < arguments + count; a++)
        if (!is_absent(a)) TRY(check_argument(context, a));
    for (const argument *a = arguments; a < arguments + count; a++) {
        if (is_absent(a)) continue;
        if (!is_summary(context, a, model)) TRY(check_batch(a, model));
        for (const argument *earlier = arguments; a->role != INPUT && earlier < a; earlier++)
            TRY(check_apart(a, earlier));
    }
    bind(arguments, count, model, batch);
    for (const argument *a = arguments; a < arguments + count; a++)
        if (is_summary(context, a, model)) a->bound->row_step = SUMMARY;
    return SHOAL_OK;
}

shoal_status check_side(const char *name, i64 side) {
    if (side <= MOST_ROWS) return SHOAL_OK;
    return REFUSE("%s has a side of %lld, and the limit is %d", name, side, MOST_ROWS);
}

shoal_status check_floating_matrices(const char *name, const shoal_array *array) {
    if (array->type < SHOAL_F32 || array->type > SHOAL_C128)
        return REFUSE("%s has type %s, expected float32, float64, complex64 or complex128", name,
                      type_name(array->type));
    TRY(check_shape(name, array, MATRICES));
    return check_side(name, MAX(trailing_extent(array, 1), trailing_extent(array, 2)));
}

shoal_status check_square(const char *name, const shoal_array *array) {
    const i64 rows = trailing_extent(array, 2), columns = trailing_extent(array, 1);
    return rows == columns ? SHOAL_OK
                           : REFUSE("%s is %lld×%lld, expected a square matrix", name, rows, columns);
}

shoal_status check_choice(const char *name, int value, int last) {
    return value >= 0 && value <= last ? SHOAL_OK : REFUSE("%s is %d, expected 0 to %d", name, value, last);
}
