/* The GPU kernels that an SVD job may take, each with its constants. */
#pragma once
#include "device/launch.h"
#include "svd/plan.h"

/* A kernel, and how many matrices a block of it takes. */
typedef struct {
    kernel_spec spec;
    int teams;
} stage;

stage lane_stage(shoal_type type, const svd_job *job, svd_plan plan);
stage compressing_stage(const gpu_device *gpu, shoal_type type, const svd_job *job, team_plan team);
stage reducing_stage(const gpu_device *gpu, shoal_type type, const svd_job *job, reducing_plan plan,
                     bool triangle);
stage side_stage(const gpu_device *gpu, shoal_type type, const svd_job *job, int side, team_plan team);
stage padding_stage(shoal_type type, const svd_job *job);
stage solving_stage(const gpu_device *gpu, shoal_type type, const svd_job *job, bool spread);
stage rescaling_stage(shoal_type type, const svd_job *job);
