/* The one way to run a CPU kernel. Each is built for every type and instruction set. */
#pragma once
#include "kernel/base.h"
#include "shoal.h"

/* Does matrices first to first + count - 1. */
typedef void cpu_kernel(const void *job, i64 first, i64 count, void *scratch);

/* Within a kernel's file: `name`, with the instruction set and type that it is being built for. */
#define CPU_KERNEL(name) JOIN(name, CPU_KERNEL_SUFFIX)
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

/* Every build of a kernel, by instruction set and then type. */
#define CPU_TYPES(name) name##_F32, name##_F64, name##_C64, name##_C128
#if defined(__x86_64__) && !defined(NATIVE_ONLY)
#define CPU_BUILDS(name) CPU_TYPES(name##_baseline), CPU_TYPES(name##_avx2), CPU_TYPES(name##_avx512)
enum { BUILT_SETS = 3 };
#else
#define CPU_BUILDS(name) CPU_TYPES(name##_baseline)
enum { BUILT_SETS = 1 };
#endif

/* Which of CPU_BUILDS suits this processor, and how many matrices its vectors hold. */
int cpu_build(shoal_type type);
int cpu_lanes(shoal_type type);
const char *cpu_instructions(void);

/* Eight lanes of n×n matrices take as long as `least` + n / `side_for_a_matrix` matrices do one at a time. */
typedef struct {
    double least;
    int side_for_a_matrix;
    int largest_side, largest_with_avx2; /* of a real square that gains from lanes */
} lane_cost;

/* LU and Cholesky, and solving for a few right-hand sides with their factors. */
constexpr lane_cost ELIMINATING = {0.8, 24, 192, 80};
constexpr lane_cost SUBSTITUTING = {2.7, 11, 192, 192};

/* Whether a batch is faster in lanes than a matrix at a time. Up to 8×8 it always counts as so, so that the
   batch cannot change a matrix's bits. */
bool suits_lanes(shoal_type type, i64 rows, i64 columns, i64 matrices, lane_cost cost);

/* Steps between the lines of a matrix in scratch, which a large power of two would crowd into a few sets of
   the cache: in vectors with a matrix in each lane, and in the elements of one matrix. */
INLINE i64 spread(i64 length, int parts) { return length * parts % 16 ? length : length + 1; }
INLINE i64 leading_dimension(i64 rows) {
    return rows < 16 ? rows : ROUND_UP(rows, 16) | (rows < 64 ? 0 : 16);
}

typedef struct {
    cpu_kernel *kernel;
    const void *job;
    i64 count;
    int grain;              /* the kernel's ranges start at multiples of this */
    double cost;            /* of one matrix, very roughly in nanoseconds */
    size_t scratch_bytes;   /* for each thread, aligned for any vector */
    int most_threads;       /* 0 for no limit but the context's */
    size_t unchecked_bytes; /* that OpenBLAS may map meanwhile */
    int shortest_side;      /* of a matrix, which says how many threads OpenBLAS could use */
} cpu_work;

/* How many threads the context allows, and how many of those the work is worth. */
int allowed_threads(const shoal_context *context);
int threads_for(const shoal_context *context, const cpu_work *work);

shoal_status run_on_cpu(const shoal_context *context, const cpu_work *work);
