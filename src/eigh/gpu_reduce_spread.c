/* GPU kernel: several blocks take one step of a matrix towards tridiagonal form. Each finishes the last step
   and makes the reflector for itself, so that it needs nothing from the others, and all store the same bits
   in V and W. Then it leaves its share of the product for the next launch to add up. */
#include "blocked/strip_product.h"
#include "blocked/vector_product.h"
#include "eigh/tridiagonal_step.h"

/* Steps take turns at two sets of columns, since a block may write before another has read. */
INLINE view relayed_by(const reducing_job *job, reduction r, int done) {
    return from(r.a, 0, (i64)r.n + job->relay + done % 2 * (RELAYED_SUMS + job->blocks));
}

/* Ends with a barrier. */
INLINE void take_over(reduction r, view relayed, int top, int blocks) {
    ROLLED_FOR (int i = first_unit(range_of(top, r.n)); i < r.n; i += THREADS * IN_A_UNIT) {
        const unit v = unit_at(at(relayed, i, RELAYED_REFLECTOR)),
                   next = unit_at(at(relayed, i, RELAYED_COLUMN));
        unit p = {0};
        ROLLED_FOR (int first = 0; first < blocks; first += UNITS_AT_ONCE) {
            unit sums[UNITS_AT_ONCE] = {0};
            UNROLLED_FOR (int e = 0; e < UNITS_AT_ONCE; e++)
                if (first + e < blocks) sums[e] = unit_at(at(relayed, i, RELAYED_SUMS + first + e));
            UNROLLED_FOR (int e = 0; e < UNITS_AT_ONCE; e++)
                UNROLLED_FOR (int u = 0; u < IN_A_UNIT; u++)
                    p.entries[u] = added(p.entries[u], sums[e].entries[u]);
        }
        put_unit(r.v + i, v);
        put_unit(r.next + i, next);
        put_unit(r.p + i, p);
    }
    barrier();
}

/* Adds the product with this block's run of the triangle's tiles to p. */
INLINE void add_own_tiles(reduction r, int top, int member, int blocks, bool backward) {
    const int corner = top / IN_A_SECTOR * IN_A_SECTOR, side = r.n - corner;
    const i64 all = tiles_in_triangle(side, BAND, WIDTH), each = CEIL_DIV(all, blocks);
    i64 passed = 0;
    ROLLED_FOR (int turn = 0; turn < side; turn += BAND) {
        const int band = backward ? last_turn(0, side, BAND) - turn : turn,
                  tiles = tiles_in_band(side, band, BAND, WIDTH);
        const i64 first = member * each - (backward ? all - passed - tiles : passed); /* within the band */
        passed += tiles;
        if (first >= tiles || first + each <= 0) continue;
        const region own = {MAX(corner + band, top), MIN(corner + band + BAND, r.n),
                            MAX(corner + (int)MAX(first, 0) * WIDTH, top),
                            MIN(corner + (int)MIN(first + each, tiles) * WIDTH, r.n)};
        add_product(r.a, own, HERMITIAN, 0, backward, r.v, r.p);
    }
}

INLINE void run(const reducing_job *job, i64 block) {
    const i64 place = block / job->blocks;
    const int member = (int)(block - place * job->blocks), n = job->n, done = job->done, k = job->k + done;
    const reduction r = reduction_of(job, place, member);
    if (done == REDUCING_PANEL && member > 0) return;
    if (done == 0) {
        start_panel(r, k);
    } else {
        const scalar tau = *tau_at(r, k - 1);
        take_over(r, relayed_by(job, r, done - 1), k, job->blocks);
        finish_step(r, k, done - 1, tau);
    }
    if (done == REDUCING_PANEL) return;
    barrier();
    reflect_column(r, k, member == 0);
    const range rows = range_of(k + 1, n), own = share_of(rows, member, job->blocks);
    multiply_column_strips(r.a, rows, range_of(n, n + done),
                           range_of(n + REDUCING_PANEL, n + REDUCING_PANEL + done), r.v, r.p);
    catch_up(r, k + 1, done, own);
    barrier();
    add_own_tiles(r, k + 1, member, job->blocks, done % 2);
    const view relayed = relayed_by(job, r, done);
    copy_units(at(relayed, 0, RELAYED_REFLECTOR), r.v, own);
    copy_units(at(relayed, 0, RELAYED_COLUMN), r.next, own);
    copy_units(at(relayed, 0, RELAYED_SUMS + member), r.p, rows);
}

ENTRY(run, reducing_job)
