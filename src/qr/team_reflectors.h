/* Making and applying reflectors in a team's registers. Threads own columns, so only the reflector is
   shared. Its head is `offset` rows below the diagonal: 0 for QR, and 1 for tridiagonal form. */
#pragma once
#include "kernel/team_grid.h"
#include "qr/reflector.h"

INLINE real pooled_sum(real own) { return lanes_sum(own, ROW_LANES); }
INLINE real pooled_largest(real own) { return lanes_largest(own, ROW_LANES); }
INLINE bool pooled_any(mask own) { return ROW_LANES == 1 ? own : any_in_warp(own); }

/* Steps `first` to `end` - 1 share a loop body, to keep the code within the instruction cache. Their columns
   are in one slot. They change no row slot before `top`, and those from `clear` lie below all their heads. */
typedef struct {
    int first, end, slot, top, clear, offset;
} stage;

INLINE stage stage_at(int first, int steps, int offset) {
    const int end = MIN(first + STAGE, steps);
    const stage s = {
        first, end, first / COLUMN_LANES, (first + offset) / ROW_LANES, CEIL_DIV(end + offset, ROW_LANES),
        offset};
    return s;
}

INLINE bool ends_slot(stage s, int steps) { return s.end % COLUMN_LANES == 0 || s.end == steps; }
INLINE bool owns_step(unsigned k) { return column_lane() == (int)(k % COLUMN_LANES); }

/* Column k's owners put it in `line`, and then every thread makes its share of v, with its zeros and its 1.
 */
INLINE reflector share_reflector(const column *a, stage s, int k, scalar *line, column *v) {
    scalar *part = own_part(line);
    if (owns_step(k))
        UNROLLED_FROM (i, s.top, SLOTS) part[i] = a[s.slot].at[i];
    barrier();
    const int head = k + s.offset;
    UNROLLED_FOR (int i = 0; i < SLOTS; i++)
        v->at[i] = choose(i >= s.clear || (i >= s.top && held_row(i) > head), part[i], scalar_of(0));
    const reflector h = reflector_for(*line_entry(line, head), make_view(v->at, 1, 1), SLOTS);
    UNROLLED_FROM (i, s.top, SLOTS)
        v->at[i] =
            choose(i < s.clear && held_row(i) == head, scalar_of(1), multiplied(v->at[i], h.by.factor));
    return h;
}

/* vᴴ c */
INLINE scalar inner_product(const column *v, const column *c, int top) {
    scalar sum = scalar_of(0);
    UNROLLED_FROM (i, top, SLOTS) sum = plus_inner(sum, v->at[i], c->at[i]);
    return lanes_scalar_sum(sum, ROW_LANES);
}

/* c -= v weight */
INLINE void subtract_multiple(column *c, const column *v, scalar weight, int top) {
    UNROLLED_FROM (i, top, SLOTS) c->at[i] = minus_product(c->at[i], v->at[i], weight);
}

INLINE void keep_if_owner(reflector *own, reflector h, int k) {
    if (owns_step(k)) *own = h;
}

INLINE reflector no_reflector(void) {
    const reflector h = {0, scalar_of(0), {1, scalar_of(1)}};
    return h;
}

/* QR's step k: a[:, k+1:] -= v conj(tau) vᴴ a[:, k+1:]. Shared memory starts with two lines for each team. */
INLINE void eliminate_column(column *a, int columns, stage s, int k, reflector *own) {
    column v;
    const reflector h = share_reflector(a, s, k, team_line(shared_memory(), 2, k & 1), &v);
    keep_if_owner(own, h, k);
    UNROLLED_FROM (j, s.slot, column_slots(columns)) {
        const scalar weight = multiplied(conjugated(h.tau), inner_product(&v, &a[j], s.top));
        subtract_multiple(&a[j], &v, choose(j > s.slot || held_column(j) > k, weight, scalar_of(0)), s.top);
    }
}

/* Finishes R's diagonal in a slot whose steps are done. */
INLINE void set_beta(column *c, int slot, reflector own, int steps) {
    UNROLLED_FOR (int i = 0; i < SLOTS; i++)
        if (lies_below(i, slot, -1) && !lies_below(i, slot, 0) && row_before(i, ROWS) &&
            column_before(slot, steps))
            c->at[i] = from_real(own.beta);
}

/* A column is left alone from its own step on. When its slot is done, this puts v below its head. */
INLINE void finish_tail(column *c, int slot, reflector own, int offset) {
    UNROLLED_FOR (int i = 0; i < SLOTS; i++)
        c->at[i] = choose(lies_below(i, slot, offset), divided(c->at[i], own.by), c->at[i]);
}

/* Reflectors at rest are a line each, with their zeros and their 1, and then a line of all the tau. Only what
   some stage reads is written. */
INLINE void put_reflectors(char *memory, const column *v, const scalar *tau, int steps, int offset) {
    UNROLLED_FOR (int j = 0; j < column_slots(steps); j++) {
        if (!column_before(j, steps)) break;
        scalar *part = own_part(team_line(memory, steps + 1, held_column(j)));
        UNROLLED_FROM (i, stage_at(j * COLUMN_LANES, steps, offset).top, SLOTS)
            part[i] = choose(lies_below(i, j, offset), v[j].at[i], one_if(lies_below(i, j, offset - 1)));
        if (row_lane() == 0) team_line(memory, steps + 1, steps)[held_column(j)] = tau[j];
    }
}

/* C = H(0) H(1) ... C, from reflectors at rest. If C starts as the identity, H(k) changes no column before k.
 */
INLINE void apply_reflectors(char *memory, int steps, int offset, column *c, int columns, bool identity) {
    const scalar *taus = team_line(memory, steps + 1, steps);
    UNROLLED_FOR (int first = (steps - 1) / STAGE * STAGE; first >= 0; first -= STAGE) {
        const stage s = stage_at(first, steps, offset);
        ROLLED_FOR (int k = s.end - 1; k >= s.first; k--) {
            const scalar *part = own_part(team_line(memory, steps + 1, k)), tau = taus[k];
            column v;
            UNROLLED_FROM (i, s.top, SLOTS) v.at[i] = part[i];
            UNROLLED_FROM (j, identity ? s.slot : 0, column_slots(columns))
                subtract_multiple(&c[j], &v, multiplied(tau, inner_product(&v, &c[j], s.top)), s.top);
        }
    }
}
