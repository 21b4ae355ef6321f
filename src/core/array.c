#include "core/array.h"

static_assert((int)SHOAL_F32 == F32 && (int)SHOAL_F64 == F64 && (int)SHOAL_C64 == C64 &&
                  (int)SHOAL_C128 == C128,
              "kernels number the types as the interface does");

static const struct {
    const char *name;
    int size;
    shoal_type real;
} types[] = {
    [SHOAL_NO_TYPE] = {"no known type", 0, SHOAL_F32},
    [SHOAL_F32] = {"float32", 4, SHOAL_F32},
    [SHOAL_F64] = {"float64", 8, SHOAL_F64},
    [SHOAL_C64] = {"complex64", 8, SHOAL_F32},
    [SHOAL_C128] = {"complex128", 16, SHOAL_F64},
    [SHOAL_I32] = {"int32", 4, SHOAL_I32},
    [SHOAL_I64] = {"int64", 8, SHOAL_I64},
    [SHOAL_I8] = {"int8", 1, SHOAL_I8},
    [SHOAL_I16] = {"int16", 2, SHOAL_I16},
    [SHOAL_U8] = {"uint8", 1, SHOAL_U8},
    [SHOAL_U16] = {"uint16", 2, SHOAL_U16},
    [SHOAL_U32] = {"uint32", 4, SHOAL_U32},
    [SHOAL_U64] = {"uint64", 8, SHOAL_U64},
    [SHOAL_F16] = {"float16", 2, SHOAL_F16},
    [SHOAL_BF16] = {"bfloat16", 2, SHOAL_BF16},
    [SHOAL_BOOL] = {"bool", 1, SHOAL_BOOL},
};

static unsigned type_index(shoal_type type) { return (unsigned)type < LENGTH(types) ? (unsigned)type : 0; }
int type_size(shoal_type type) { return types[type_index(type)].size; }
const char *type_name(shoal_type type) { return types[type_index(type)].name; }
shoal_type real_type(shoal_type type) { return types[type_index(type)].real; }

i64 trailing_extent(const shoal_array *array, int back) {
    return array->ndim >= back && array->ndim <= SHOAL_MAX_DIMS ? array->shape[array->ndim - back] : 0;
}

bool is_empty(const shoal_array *array) {
    for (int d = 0; d < array->ndim; d++)
        if (array->shape[d] == 0) return true;
    return false;
}

shoal_array shoal_matrices(const void *data, shoal_type type, int64_t batch, int64_t rows, int64_t columns) {
    /* A product that wraps is refused, by its shape, in whichever operation gets the array. */
    const int64_t elements = (int64_t)((uint64_t)rows * (uint64_t)columns);
    return (shoal_array){(void *)data, type, 3, {batch, rows, columns}, {elements, columns, 1}};
}

shoal_array shoal_vectors(const void *data, shoal_type type, int64_t batch, int64_t length) {
    return (shoal_array){(void *)data, type, 2, {batch, length}, {length, 1}};
}

shoal_array shoal_scalars(const void *data, shoal_type type, int64_t batch) {
    return (shoal_array){(void *)data, type, 1, {batch}, {1}};
}

shoal_array shoal_transposed(shoal_array matrices) {
    if (matrices.ndim < 2 || matrices.ndim > SHOAL_MAX_DIMS) return matrices;
    shoal_array result = matrices;
    for (int back = 1; back <= 2; back++) {
        result.shape[matrices.ndim - back] = matrices.shape[matrices.ndim - 3 + back];
        result.strides[matrices.ndim - back] = matrices.strides[matrices.ndim - 3 + back];
    }
    return result;
}

shoal_array shoal_none(void) { return (shoal_array){0}; }
