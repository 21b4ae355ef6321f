/* GPU kernel: several blocks take one step of a matrix towards bidiagonal form. Each makes the reflector and
   its product with P for itself, so that it needs nothing from the others. Then it has a strip of y, and of
   the row x that the next step starts from.

   With LOOKS_AHEAD, A is read from memory once for two steps: a few columns at a time give their entries of
   x and then, from cache, their share of conj(A) x. The next step scales that as it scales x. */
#include "blocked/strip_product.h"
#include "svd/bidiagonal_step.h"

typedef struct {
    step s;
    range rows, own, factor; /* the reflector's; this block's strip of columns; and P's columns */
    scalar *v, *sums, *p;
    scalar *x;
} strip;

/* Stores y and x, given p. */
INLINE void finish_strip(strip t, scalar tau) {
    ROLLED_FOR (int j = first_dot(t.own); has_dots(t.own, j); j += DOTS_AT_ONCE) {
        const scalar before = current_entry(t.s, t.s.top, dot_within(t.own, j));
        const scalar y = entry_of_y(t.s, tau, t.p, dot_within(t.own, j));
        if (!keeps_dot(t.own, j)) continue;
        *at(right_factor(t.s), j, t.s.done) = y;
        t.x[j] = added(before, negated(y)); /* v's head is 1 */
    }
}

/* Adds the terms of Aᴴ v to y and x for some columns, and conj(A) x without x's head to the sums. */
INLINE void use_twice(strip t, scalar tau, range some) {
    const int j = some.first + thread_index();
    scalar *y = at(right_factor(t.s), j < some.end ? j : some.first, t.s.done);
    const scalar y_before = j < some.end ? *y : scalar_of(0), x_before = j < some.end ? t.x[j] : scalar_of(0);
    multiply_column_strips(t.s.a, t.rows, some, range_of(0, 0), t.v, t.p);
    if (j < some.end) {
        const scalar term = conjugated(multiplied(tau, t.p[j])), x = added(x_before, negated(term));
        *y = added(y_before, term);
        t.x[j] = x;
        t.p[j] = j > t.s.k + 1 ? x : scalar_of(0);
    }
    barrier();
    ROLLED_FOR (int i = first_unit(t.rows); i < t.rows.end; i += THREADS * IN_A_UNIT)
        put_unit(t.sums + i, plus_row_dots(unit_at(t.sums + i), t.s.a, i, some, 1, t.p));
}

INLINE void look_ahead(strip t, scalar tau, int width, scalar *relayed_sums) {
    const unit zeros = {0};
    ROLLED_FOR (int i = first_unit(t.rows); i < t.rows.end; i += THREADS * IN_A_UNIT)
        put_unit(t.sums + i, zeros);
    ROLLED_FOR (int j = t.own.first + thread_index(); j < t.own.end; j += THREADS) t.p[j] = scalar_of(0);
    multiply_column_strips(t.s.a, t.rows, t.factor, range_of(0, 0), t.v, t.p);
    finish_strip(t, tau);
    barrier();
    ROLLED_FOR (int turn = 0; turn < length_of(t.own); turn += width) {
        /* Every other pass goes backward, and so starts with what the last one left in cache. */
        const int left = t.s.k % 2 ? last_turn(t.own.first, t.own.end, width) - turn : t.own.first + turn;
        use_twice(t, tau, range_of(left, MIN(left + width, t.own.end)));
    }
    copy_units(relayed_sums, t.sums, t.rows);
}

/* The strip's p, from the sums that the last step's blocks left. v is x times `factor`, after its head. */
INLINE void take_relayed_sums(strip t, scalar factor, view sums, int blocks) {
    ROLLED_FOR (int turn = first_dot(t.own); has_dots(t.own, turn); turn += DOTS_AT_ONCE) {
        const int j = dot_within(t.own, turn);
        const scalar head = conjugated(*at(t.s.a, t.s.top, j));
        scalar sum = scalar_of(0);
        FOR_BY_16 (int b = thread_index() % DOT_LANES; b < blocks; b += DOT_LANES)
            sum = added(sum, *at(sums, j, b));
        sum = lanes_scalar_sum(sum, DOT_LANES);
        if (keeps_dot(t.own, turn)) t.p[j] = plus_product(head, sum, factor);
    }
}

INLINE void take_step(const reducing_job *job, i64 place, int member, int side) {
    const int n = job->n;
    const view a = matrix_of(job, place), relayed = from(a, 0, (i64)n + job->relay);
    const step s = step_of(job, a, side, job->k + job->done / 2);
    const bool turned = side == SHORT_SIDE;
    const strip t = {s,
                     range_of(s.top, s.rows),
                     share_of(range_of(s.k + 1, s.columns), member, job->blocks),
                     range_of(s.columns, s.columns + s.done),
                     step_vector(a, n, member, 0),
                     step_vector(a, n, member, 1),
                     step_vector(a, n, member, 2),
                     at(relayed, 0, turned ? RELAYED_COLUMN : RELAYED_ROW)};
    copy_units(t.v, s.done ? at(relayed, 0, turned ? RELAYED_ROW : RELAYED_COLUMN) : at(a, 0, s.k), t.rows);
    barrier();
    const reflector h = reflect_column(job, place, s, t.v, member == 0);
    store_reflector(job, place, s, t.v, share_of(t.rows, member, job->blocks));
    if (LOOKS_AHEAD && !turned) {
        look_ahead(t, h.tau, job->cached_columns, at(relayed, 0, RELAYED_SUMS + member));
        return;
    }
    if (length_of(t.own) == 0) return;
    /* An x that had to be rescaled is so small that its products may have underflowed. */
    const bool has_sums = LOOKS_AHEAD && h.by.scale == 1;
    if (turned && has_sums) take_relayed_sums(t, h.by.factor, from(relayed, 0, RELAYED_SUMS), job->blocks);
    if (turned)
        multiply_row_strips(a, has_sums ? range_of(0, 0) : t.own, t.factor, t.rows, t.v, t.p);
    else
        multiply_column_strips(a, t.rows, t.own, t.factor, t.v, t.p);
    finish_strip(t, h.tau);
}

INLINE void run(const reducing_job *job, i64 block) {
    const i64 place = block / job->blocks;
    const int member = (int)(block - place * job->blocks);
    if (job->done % 2 == LONG_SIDE)
        take_step(job, place, member, LONG_SIDE);
    else
        take_step(job, place, member, SHORT_SIDE);
}

ENTRY(run, reducing_job)
