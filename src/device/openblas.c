#include "device/openblas.h"

#include <pthread.h>

int OPENBLAS(openblas_get_num_threads)(void);
void OPENBLAS(openblas_set_num_threads)(int threads);
void OPENBLAS(sgetrf_)(const int *m, const int *n, float *a, const int *lda, int *pivots, int *info);

/* OpenBLAS keeps work buffers for a fixed number of callers. Common builds have 64, of up to 128 MiB. */
enum { MOST_CALLERS = 64, BUFFER_BYTES = 129 << 20 };

/* Its thread count is one setting for the process, and decides the bits. So calls that want another wait
   their turn, behind a turnstile that later calls cannot pass. The first call in saves the setting, and the
   last out restores it. */
static pthread_mutex_t turnstile = PTHREAD_MUTEX_INITIALIZER, lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t all_out = PTHREAD_COND_INITIALIZER;
static int calls, set_threads, saved_threads;

/* Returns with both locks, once no call is in with another count of threads. */
static void wait_for_turn(int threads) {
    pthread_mutex_lock(&turnstile);
    pthread_mutex_lock(&lock);
    while (calls > 0 && set_threads != threads) pthread_cond_wait(&all_out, &lock);
}

static void end_turn(void) {
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&turnstile);
}

/* OpenBLAS ends its threads before a fork, whatever they are doing. Its handler is older, and so runs later.
 */
static void await_threaded_calls(void) { wait_for_turn(1); }

static void forget_calls(void) {
    calls = 0;
    end_turn();
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(await_threaded_calls, end_turn, forget_calls);
}

/* Tells whether no other call is in. */
static bool enter(int threads) {
    wait_for_turn(threads);
    const bool is_alone = calls++ == 0;
    if (is_alone) {
        saved_threads = OPENBLAS(openblas_get_num_threads)();
        OPENBLAS(openblas_set_num_threads)(set_threads = threads);
    }
    end_turn();
    return is_alone;
}

static void leave(void) {
    pthread_mutex_lock(&lock);
    if (--calls == 0) {
        OPENBLAS(openblas_set_num_threads)(saved_threads);
        pthread_cond_signal(&all_out);
    }
    pthread_mutex_unlock(&lock);
}

bool is_openblas_threaded(void) { return set_threads > 1; } /* which stays as it is while a call is in */

/* A factorisation gains less than it is given threads, and can use more as its sides grow. */
static int inner_threads(const shoal_context *context, const cpu_work *work) {
    enum { SIDE_FOR_A_THREAD = 256 };
    const int threads =
        MIN(MIN(allowed_threads(context), MOST_CALLERS), work->shortest_side / SIDE_FOR_A_THREAD);
    return threads >= 3 * work->count - 1 ? threads : 1;
}

/* OpenBLAS keeps the buffer that this maps. */
static void map_a_buffer(void) {
    int one = 1, pivot = 0, info = 0;
    OPENBLAS(sgetrf_)(&one, &one, &(float){1}, &one, &pivot, &info);
}

shoal_status run_with_openblas(const shoal_context *context, cpu_work work) {
    static thread_local bool has_buffer; /* looking for room takes longer than a small matrix does */
    const int inner = inner_threads(context, &work);
    work.most_threads = inner > 1 ? 1 : MOST_CALLERS;
    const int buffers = MAX(threads_for(context, &work), inner);
    const bool is_alone = enter(inner);
    work.unchecked_bytes = is_alone && has_buffer && buffers == 1 ? 0 : (size_t)buffers * BUFFER_BYTES;
    const shoal_status status = run_on_cpu(context, &work);
    if (status == SHOAL_OK && !has_buffer) {
        map_a_buffer();
        has_buffer = true;
    }
    leave();
    return status;
}
