/* What the emulator has in place of cuSOLVER. */
#pragma once
#include "device/cusolver_api.h"

const cusolver_api *open_mock_cusolver(void);
