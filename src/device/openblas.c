#include "device/openblas.h"

#include <pthread.h>

int OPENBLAS(openblas_get_num_threads)(void);
void OPENBLAS(openblas_set_num_threads)(int threads);

/* OpenBLAS keeps work buffers for a fixed number of callers. Common builds have 64, of up to 128 MiB. */
enum { MOST_CALLERS = 64, BUFFER_BYTES = 129 << 20 };

/* Its thread count is one setting for the process: the first call in saves it and the last
   out restores it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int calls, saved_threads;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

__attribute__((constructor)) static void keep_lock_whole_in_forks(void) {
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

shoal_status run_with_openblas(const shoal_context *context, cpu_work work) {
    work.most_threads = MOST_CALLERS;
    work.unchecked_bytes = (size_t)threads_for(context, &work) * BUFFER_BYTES;
    take_lock();
    if (calls++ == 0) {
        saved_threads = OPENBLAS(openblas_get_num_threads)();
        OPENBLAS(openblas_set_num_threads)(1);
    }
    drop_lock();
    const shoal_status status = run_on_cpu(context, &work);
    take_lock();
    if (--calls == 0) OPENBLAS(openblas_set_num_threads)(saved_threads);
    drop_lock();
    return status;
}
