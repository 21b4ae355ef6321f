/* The linker's --wrap sends the library's own allocations here. */
#include "emulator/faults.h"

#include <errno.h>
#include <stddef.h>

_Atomic int emulated_fault_in, emulated_fault_period, emulated_allocations, emulated_modules;

bool is_faulty_now(void) {
    if (emulated_fault_in <= 0) return false;
    if (--emulated_fault_in > 0) return false;
    emulated_fault_in = emulated_fault_period;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_malloc(size_t bytes), *__real_calloc(size_t count, size_t bytes),
    *__real_aligned_alloc(size_t alignment, size_t bytes);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);

void *__wrap_malloc(size_t bytes) { return is_faulty_now() ? nullptr : __real_malloc(bytes); }
void *__wrap_calloc(size_t count, size_t bytes) {
    return is_faulty_now() ? nullptr : __real_calloc(count, bytes);
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
    return is_faulty_now() ? nullptr : __real_aligned_alloc(alignment, bytes);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes) {
    return is_faulty_now() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier) */
