/* libFuzzer's target: any operation, with any options and arrays. Small arrays inside the arena go to the
   CPU. The rest go to a GPU that runs nothing, so that sizes of any magnitude reach the plans. */
#include <stdio.h>
#include <stdlib.h>

#include "bindings/call.h"
#include "core/array.h"
#include "emulator/faults.h"

enum { ARENA_BYTES = 1 << 15, SIZES = 4, MOST_LAUNCHES = 100, MOST_ELEMENTS = 512 };

static _Alignas(64) char arena[ARENA_BYTES], before[ARENA_BYTES];

typedef struct {
    const uint8_t *next, *end;
} input;

static int byte_of(input *in) { return in->next < in->end ? *in->next++ : 0; }

/* Small, or near a power of two. */
static i64 number_of(input *in) {
    const int kind = byte_of(in);
    if (kind < 192) return kind % 12;
    return (i64)((UINT64_C(1) << (kind - 192)) + (uint64_t)(int8_t)byte_of(in));
}

/* Most extents are among a few `sizes`, and most strides are packed, or no two arrays would agree. */
static shoal_array array_of(input *in, const i64 *sizes, int type, int place) {
    const int odd = byte_of(in), turned = odd & 1;
    shoal_array a = {arena + place * (ARENA_BYTES / MOST_ARRAYS),
                     odd & 2 ? byte_of(in) % 18 : type,
                     byte_of(in) % 11 - 1,
                     {0},
                     {0}};
    uint64_t packed = 1;
    for (int d = MIN(a.ndim, SHOAL_MAX_DIMS) - 1; d >= 0; d--) {
        const int choice = byte_of(in);
        a.shape[d] = choice & 64 ? number_of(in) : sizes[choice % SIZES];
        a.strides[d] =
            (i64)((choice & 128 ? (uint64_t)number_of(in) : packed) * (choice & 32 ? UINT64_MAX : 1));
        packed *= (uint64_t)a.shape[d];
    }
    /* NOLINTBEGIN(performance-no-int-to-ptr): never read */
    if (odd & 4) a.data = (void *)((uintptr_t)a.data + (uint64_t)number_of(in));
    if (odd & 8) a.data = odd & 16 ? NULL : (void *)((uintptr_t)(place + 1) << 59);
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

static void require(bool holds, const char *claim) {
    if (holds) return;
    fprintf(stderr, "%s (%s)\n", claim, shoal_last_error());
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, data + size};
    shoal_call call = {.operation = byte_of(&in) % 40};
    const int type = 1 + byte_of(&in) % 15;
    bool on_cpu = byte_of(&in) & 1;
    i64 sizes[SIZES];
    for (int i = 0; i < SIZES; i++) sizes[i] = number_of(&in);
    for (int i = 0; i < MOST_OPTIONS; i++) call.option[i].real = (int8_t)byte_of(&in) % 5;
    for (int i = 0; i < MOST_ARRAYS; i++) {
        call.array[i] = array_of(&in, sizes, type, i);
        on_cpu &= suits_the_cpu(&call.array[i]);
    }
    for (int i = 0; on_cpu && i < ARENA_BYTES; i++)
        arena[i] = before[i] = (char)(i % 4 ? 0 : data[i / 4 % size]);
    shoal_context *context = NULL;
    require(shoal_open(on_cpu ? "cpu" : "idle", &context) == SHOAL_OK, "no device");
    if (!on_cpu) emulated_fault_in = MOST_LAUNCHES;
    const shoal_status status = run_call(context, &call);
    const bool was_cut_short = !on_cpu && emulated_fault_in == 0;
    emulated_fault_in = 0;
    shoal_close(context);
    require(status == SHOAL_OK || status == SHOAL_INVALID_ARGUMENT || status == SHOAL_OUT_OF_MEMORY ||
                was_cut_short,
            "a plan asked for what no GPU has");
    require(!on_cpu || status == SHOAL_OK || memcmp(arena, before, ARENA_BYTES) == 0, "a refused call wrote");
    require(emulated_allocations == 0, "scratch leaked");
    return 0;
}
