/* The one place where an operation's arrays are checked, for every back end. */
#pragma once
#include "core/array.h"
#include "kernel/operand.h"

typedef enum { INPUT, OUTPUT, OPTIONAL_OUTPUT } argument_role;
typedef enum { SCALARS, VECTORS, MATRICES } argument_rank;

/* An array, what it has to be, and where a kernel's view of it goes. A vector is one column. */
typedef struct {
    const char *name;
    const shoal_array *array;
    argument_role role;
    argument_rank rank;
    shoal_type type;
    i64 rows, columns;
    operand *bound;
    const shoal_array *may_be; /* the input that this output can replace in place */
} argument;

/* Checks the arguments, broadcasts their batch dimensions and merges those that lie end to end. */
shoal_status bind_arguments(const shoal_context *context, const argument *arguments, int count,
                            batch_shape *batch);

/* Those of its checks that concern one argument alone. The context has been checked. */
shoal_status check_argument(const shoal_context *context, const argument *a);

/* Checks what other arguments are measured against: a floating type, and sides that an int32 can index. */
shoal_status check_floating_matrices(const char *name, const shoal_array *array);
shoal_status check_side(const char *name, i64 side);
shoal_status check_square(const char *name, const shoal_array *array);

shoal_status check_choice(const char *name, int value, int last);
