/* Each operation, from a call as data. */
#include <string.h>

#include "bindings/call.h"
#include "core/error.h"
#include "kernel/base.h"

static int integer(const shoal_call *c, int index) { return (int)c->option[index].real; }

/* A double cannot hold 64 bits, so they come as a high and a low word. */
static uint64_t wide(const shoal_call *c, int index) {
    return (uint64_t)c->option[index].real << 32 | (uint64_t)c->option[index].imaginary;
}

static shoal_status lu_factor(shoal_context *context, const shoal_call *c) {
    return shoal_lu_factor(context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status pivots_to_permutation(shoal_context *context, const shoal_call *c) {
    return shoal_pivots_to_permutation(context, c->array[0], c->array[1]);
}
static shoal_status lu_solve(shoal_context *context, const shoal_call *c) {
    return shoal_lu_solve(context, integer(c, 0), c->array[0], c->array[1], c->array[2], c->array[3],
                          c->array[4]);
}
static shoal_status solve_triangular(shoal_context *context, const shoal_call *c) {
    return shoal_solve_triangular(context, integer(c, 0), integer(c, 1), integer(c, 2), c->array[0],
                                  c->array[1], c->array[2], c->array[3]);
}
static shoal_status trsm(shoal_context *context, const shoal_call *c) {
    const shoal_array *x = c->array;
    return shoal_trsm(context, integer(c, 0), integer(c, 1), integer(c, 2), x[0], x[1], x[2], x[3]);
}
static shoal_status solve(shoal_context *context, const shoal_call *c) {
    return shoal_solve(context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status inv(shoal_context *context, const shoal_call *c) {
    return shoal_inv(context, c->array[0], c->array[1], c->array[2]);
}
static shoal_status det(shoal_context *context, const shoal_call *c) {
    return shoal_det(context, c->array[0], c->array[1], c->array[2]);
}
static shoal_status slogdet(shoal_context *context, const shoal_call *c) {
    return shoal_slogdet(context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status cholesky(shoal_context *context, const shoal_call *c) {
    return shoal_cholesky(context, integer(c, 0), c->array[0], c->array[1], c->array[2]);
}
static shoal_status cho_solve(shoal_context *context, const shoal_call *c) {
    return shoal_cho_solve(context, integer(c, 0), c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status solve_positive(shoal_context *context, const shoal_call *c) {
    return shoal_solve_positive(context, integer(c, 0), c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status geqrf(shoal_context *context, const shoal_call *c) {
    return shoal_geqrf(context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status orgqr(shoal_context *context, const shoal_call *c) {
    return shoal_orgqr(context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status qr(shoal_context *context, const shoal_call *c) {
    return shoal_qr(context, c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status qr_r(shoal_context *context, const shoal_call *c) {
    return shoal_qr_r(context, c->array[0], c->array[1], c->array[2]);
}
static shoal_status eigh(shoal_context *context, const shoal_call *c) {
    return shoal_eigh(context, integer(c, 0), integer(c, 1), c->option[2].real, integer(c, 3), c->array[0],
                      c->array[1], c->array[2], c->array[3]);
}
static shoal_status eigvalsh(shoal_context *context, const shoal_call *c) {
    return shoal_eigvalsh(context, integer(c, 0), integer(c, 1), c->option[2].real, integer(c, 3),
                          c->array[0], c->array[1], c->array[2]);
}
static shoal_status svd(shoal_context *context, const shoal_call *c) {
    return shoal_svd(context, c->array[0], c->array[1], c->array[2], c->array[3], c->array[4]);
}
static shoal_status svdvals(shoal_context *context, const shoal_call *c) {
    return shoal_svdvals(context, c->array[0], c->array[1], c->array[2]);
}
static shoal_status pinv(shoal_context *context, const shoal_call *c) {
    return shoal_pinv(context, c->option[0].real, c->array[0], c->array[1], c->array[2]);
}
static shoal_status lstsq(shoal_context *context, const shoal_call *c) {
    const shoal_array *x = c->array;
    return shoal_lstsq(context, c->option[0].real, x[0], x[1], x[2], x[3], x[4], x[5], x[6]);
}
static shoal_status syrk(shoal_context *context, const shoal_call *c) {
    return shoal_syrk(context, integer(c, 0), integer(c, 1), c->option[2], c->option[3], c->array[0],
                      c->array[1], c->array[2]);
}
static shoal_status herk(shoal_context *context, const shoal_call *c) {
    return shoal_herk(context, integer(c, 0), integer(c, 1), c->option[2].real, c->option[3].real,
                      c->array[0], c->array[1], c->array[2]);
}

static shoal_status threefry2x32(shoal_context *context, const shoal_call *c) {
    return shoal_threefry2x32(context, c->array[0], c->array[1], c->array[2], c->array[3], c->array[4],
                              c->array[5]);
}
static shoal_status random_split(shoal_context *context, const shoal_call *c) {
    return shoal_random_split(context, wide(c, 0), c->array[0], c->array[1]);
}
static shoal_status random_fold_in(shoal_context *context, const shoal_call *c) {
    return shoal_random_fold_in(context, c->array[0], c->array[1], c->array[2]);
}
static shoal_status random_bits(shoal_context *context, const shoal_call *c) {
    return shoal_random_bits(context, wide(c, 0), c->array[0], c->array[1]);
}
static shoal_status random_uniform(shoal_context *context, const shoal_call *c) {
    return shoal_random_uniform(context, wide(c, 0), c->option[1].real, c->option[2].real, c->array[0],
                                c->array[1]);
}
static shoal_status random_uniform_each(shoal_context *context, const shoal_call *c) {
    return shoal_random_uniform_each(context, wide(c, 0), c->array[0], c->array[1], c->array[2], c->array[3]);
}
static shoal_status random_normal(shoal_context *context, const shoal_call *c) {
    return shoal_random_normal(context, wide(c, 0), c->array[0], c->array[1]);
}
static shoal_status random_bernoulli(shoal_context *context, const shoal_call *c) {
    return shoal_random_bernoulli(context, wide(c, 0), integer(c, 1), integer(c, 2), c->option[3].real,
                                  c->array[0], c->array[1]);
}
static shoal_status random_bernoulli_each(shoal_context *context, const shoal_call *c) {
    return shoal_random_bernoulli_each(context, wide(c, 0), integer(c, 1), c->array[0], c->array[1],
                                       c->array[2]);
}
static shoal_status random_randint(shoal_context *context, const shoal_call *c) {
    return shoal_random_randint(context, wide(c, 0), (int64_t)wide(c, 1), (int64_t)wide(c, 2), c->array[0],
                                c->array[1]);
}
static shoal_status random_randint_each(shoal_context *context, const shoal_call *c) {
    return shoal_random_randint_each(context, wide(c, 0), c->array[0], c->array[1], c->array[2], c->array[3]);
}

static shoal_status vbe_offsets(shoal_context *context, const shoal_call *c) {
    const shoal_array *x = c->array;
    return shoal_vbe_offsets(context, x[0], x[1], x[2], x[3], x[4], x[5], x[6]);
}
static shoal_status generate_vbe_metadata(shoal_context *context, const shoal_call *c) {
    const shoal_array *x = c->array;
    return shoal_generate_vbe_metadata(context, integer(c, 0), integer(c, 1), integer(c, 2), x[0], x[1], x[2],
                                       x[3], x[4], x[5], x[6], x[7]);
}

static const struct {
    const char *name;
    shoal_status (*run)(shoal_context *, const shoal_call *);
} operations[] = {{"lu_factor", lu_factor},
                  {"pivots_to_permutation", pivots_to_permutation},
                  {"lu_solve", lu_solve},
                  {"solve_triangular", solve_triangular},
                  {"trsm", trsm},
                  {"solve", solve},
                  {"inv", inv},
                  {"det", det},
                  {"slogdet", slogdet},
                  {"cholesky", cholesky},
                  {"cho_solve", cho_solve},
                  {"solve_positive", solve_positive},
                  {"geqrf", geqrf},
                  {"orgqr", orgqr},
                  {"qr", qr},
                  {"qr_r", qr_r},
                  {"eigh", eigh},
                  {"eigvalsh", eigvalsh},
                  {"svd", svd},
                  {"svdvals", svdvals},
                  {"pinv", pinv},
                  {"lstsq", lstsq},
                  {"syrk", syrk},
                  {"herk", herk},
                  {"threefry2x32", threefry2x32},
                  {"random_split", random_split},
                  {"random_fold_in", random_fold_in},
                  {"random_bits", random_bits},
                  {"random_uniform", random_uniform},
                  {"random_uniform_each", random_uniform_each},
                  {"random_normal", random_normal},
                  {"random_bernoulli", random_bernoulli},
                  {"random_bernoulli_each", random_bernoulli_each},
                  {"random_randint", random_randint},
                  {"random_randint_each", random_randint_each},
                  {"vbe_offsets", vbe_offsets},
                  {"generate_vbe_metadata", generate_vbe_metadata}};

int shoal_operation_named(const char *name, size_t length) {
    for (int i = 0; i < LENGTH(operations); i++)
        if (strlen(operations[i].name) == length && memcmp(operations[i].name, name, length) == 0) return i;
    return -1;
}

shoal_status run_call(shoal_context *context, const shoal_call *call) {
    if (call->operation < 0 || call->operation >= LENGTH(operations))
        return fail(SHOAL_INVALID_ARGUMENT, "the call names no operation of Shoal");
    return operations[call->operation].run(context, call);
}
