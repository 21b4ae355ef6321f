/* A holding in a CPU kernel's scratch. */
#pragma once
#include "svd/cpu.h"
#include "svd/lane_steps.h"

INLINE holding holding_in(scalar *elements, svd_memory m, svd_form form) {
    scalar *arrays = elements + m.arrays_at;
    const i64 n = form.n;
    return (holding){make_view(elements, 1, m.steps[LONG_SIDE]),
                     {make_view(elements + m.sides_at[LONG_SIDE], 1, m.steps[LONG_SIDE]),
                      make_view(elements + m.sides_at[SHORT_SIDE], 1, m.steps[SHORT_SIDE])},
                     (real *)arrays,
                     (real *)(arrays + n),
                     {arrays + 2 * n, arrays + 3 * n},
                     make_view(elements + m.b_at, 1, m.steps[side_of_u(form)]),
                     make_view(elements + m.x_at, 1, m.steps[side_of_w(form)]),
                     arrays + 4 * n};
}
