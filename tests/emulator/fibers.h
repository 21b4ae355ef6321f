/* Runs a GPU block's threads in turn on one CPU thread. */
#pragma once
#include "kernel/base.h"

typedef struct {
    const void *job;
    i64 index;
    char *shared;
    int thread; /* the one that is running */
    bool (*barrier)(bool value);
    int (*shuffle)(int word, int source_thread);
} emulated_block;

typedef void emulated_kernel(const emulated_block *block);

typedef struct {
    emulated_kernel *kernel;
    int threads, warp;
    bool reversed;
} block_shape;

/* Each warp runs as far as it can before the next starts, so a missing barrier shows in one order or the
   other. False if threads wait for ever, or meet at different barriers or shuffles. One call at a time. */
bool run_block(block_shape shape, const void *job, i64 index, char *shared);
