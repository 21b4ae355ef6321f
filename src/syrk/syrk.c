#include "core/error.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

shoal_status shoal_syrk(shoal_context *context, shoal_triangle triangle, shoal_transpose op,
                        shoal_complex alpha, shoal_complex beta, shoal_array a, shoal_array c,
                        shoal_array result) {
    return fail(SHOAL_UNAVAILABLE, "syrk: not built");
}

shoal_status shoal_herk(shoal_context *context, shoal_triangle triangle, shoal_transpose op, double alpha,
                        double beta, shoal_array a, shoal_array c, shoal_array result) {
    return fail(SHOAL_UNAVAILABLE, "herk: not built");
}
