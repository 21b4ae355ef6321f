/* libFuzzer's target: any operation, with any options and arrays. Small arrays inside the arena go to the
   CPU. The rest go to a GPU that runs nothing, so that sizes of any magnitude reach the plans. */
#include <stdio.h>
#include <stdlib.h>

#include "bindings/call.h"
#include "core/array.h"
#include "emulator/faults.h"

enum { ARENA_BYTES = 1 << 15, SIZES = 4, MOST_ELEMENTS = 512 };

static alignas(64) char arena[ARENA_BYTES], before[ARENA_BYTES];

typedef struct {
    const uint8_t *next, *end;
} input;

static int byte_of(input *in) { return in->next < in->end ? *in->next++ : 0; }

/* Small, or near a power of two. */
static i64 number_of(input *in) {
    const int kind = byte_of(in);
    if (kind < 192) return kind % 12;
    const uint64_t near = (UINT64_C(1) << (kind - 192)) + (uint64_t)(int8_t)byte_of(in);
    return (i64)near;
}

/* A call that is right, for the input to spoil. An array is a letter for its type, and one for each extent:
   b, m, n and r are drawn, k is the lesser of m and n, M and N are one more, and p is m n + 1. */
static const char *const forms[][2] = {{"lu_factor", "Tbmn Tbmn Ibk Ib"},
                                       {"pivots_to_permutation", "Ibk Ibm"},
                                       {"lu_solve", "Tbnn Ibn Tbnr Tbnr Ib"},
                                       {"solve_triangular", "Tbnn Tbnr Tbnr Ib"},
                                       {"trsm", "Tbnn Tbnr Tbnr Ib"},
                                       {"solve", "Tnn Tbnr Tbnr Ib"},
                                       {"inv", "Tbnn Tbnn Ib"},
                                       {"det", "Tbrnn Tbr Ibr"},
                                       {"slogdet", "Tbnn Tb Rb Ib"},
                                       {"cholesky", "Tbnn Tbnn Ib"},
                                       {"cho_solve", "Tbnn Tbnr Tbnr Ib"},
                                       {"solve_positive", "Tbnn Tbnr Tbnr Ib"},
                                       {"geqrf", "Tbmn Tbmn Tbk Ib"},
                                       {"orgqr", "Tbmk Tbk Tbmk Ib"},
                                       {"qr", "Tbmn Tbmm Tbmn Ib"},
                                       {"qr_r", "Tbmn Tbkn Ib"},
                                       {"eigh", "Tbnn Rbn Tbnn Ib"},
                                       {"eigvalsh", "Tbnn Rbn Ib"},
                                       {"svd", "Tbmn Tbmk Rbk Tbkn Ib"},
                                       {"svdvals", "Tbmn Rbk Ib"},
                                       {"pinv", "Tbmn Tbnm Ib"},
                                       {"lstsq", "Tbmn Tbmr Tbnr Rbr Ib Rbk Ib"},
                                       {"syrk", "Tbmn Tbmm Tbmm"},
                                       {"herk", "Tbnn Tbnn Tbnn"},
                                       {"threefry2x32", "Ub Ub Umb Umb Umb Umb"},
                                       {"random_split", "U2 Ub2"},
                                       {"random_fold_in", "Ub2 Ub Ub2"},
                                       {"random_bits", "Ub2 Ubm"},
                                       {"random_uniform", "U2 Rbm"},
                                       {"random_uniform_each", "U2 Rm Rm Rbm"},
                                       {"random_normal", "U2 Tbm"},
                                       {"random_bernoulli", "U2 Bbm"},
                                       {"random_bernoulli_each", "U2 Rm Bbm"},
                                       {"random_randint", "U2 Ibm"},
                                       {"random_randint_each", "U2 Im Lm Ibm"},
                                       {"vbe_offsets", "Imn Im IM ImN Lp IM I"},
                                       {"generate_vbe_metadata", "IM ImN Lp IM Lnm Lb Ib I"}};

static i64 extent_of(char letter, const i64 *sizes) {
    const uint64_t m = sizes[1], n = sizes[2];
    const uint64_t extents[] = {sizes[0], m, n, sizes[3], MIN(m, n), m + 1, n + 1, m * n + 1, 2};
    const char *const letters = "bmnrkMNp2";
    return (i64)extents[strchr(letters, letter) - letters];
}

static shoal_type type_of(char letter, shoal_type type) {
    const shoal_type types[] = {type, real_type(type), SHOAL_I32, SHOAL_I64, SHOAL_U32, SHOAL_BOOL};
    const char *const letters = "TRILUB";
    return types[strchr(letters, letter) - letters];
}

/* Bytes below 128 spoil nothing. */
static int spoiler_of(input *in) { return MAX(byte_of(in) - 128, 0); }

