/* The grid of threads that makes and applies a matrix's reflectors. */
#pragma once
#include "device/gpu.h"
#include "kernel/grid.h"

typedef struct {
    grid shape;
    int threads; /* 0 if registers cannot hold the matrix */
    int resident_blocks;
} team_plan;

/* A thread holds its share of the matrix, and of `vectors` more columns. An element has `words` words. */
team_plan plan_reflecting_team(const gpu_device *gpu, int words, int rows, int columns, int vectors);
team_plan team_with(const gpu_device *gpu, grid shape, int words, int rows, int columns, int vectors);
