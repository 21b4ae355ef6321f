/* The GPU kernels' text, which cmake/embed.cmake puts in the library. Names are relative to src/. */
#pragma once

extern const int source_count;
extern const char *const source_names[], *const source_texts[];
extern const char source_digest[];
