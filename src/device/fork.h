#pragma once
#include <stdbool.h>

/* Whether this process was forked after the library was loaded, and so lacks its parent's threads. */
bool is_forked_child(void);
