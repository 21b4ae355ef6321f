/* cuSOLVER's handles, which are slow to make and serve one thread at a time. */
#pragma once
#include "device/context.h"
#include "device/cusolver_api.h"

/* Gives cuSOLVER's status. */
typedef int cusolver_work(const cusolver_api *api, void *handle, void *state);

/* Does `work` with a handle on the context's stream. SHOAL_UNAVAILABLE means that there is no cuSOLVER. */
shoal_status with_cusolver(const shoal_context *context, cusolver_work *work, void *state);
