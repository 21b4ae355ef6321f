/* The shape of the kernels that stream reflectors, which the host sizes launches by. */
#pragma once

/* A block has a thread for each pair of a panel's reflectors, and works on CHUNK columns at a time. */
enum { PANEL = 16, PANEL_THREADS = PANEL * PANEL, CHUNK = 64, STRIP_COLUMN_BYTES = 2048 };

/* A bound, which the kernels check against their structure. */
#define REFLECTING_BYTES(element_bytes)                                                                      \
    (STRIP_COLUMN_BYTES * (PANEL + 2) + PANEL * (PANEL + CHUNK + 1) * (element_bytes) + 256)
