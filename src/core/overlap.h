/* Whether array views share memory. The arrays are non-empty and their spans do not overflow. */
#pragma once
#include "core/array.h"

bool same_elements(const shoal_array *a, const shoal_array *b);

/* These may say yes of a layout too tangled to decide quickly, but never say no wrongly. */
bool overlaps_itself(const shoal_array *array);
bool overlap(const shoal_array *a, const shoal_array *b);
