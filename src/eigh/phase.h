/* The sign rule: a vector's leader, the first entry within 0.1% of the largest, is real and positive. The
   margin keeps rounding from choosing between entries that are equal in theory. */
#pragma once
#include "kernel/view.h"

typedef struct {
    integer row; /* MOST_ROWS if there is none */
    scalar entry;
} leader;

INLINE real largest_square(view x, int length) {
    real largest = square_of(*at(x, 0, 0));
    SIZED_FOR (int i = 1; i < length; i++) largest = larger(largest, square_of(*at(x, i, 0)));
    return largest;
}

INLINE leader leader_of(view x, int length, real largest) {
    const real least = largest * (number)(0.999 * 0.999);
    leader first = {integer_of(MOST_ROWS), *at(x, length - 1, 0)};
    SIZED_FOR (int i = length - 1; i >= 0; i--) {
        const mask leads = square_of(*at(x, i, 0)) >= least;
        first.row = select_integer(leads, integer_of(i), first.row);
        first.entry = choose(leads, *at(x, i, 0), first.entry);
    }
    return first;
}

/* It also makes every zero +0, so that idle sweeps for a neighbour's sake leave no trace. */
INLINE void follow(view x, int length, leader first) {
    const scalar phase = IS_COMPLEX
                             ? scaled(conjugated(first.entry), moderate_inverse_root(square_of(first.entry)))
                             : from_real(with_sign_of(real_of(1), real_part(first.entry)));
    SIZED_FOR (int i = 0; i < length; i++) {
        const scalar turned = added(multiplied(*at(x, i, 0), phase), scalar_of(0));
        *at(x, i, 0) = choose(first.row == i, from_real(real_part(turned)), turned);
    }
}

INLINE leader fix_phase(view x, int length) {
    const leader first = leader_of(x, length, largest_square(x, length));
    follow(x, length, first);
    return first;
}

/* What another vector follows, to turn the opposite way. */
INLINE leader opposite_of(scalar leading_entry) {
    const leader opposite = {integer_of(MOST_ROWS), conjugated(leading_entry)};
    return opposite;
}
