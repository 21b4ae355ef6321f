/* Threads, barriers, shuffles and shared memory on a GPU. Kernels get THREADS, WARP and BATCH_DIMS from the
   launcher, and name their function with ENTRY. */
#pragma once
#include "kernel/base.h"

#ifdef __CUDACC__
#define ENTRY(function, job_type)                                                                            \
    extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)                                   \
        kernel(const __grid_constant__ job_type job, i64 first_block) {                                      \
        function(&job, first_block + blockIdx.x);                                                            \
    }

/* A barrier that whole warps may reach at different places in the code. */
INLINE void barrier_from_anywhere(void) { asm volatile("barrier.sync 0;" ::: "memory"); }

/* All of a warp shuffles together. `lane` counts within each run of `width` lanes, a power of two. */
INLINE int shuffle_word(int word, int lane, int width) { return __shfl_sync(~0U, word, lane, width); }
INLINE int butterfly_word(int word, int distance) { return __shfl_xor_sync(~0U, word, distance); }
INLINE bool any_in_warp(bool value) { return __any_sync(~0U, value); }

/* What a warp's lanes have written to shared memory, they may then all read. */
INLINE void warp_barrier(void) { __syncwarp(); }
#elif defined(__HIP__)
/* RESIDENT_BLOCKS comes from NVIDIA's register counts, so the compiler is left to choose. */
#define ENTRY(function, job_type)                                                                            \
    extern "C" __global__ void __launch_bounds__(THREADS) kernel(const job_type job, i64 first_block) {      \
        function(&job, first_block + blockIdx.x);                                                            \
    }

/* AMD's barrier counts the wavefronts that arrive, wherever they are. */
INLINE void barrier_from_anywhere(void) { __syncthreads(); }

INLINE int shuffle_word(int word, int lane, int width) { return __shfl(word, lane & (width - 1), width); }
INLINE int butterfly_word(int word, int distance) { return __shfl_xor(word, distance, WARP); }
INLINE bool any_in_warp(bool value) { return __any(value); }

INLINE void warp_barrier(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
#endif

#ifdef ON_GPU
INLINE char *shared_memory(void) {
    extern __shared__ __align__(16) char memory[];
    return memory;
}

INLINE int thread_index(void) {
    __builtin_assume(threadIdx.x < THREADS);
    return threadIdx.x;
}

INLINE void barrier(void) { __syncthreads(); }

/* A barrier that also tells whether any thread of the block passed true. */
INLINE bool barrier_any(bool value) { return __syncthreads_or(value); }

/* Copies of 4, 8 or 16 aligned bytes. */
INLINE void copy_unit(char *to, const char *from, int bytes) {
    if (bytes == 16) *(int4 *)to = *(const int4 *)from;
    if (bytes == 8) *(int2 *)to = *(const int2 *)from;
    if (bytes == 4) *(int *)to = *(const int *)from;
}
#else
#include "emulator/simt.h"
#endif

/* From global to shared memory. The data may be read after await_fetches. */
INLINE void fetch_unit(char *to, const char *from, int bytes) {
#if __CUDA_ARCH__ >= 800
    const unsigned address = __cvta_generic_to_shared(to);
    if (bytes == 16) asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from));
    if (bytes == 8) asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(address), "l"(from));
    if (bytes == 4) asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address), "l"(from));
#else
    copy_unit(to, from, bytes);
#endif
}

/* The same if `wanted`, and otherwise zeros, with nothing read. */
INLINE void fetch_or_clear(char *to, const char *from, int bytes, bool wanted) {
#if __CUDA_ARCH__ >= 800
#define FETCH_UNLESS(size)                                                                                   \
    "{ .reg .pred p; setp.eq.s32 p, %2, 0; cp.async." size ", p; }" ::"r"(address), "l"(from),               \
        "r"((int)wanted)
    const unsigned address = __cvta_generic_to_shared(to);
    if (bytes == 16) asm volatile(FETCH_UNLESS("cg.shared.global [%0], [%1], 16"));
    if (bytes == 8) asm volatile(FETCH_UNLESS("ca.shared.global [%0], [%1], 8"));
    if (bytes == 4) asm volatile(FETCH_UNLESS("ca.shared.global [%0], [%1], 4"));
#else
    if (wanted)
        copy_unit(to, from, bytes);
    else
        UNROLLED_FOR (int i = 0; i < bytes / 4; i++) ((int *)to)[i] = 0;
#endif
}

/* Ends a group of fetches, which may be empty. */
INLINE void close_fetches(void) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/* Waits for all groups but the latest 0, 1 or 2. */
INLINE void await_groups(int left) {
#if __CUDA_ARCH__ >= 800
    if (left == 0) asm volatile("cp.async.wait_group 0;" ::: "memory");
    if (left == 1) asm volatile("cp.async.wait_group 1;" ::: "memory");
    if (left == 2) asm volatile("cp.async.wait_group 2;" ::: "memory");
#else
    (void)left;
#endif
    barrier();
}

INLINE void await_fetches(void) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    barrier();
}

/* Whether largest_word takes one instruction. */
INLINE bool reduces_at_once(int width) {
#if __CUDA_ARCH__ >= 800
    return width == WARP;
#else
    return width == WARP && WARP == 32; /* so that the emulator follows both ways */
#endif
}

/* The maximum over each run of `width` lanes, given to all of them. */
INLINE int largest_word(int word, int width) {
#if __CUDA_ARCH__ >= 800
    if (reduces_at_once(width)) return __reduce_max_sync(~0U, word);
#endif
    UNROLLED_FOR (int distance = width / 2; distance > 0; distance /= 2) {
        const int other = butterfly_word(word, distance);
        word = MAX(word, other);
    }
    return word;
}

/* Tells the compiler that a warp's lanes agree on a word, so that branching on it does not part them. */
INLINE int same_in_warp(int word) {
#ifdef __HIP__
    return __builtin_amdgcn_readfirstlane(word);
#else
    return shuffle_word(word, 0, WARP);
#endif
}
