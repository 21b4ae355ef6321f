/* The overlap checks against marking every byte, on seeded random views of one buffer. */
#include <stdio.h>

#include "core/overlap.h"

enum { BYTES = 8192, TRIALS = 20000 };

static int random_below(int limit) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (int)((state >> 33) % limit);
}

static shoal_array random_view(char *buffer) {
    shoal_array view = {buffer + BYTES / 2 + 4 * (i64)random_below(40), 1 + random_below(5), 3, {0}, {0}};
    for (int d = 0; d < 3; d++) {
        view.shape[d] = 1 + random_below(4);
        view.strides[d] = random_below(41) - 20;
    }
    return view;
}

/* Marks the view's bytes, and tells whether any already had the mark `sought`. */
static bool mark(const shoal_array *view, char own, char sought) {
    const int size = type_size(view->type);
    bool found = false;
    for (i64 e = 0; e < view->shape[0] * view->shape[1] * view->shape[2]; e++) {
        char *element = view->data;
        for (i64 d = 0, rest = e; d < 3; rest /= view->shape[d++])
            element += rest % view->shape[d] * view->strides[d] * size;
        found |= memchr(element, sought, size) != nullptr;
        memset(element, own, size);
    }
    return found;
}

int main(void) {
    int wrong = 0, overlapping = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        char buffer[BYTES] = {0};
        const shoal_array a = random_view(buffer), b = random_view(buffer);
        wrong += mark(&a, 1, 1) && !overlaps_itself(&a);
        const bool shared = mark(&b, 2, 1);
        wrong += shared != overlap(&a, &b);
        overlapping += shared;
    }
    printf("%d pairs, %d overlapping, %d judged wrongly\n", TRIALS, overlapping, wrong);
    return wrong != 0 || overlapping == 0;
}
