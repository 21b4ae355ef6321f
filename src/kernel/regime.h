/* Who holds a matrix: one GPU thread or SIMD lane, a team of threads on chip, or a block or core that streams
   it. */
#pragma once

typedef enum { LANE, TEAM, BLOCKED } regime;

enum { WARP_ROOM_BYTES = 256 }; /* at the start of a block's shared memory, for block_reduce.h */
