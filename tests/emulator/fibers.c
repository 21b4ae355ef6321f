/* Built without sanitizers, which cannot follow its jumps between stacks. The kernels have them. */
#include "emulator/fibers.h"

#include <ucontext.h>

/* Stacks a power of two apart would share a few sets of the cache. */
enum { MOST_THREADS = 1024, STACK_BYTES = (256 << 10) + 17 * 64 };
typedef enum { READY, AT_SHUFFLE, AT_BARRIER, FINISHED } fiber_state;

typedef struct {
    void *resume[5]; /* for __builtin_longjmp, which unlike swapcontext makes no system call */
    bool created;
    fiber_state state;
    int word, source, received;
} fiber;

static alignas(64) char stacks[MOST_THREADS][STACK_BYTES];
static fiber fibers[MOST_THREADS];
static void *scheduler[5];
static emulated_block block;
static emulated_kernel *kernel;

static __attribute__((noinline)) void jump(void **to) { __builtin_longjmp(to, 1); }

static __attribute__((noinline)) int wait_at(fiber_state state, int word) {
    fibers[block.thread].state = state;
    fibers[block.thread].word = word;
    if (!__builtin_setjmp(fibers[block.thread].resume)) jump(scheduler);
    return fibers[block.thread].received;
}

static bool barrier(bool value) { return wait_at(AT_BARRIER, value); }

static int shuffle(int word, int source_thread) {
    fibers[block.thread].source = source_thread;
    return wait_at(AT_SHUFFLE, word);
}

static void serve_blocks(void) {
    for (;;) {
        kernel(&block);
        wait_at(FINISHED, 0);
    }
}

static __attribute__((noinline)) void create(int thread) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stacks[thread], .ss_size = STACK_BYTES};
    context.uc_link = nullptr;
    makecontext(&context, serve_blocks, 0);
    fibers[thread].created = true;
    setcontext(&context);
}

static __attribute__((noinline)) void resume(int thread) {
    block.thread = thread;
    if (__builtin_setjmp(scheduler)) return;
    if (fibers[block.thread].created) jump(fibers[block.thread].resume);
    create(block.thread);
}

/* The state that `count` threads share, or READY if they differ. */
static fiber_state common_state(const fiber *first, int count) {
    for (int t = 1; t < count; t++)
        if (first[t].state != first->state) return READY;
    return first->state;
}

static void run_warp(block_shape shape, int first) {
    for (;;) {
        for (int lane = 0; lane < shape.warp; lane++)
            resume(first + (shape.reversed ? shape.warp - 1 - lane : lane));
        if (common_state(fibers + first, shape.warp) != AT_SHUFFLE) return;
        for (int t = first; t < first + shape.warp; t++) fibers[t].received = fibers[fibers[t].source].word;
    }
}

bool run_block(block_shape shape, const void *job, i64 index, char *shared) {
    block = (emulated_block){job, index, shared, 0, barrier, shuffle};
    kernel = shape.kernel;
    for (;;) {
        for (int first = 0; first < shape.threads; first += shape.warp)
            run_warp(shape, shape.reversed ? shape.threads - shape.warp - first : first);
        const fiber_state state = common_state(fibers, shape.threads);
        if (state == FINISHED) return true;
        if (state != AT_BARRIER) break;
        int any = 0;
        for (int t = 0; t < shape.threads; t++) any |= fibers[t].word;
        for (int t = 0; t < shape.threads; t++) fibers[t].received = any;
    }
    for (int t = 0; t < shape.threads; t++) fibers[t].created = false;
    return false;
}
