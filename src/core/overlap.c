#include "core/overlap.h"

#include <stdlib.h>

/* The byte offsets Σ step[t] · z[t], for 0 <= z[t] <= most[t], with steps in descending order. */
typedef struct {
    int terms;
    i64 step[2 * SHOAL_MAX_DIMS], most[2 * SHOAL_MAX_DIMS];
    i64 span;
} lattice;

static void add_dimensions(lattice *sum, const shoal_array *array) {
    for (int d = 0; d < array->ndim; d++) {
        const i64 most = array->shape[d] - 1;
        if (most == 0) continue;
        const i64 step = llabs(array->strides[d]) * type_size(array->type);
        int t = sum->terms++;
        for (; t > 0 && sum->step[t - 1] < step; t--) {
            sum->step[t] = sum->step[t - 1];
            sum->most[t] = sum->most[t - 1];
        }
        sum->step[t] = step;
        sum->most[t] = most;
        sum->span += step * most;
    }
}

/* Whether terms `t` onwards, which span `span` bytes, have an offset in [low, high]. */
static bool reaches(const lattice *sum, int t, i64 span, i64 low, i64 high, int *patience) {
    if (high < 0 || low > span) return false;
    if (low <= 0 || high >= span || --*patience < 0) return true;
    const i64 step = sum->step[t];
    i64 most = 0;
    while (t < sum->terms && sum->step[t] == step) most += sum->most[t++];
    const i64 rest = span - step * most, last = MIN(most, high / step);
    for (i64 z = low > rest ? CEIL_DIV(low - rest, step) : 0; z <= last; z++)
        if (reaches(sum, t, rest, low - z * step, high - z * step, patience)) return true;
    return false;
}

/* The address of the array's lowest (direction -1) or highest (+1) element. */
static uintptr_t extreme(const shoal_array *array, int direction) {
    i64 offset = 0;
    for (int d = 0; d < array->ndim; d++)
        if ((array->strides[d] > 0) == (direction > 0)) offset += array->strides[d] * (array->shape[d] - 1);
    return (uintptr_t)array->data + (uintptr_t)(offset * type_size(array->type));
}

bool overlap(const shoal_array *a, const shoal_array *b) {
    /* Counting up from a's lowest element and down from b's highest, the two walks meet at `gap`. */
    const i64 gap = (i64)(extreme(b, 1) - extreme(a, -1));
    lattice sum = {0};
    add_dimensions(&sum, a);
    add_dimensions(&sum, b);
    int patience = 100000;
    return reaches(&sum, 0, sum.span, gap - type_size(a->type) + 1, gap + type_size(b->type) - 1, &patience);
}

bool overlaps_itself(const shoal_array *array) {
    lattice sum = {0};
    add_dimensions(&sum, array);
    for (int t = 0; t < sum.terms; t++) {
        sum.span -= sum.step[t] * sum.most[t];
        if (sum.step[t] <= sum.span) return true;
    }
    return false;
}

bool same_elements(const shoal_array *a, const shoal_array *b) {
    if (a->data != b->data) return false;
    for (int back = 1; back <= MAX(a->ndim, b->ndim); back++) {
        const i64 extent = back <= a->ndim ? a->shape[a->ndim - back] : 1;
        if (extent != (back <= b->ndim ? b->shape[b->ndim - back] : 1)) return false;
        if (extent > 1 && a->strides[a->ndim - back] != b->strides[b->ndim - back]) return false;
    }
    return true;
}
