/* The CPU's kernel, and the moves between an operand's elements and a tile of them. */
#pragma once
#include "device/cpu.h"
#include "random/job.h"

cpu_kernel CPU_BUILDS(random_tiles);

enum { TILE = 512 };

/* Elements first to first + count - 1, each of `bytes` bytes. `values` has integers of `value_bytes`. */
void gather_elements(const batch_shape *batch, const operand *from, int bytes, i64 first, int count, u64 *to);
void scatter_elements(const batch_shape *batch, const operand *to, int bytes, i64 first, int count,
                      const void *values, int value_bytes);
