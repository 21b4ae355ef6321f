#include "qr/tree.h"

#include "core/error.h"
#include "core/spans.h"

static void add_level(tree *t, i64 rows, i64 spans, bool has_c) {
    const i64 span_rows = CEIL_DIV(rows, spans), v_at = t->all_rows, tau_at = v_at + spans * span_rows;
    t->level[t->levels++] = (tree_level){(int)spans, (int)span_rows, v_at, tau_at, tau_at + spans};
    t->all_rows = tau_at + spans + (has_c ? spans * span_rows : 0);
}

tree stump_for(int rows, int n) {
    tree t = {.rows = rows, n};
    add_level(&t, rows, 1, false);
    return t;
}

/* Measured on an H100. */
tree tree_for(int rows, int n, bool applies_q) {
    enum { SHORTEST_SPAN = 512, FEWEST_SPANS = 3 };
    const i64 longest = MAX(SHORTEST_SPAN, 8 * (i64)n);
    tree t = {.rows = rows, n};
    i64 left = rows;
    while (left >= FEWEST_SPANS * longest) {
        const i64 spans = CEIL_DIV(left, longest);
        add_level(&t, left, spans, applies_q);
        left = spans * n;
    }
    add_level(&t, left, 1, applies_q && t.levels);
    return t;
}

static blocked_run with_spans(const blocked_run *run, tree_level level) {
    blocked_run spans = *run;
    if (level.spans == 1) return spans;
    add_dimension(&spans.part.batch, level.spans);
    spans.part.first *= level.spans;
    spans.part.count *= level.spans;
    spans.most *= level.spans;
    return spans;
}

/* From row `first` of the scratch, `rows` for each span. */
static operand in_spans(const blocked_run *run, operand scratch, i64 first, int rows) {
    operand spans = operand_from(scratch, first, 0);
    spans.batch_step[run->part.batch.dims] = rows * scratch.row_step;
    return spans;
}

static reflectors reflectors_of(const blocked_run *run, const tree *t, tree_level level, operand scratch) {
    return (reflectors){in_spans(run, scratch, level.v_at, level.span_rows),
                        turned(in_spans(run, scratch, level.tau_at, 1)), level.span_rows, t->n};
}

reflectors top_reflectors(const blocked_run *run, const tree *t, operand scratch) {
    return reflectors_of(run, t, t->level[t->levels - 1], scratch);
}

shoal_status factor_tree(const blocked_run *run, const tree *t, operand scratch) {
    i64 rows = t->rows;
    for (const tree_level *level = t->level;; rows = (i64)level++->spans * t->n) {
        const blocked_run spans = with_spans(run, *level);
        const reflectors h = reflectors_of(run, t, *level, scratch);
        const operand spare = operand_from(scratch, level->v_at + rows, 0);
        TRY(copy_regions(
            run,
            (copy_job){
                .to = in_order(spare), spare, (i64)level->spans * level->span_rows - rows, t->n, NO_ONES}));
        TRY(factor_in_place(&spans, h, t->n));
        if (level->spans == 1) return SHOAL_OK;
        TRY(copy_regions(&spans, (copy_job){.to = in_order(in_spans(run, scratch, level[1].v_at, t->n)),
                                            h.v,
                                            t->n,
                                            t->n,
                                            DIAGONAL | ABOVE}));
    }
}

shoal_status apply_tree(const blocked_run *run, const tree *t, operand scratch, operand c) {
    const int n = t->n;
    operand given = c;
    for (int i = t->levels - 1; i >= 0; i--) {
        const tree_level level = t->level[i];
        const blocked_run spans = with_spans(run, level);
        const operand own = t->levels == 1 ? c : in_spans(run, scratch, level.c_at, level.span_rows);
        if (t->levels > 1) TRY(copy_regions(&spans, (copy_job){.to = in_order(own), given, n, n, WHOLE}));
        TRY(reflect(&spans, (reflect_job){.h = reflectors_of(run, t, level, scratch),
                                          own,
                                          n,
                                          .blank_rows = level.span_rows - n}));
        given = in_spans(run, scratch, level.c_at, n);
    }
    return t->levels == 1 ? SHOAL_OK
                          : copy_regions(run, (copy_job){.to = in_order(c), given, t->rows, n, WHOLE});
}
