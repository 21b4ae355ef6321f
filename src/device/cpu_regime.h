/* Runs a factorisation's CPU kernel, given its CPU_BUILDS and the elements of its scratch. */
#pragma once
#include "core/array.h"
#include "device/openblas.h"

INLINE cpu_work in_groups_of(int grain, cpu_work work, shoal_type type, cpu_kernel *const *builds,
                             i64 elements) {
    work.kernel = builds[cpu_build(type)];
    work.grain = grain;
    work.scratch_bytes = elements * grain * type_size(type);
    return work;
}

/* Each element of scratch has a matrix's in every lane. */
INLINE shoal_status run_in_lanes(const shoal_context *context, cpu_work work, shoal_type type,
                                 cpu_kernel *const *builds, i64 elements) {
    work = in_groups_of(cpu_lanes(type), work, type, builds, elements);
    return run_on_cpu(context, &work);
}

INLINE shoal_status run_in_lapack(const shoal_context *context, cpu_work work, shoal_type type,
                                  cpu_kernel *const *builds, i64 elements) {
    return run_with_openblas(context, in_groups_of(1, work, type, builds, elements));
}
