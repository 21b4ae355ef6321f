/* Counted checks of calls, and arrays with one thing changed. */
#pragma once
#include <stdio.h>
#include <string.h>

#include "shoal.h"

static int checks, failures;

static void check(bool holds, const char *claim, int line) {
    checks++;
    if (holds) return;
    failures++;
    printf("line %d: %s\n    last error: %s\n", line, claim, shoal_last_error());
}

#define CHECK(claim) check(claim, #claim, __LINE__)
#define SUCCEEDS(call) CHECK((call) == SHOAL_OK)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(shoal_last_error(), words))
#define REFUSES(call, words) FAILS(call, SHOAL_INVALID_ARGUMENT, words)

static shoal_array with_data(shoal_array array, void *data) {
    array.data = data;
    return array;
}

static shoal_array with_extent(shoal_array array, int d, int64_t extent) {
    array.shape[d] = extent;
    return array;
}

static shoal_array with_stride(shoal_array array, int d, int64_t stride) {
    array.strides[d] = stride;
    return array;
}
