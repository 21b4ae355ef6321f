/* The calling thread's error message. */
#pragma once
#include "shoal.h"

/* Sets the message and returns `status`. */
shoal_status fail(shoal_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns `status`, and if it is a failure starts its message with the public function's name. */
shoal_status reported_by(const char *function, shoal_status status);

/* Leaves the enclosing function on failure. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const shoal_status tried = (call);                                                                   \
        if (tried != SHOAL_OK) return tried;                                                                 \
    } while (0)
