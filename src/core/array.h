/* Facts about element types and array views. */
#pragma once
#include "kernel/base.h"
#include "shoal.h"

/* 0 for a value that is no type. */
int type_size(shoal_type type);
const char *type_name(shoal_type type);
shoal_type real_type(shoal_type type);
INLINE bool is_complex(shoal_type type) { return type != real_type(type); }
INLINE bool is_real_floating(shoal_type type) {
    return type == SHOAL_F16 || type == SHOAL_BF16 || type == SHOAL_F32 || type == SHOAL_F64;
}
INLINE bool is_signed_integer(shoal_type type) { return type >= SHOAL_I32 && type <= SHOAL_I16; }
INLINE bool is_unsigned_integer(shoal_type type) { return type >= SHOAL_U8 && type <= SHOAL_U64; }

/* The extent `back` places from the end, or 0 if there is none. Safe on an unchecked array. */
i64 trailing_extent(const shoal_array *array, int back);

bool is_empty(const shoal_array *array);
