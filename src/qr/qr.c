#include "core/error.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

shoal_status shoal_geqrf(shoal_context *context, shoal_array a, shoal_array h, shoal_array tau,
                         shoal_array info) {
    return fail(SHOAL_UNAVAILABLE, "geqrf: not built");
}

shoal_status shoal_orgqr(shoal_context *context, shoal_array h, shoal_array tau, shoal_array q,
                         shoal_array info) {
    return fail(SHOAL_UNAVAILABLE, "orgqr: not built");
}

shoal_status shoal_qr(shoal_context *context, shoal_array a, shoal_array q, shoal_array r, shoal_array info) {
    return fail(SHOAL_UNAVAILABLE, "qr: not built");
}

shoal_status shoal_qr_r(shoal_context *context, shoal_array a, shoal_array r, shoal_array info) {
    return fail(SHOAL_UNAVAILABLE, "qr_r: not built");
}
