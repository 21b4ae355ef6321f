/* GPU kernel: several blocks take one step of a matrix towards bidiagonal form. Each makes the reflector and
   its product with P for itself, so that it needs nothing from the others. Then it has a strip of y, and of
   the row x that the next step starts from.

   With LOOKS_AHEAD, A is read once for two steps: a few columns at a time, held on chip, give their entries
   of x, and at once their share of conj(A) x. The next step scales that as it scales x. */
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

/* The strip's columns for a turn, or none after the last. Every other pass goes backward, and so starts with
   what the last one left in cache. */
INLINE range columns_in_turn(strip t, int turn, int width) {
    const int turns = CEIL_DIV(length_of(t.own), width),
              first = t.own.first + (t.s.k % 2 ? turns - 1 - turn : turn) * width;
    return turn < turns ? range_of(first, MIN(first + width, t.own.end)) : range_of(0, 0);
}

/* Starts to fetch a turn's columns into one of two rooms, and gives their place there, indexed as A is. */
INLINE view fetch_columns(strip t, int turn, int width) {
    const range some = columns_in_turn(t, turn, width);
    const int top = t.rows.first / IN_A_SECTOR * IN_A_SECTOR, height = ROUND_UP(t.rows.end - top, IN_A_UNIT);
    scalar *rooms = (scalar *)(shared_memory() + reducing_bytes(THREADS, ROWS, ELEMENT_BYTES));
    const view held = from(make_view(rooms, 1, height), -top, turn % 2 * width - some.first);
    ROLLED_FOR (int i = first_unit(range_of(top, t.rows.end)); i < t.rows.end; i += THREADS * IN_A_UNIT)
        FOR_BY_4 (int j = some.first; j < some.end; j++)
            fetch_unit((char *)at(held, i, j), (const char *)at(t.s.a, i, j), sizeof(unit));
    close_fetches();
    return held;
}

/* Adds the terms of Aᴴ v to y and x for some columns, and conj(A) x without x's head to the sums.
   Ends with a barrier. */
INLINE void use_twice(strip t, scalar tau, view held, range some) {
    const int j = some.first + thread_index();
    scalar *y = at(right_factor(t.s), j < some.end ? j : some.first, t.s.done);
    const scalar y_before = j < some.end ? *y : scalar_of(0), x_before = j < some.end ? t.x[j] : scalar_of(0);
    await_groups(1);
    multiply_column_strips(held, t.rows, some, range_of(0, 0), t.v, t.p);
    if (j < some.end) {
        const scalar term = conjugated(multiplied(tau, t.p[j])), x = added(x_before, negated(term));
        *y = added(y_before, term);
        t.x[j] = x;
        t.p[j] = j > t.s.k + 1 ? x : scalar_of(0);
    }
    barrier();
    ROLLED_FOR (int i = first_unit(t.rows); i < t.rows.end; i += THREADS * IN_A_UNIT)
        put_unit(t.sums + i, plus_row_dots(unit_at(t.sums + i), held, i, some, 1, t.p));
    barrier();
}

INLINE void look_ahead(strip t, scalar tau, int width, scalar *relayed_sums) {
    view held = fetch_columns(t, 0, width);
    const unit zeros = {0};
    ROLLED_FOR (int i = first_unit(t.rows); i < t.rows.end; i += THREADS * IN_A_UNIT)
        put_unit(t.sums + i, zeros);
    ROLLED_FOR (int j = t.own.first + thread_index(); j < t.own.end; j += THREADS) t.p[j] = scalar_of(0);
    multiply_column_strips(t.s.a, t.rows, t.factor, range_of(0, 0), t.v, t.p);
    finish_strip(t, tau);
    barrier();
    ROLLED_FOR (int turn = 0; turn * width < length_of(t.own); turn++) {
        const view next = fetch_columns(t, turn + 1, width);
        use_twice(t, tau, held, columns_in_turn(t, turn, width));
        held = next;
    }
    copy_units(relayed_sums, t.sums, t.rows);
}

/* The strip's p, from the sums that the last step's blocks left. v is x times `factor`, after its head. */
INLINE void take_relayed_sums(strip t, scalar factor, view sums, int blocks) {
    scalar opposite = negated(factor);
    ROLLED_FOR (int turn = first_dot(t.own); has_dots(t.own, turn); turn += DOTS_AT_ONCE) {
        const int j = dot_within(t.own, turn);
        const scalar head = conjugated(*at(t.s.a, t.s.top, j));
        const scalar p = minus_dot(head, from(sums, j, 0), make_view(&opposite, 0, 0), blocks, false);
        if (keeps_dot(t.own, turn)) t.p[j] = p;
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
        look_ahead(t, h.tau, job->held_columns, at(relayed, 0, RELAYED_SUMS + member));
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
