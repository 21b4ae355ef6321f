/* What both VBE operations ask of their arguments. */
#pragma once
#include "core/arguments.h"

shoal_status check_unbatched(const char *name, const shoal_array *array, argument_rank rank);

/* Kernels number the entries of a features × (ranks + 1) table with an int. */
shoal_status check_table_size(i64 features, i64 ranks);

/* bind_arguments, for arrays with no batch dimensions. */
shoal_status bind_unbatched(const shoal_context *context, const argument *arguments, int count);
