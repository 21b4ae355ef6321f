#include "core/error.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

shoal_status shoal_eigh(shoal_context *context, shoal_triangle triangle, shoal_eigh_method method,
                        double tolerance, int most_sweeps, shoal_array a, shoal_array values,
                        shoal_array vectors, shoal_array info) {
    return fail(SHOAL_UNAVAILABLE, "eigh: not built");
}

shoal_status shoal_eigvalsh(shoal_context *context, shoal_triangle triangle, shoal_eigh_method method,
                            double tolerance, int most_sweeps, shoal_array a, shoal_array values,
                            shoal_array info) {
    return fail(SHOAL_UNAVAILABLE, "eigvalsh: not built");
}
