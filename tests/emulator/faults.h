/* Faults on demand, and counts of what is held. Tests read and set these. */
#pragma once

#pragma GCC visibility push(default)
/* If it is n > 0, the nth allocation, compilation, load or launch from now fails. It then starts again
   from the period. */
extern _Atomic int emulated_fault_in, emulated_fault_period;
extern _Atomic int emulated_allocations, emulated_modules;
#pragma GCC visibility pop

enum { CAPTURED_STREAM = 1 << 20 };

bool is_faulty_now(void);
