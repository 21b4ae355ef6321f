/* Each back end's way to run a checked job. */
#pragma once
#include "shoal.h"
#include "vbe/map.h"
#include "vbe/offsets.h"

shoal_status run_map_on_cpu(const shoal_context *context, const map_job *job);
shoal_status run_map_on_gpu(const shoal_context *context, map_job *job);
shoal_status run_offsets_on_cpu(const shoal_context *context, offsets_job job);
shoal_status run_offsets_on_gpu(const shoal_context *context, offsets_job job);