static shoal_array array_of(input *in, const char *form, const i64 *sizes, shoal_type type, int place,
                            bool is_far) {
    const int odd = spoiler_of(in), turned = odd & 1, dims = (int)strcspn(form, " ") - 1;
    shoal_array a = {arena + place * (ARENA_BYTES / MOST_ARRAYS),
                     odd & 2 ? (shoal_type)(byte_of(in) % 18) : type_of(*form, type),
                     odd & 32 ? byte_of(in) % 11 - 1 : dims,
                     {0},
                     {0}};
    uint64_t packed = 1;
    for (int d = SHOAL_MAX_DIMS - 1; d >= 0; d--) {
        if (d >= a.ndim) continue;
        const int letter = dims - (a.ndim - 1 - d);
        const int change = spoiler_of(in);
        a.shape[d] = change & 1 || letter < 1 ? number_of(in) : extent_of(form[letter], sizes);
        a.strides[d] = (i64)((change & 2 ? (uint64_t)number_of(in) : packed) * (change & 4 ? UINT64_MAX : 1));
        packed *= (uint64_t)a.shape[d];
    }
    /* NOLINTBEGIN(performance-no-int-to-ptr): never read */
    if (odd & 4) a.data = (void *)((uintptr_t)a.data + (uint64_t)number_of(in));
    if (odd & 8) a.data = odd & 16 ? nullptr : arena;
    if (is_far && !(odd & 8)) a.data = (void *)((uintptr_t)a.data + ((uintptr_t)place << 60));
    /* NOLINTEND(performance-no-int-to-ptr) */
    return turned ? shoal_transposed(a) : a;
}

static bool suits_the_cpu(const shoal_array *a) {
    double low = (double)(uintptr_t)a->data - (double)(uintptr_t)arena, high = low, elements = 1;
    for (int d = 0; d < MIN(a->ndim, SHOAL_MAX_DIMS); d++) {
        const double reach = MAX((double)a->shape[d] - 1, 0) * (double)a->strides[d] * type_size(a->type);
        *(reach < 0 ? &low : &high) += reach;
        elements *= (double)MAX(a->shape[d], 1);
    }
    return elements <= MOST_ELEMENTS && (!a->data || (low >= 0 && high + 16 <= ARENA_BYTES));
}

/* As much as any GPU has. */
static void *lend(void *state, size_t bytes, void *stream) {
    (void)stream;
    if (bytes >> 40 || is_faulty_now()) return nullptr;
    emulated_allocations++;
    return state;
}

static void take_back(void *state, void *memory, size_t bytes, void *stream) {
    (void)state, (void)memory, (void)bytes, (void)stream;
    emulated_allocations--;
}

static void require(bool holds, const char *claim) {
    if (holds) return;
    fprintf(stderr, "%s (%s)\n", claim, shoal_last_error());
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    input in = {data, data + size};
    const char *const *row = forms[byte_of(&in) % LENGTH(forms)], *form = row[1];
    shoal_call call = {.operation = shoal_operation_named(row[0], strlen(row[0]))};
    const shoal_type type = SHOAL_F32 + byte_of(&in) % 4;
    const bool is_far = byte_of(&in) & 1;
    bool on_cpu = !is_far;
    const int fault_in = 256 - byte_of(&in);
    i64 sizes[SIZES];
    for (int i = 0; i < SIZES; i++) sizes[i] = number_of(&in);
    for (int i = 0; i < MOST_OPTIONS; i++) call.option[i].real = byte_of(&in) % 5;
    for (int i = 0; *form; i++, form += strcspn(form, " "), form += *form == ' ') {
        call.array[i] = array_of(&in, form, sizes, type, i, is_far);
        on_cpu &= suits_the_cpu(&call.array[i]);
    }
    for (int i = 0; on_cpu && i < ARENA_BYTES; i++)
        arena[i] = before[i] = (char)(i % 4 ? 0 : data[i / 4 % size] % 8);
    shoal_context *context = nullptr;
    require(shoal_open(on_cpu ? "cpu" : "idle", &context) == SHOAL_OK, "no device");
    shoal_set_allocator(context, (shoal_allocator){lend, take_back, arena});
    emulated_fault_period = 1;
    emulated_fault_in = fault_in; /* which also ends plans of millions of launches */
    const shoal_status status = run_call(context, &call);
    const bool was_cut_short = strstr(shoal_last_error(), "told to fail");
    emulated_fault_in = 0;
    shoal_close(context);
    require(status == SHOAL_OK || status == SHOAL_INVALID_ARGUMENT || status == SHOAL_OUT_OF_MEMORY ||
                was_cut_short,
            "a plan asked for what no GPU has");
    require(!on_cpu || status != SHOAL_INVALID_ARGUMENT || memcmp(arena, before, ARENA_BYTES) == 0,
            "a refused call wrote");
    require(emulated_allocations == 0, "scratch leaked");
    return 0;
}
