/* Who holds a matrix: one GPU thread or SIMD lane, a team of threads on chip, or a block or core that streams
   it. */
#pragma once

typedef enum { LANE, TEAM, BLOCKED } regime;
