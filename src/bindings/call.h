/* A call of any operation as data, for the bindings in this project. It is no part of the public interface.
 */
#pragma once
#include "shoal.h"

enum { MOST_OPTIONS = 4, MOST_ARRAYS = 8 };

/* The arguments are in the order of shoal.h: options, inputs, then outputs. Arrays that are not used are 0.
 */
typedef struct {
    int operation;
    shoal_complex option[MOST_OPTIONS]; /* the widest kind, which holds the others exactly */
    shoal_array array[MOST_ARRAYS];
} shoal_call;

shoal_status run_call(shoal_context *context, const shoal_call *call);

#pragma GCC visibility push(default)

/* The number of the function whose name, after "shoal_", is these `length` characters, or -1. */
int shoal_operation_named(const char *name, size_t length);

/* Runs a call on other memory: an address follows for each array that has a type. */
shoal_status shoal_call_at(shoal_context *context, const shoal_call *call, ...);

/* The scratch that a call would take from a GPU context's allocator. In place of addresses, its arrays have
 * small numbers from 1, which are equal for those that share memory. The call is checked, but nothing is
 * compiled or run. */
shoal_status shoal_call_scratch(const shoal_context *context, const shoal_call *call, size_t *bytes);

#pragma GCC visibility pop
