#include "bindings/call.h"

#include <stdarg.h>

#include "core/error.h"
#include "device/context.h"

shoal_status shoal_call_at(shoal_context *context, const shoal_call *call, ...) {
    shoal_call placed = *call;
    va_list addresses;
    va_start(addresses, call);
    for (int i = 0; i < MOST_ARRAYS; i++)
        if (placed.array[i].type) placed.array[i].data = va_arg(addresses, void *);
    va_end(addresses);
    return run_call(context, &placed);
}

shoal_status shoal_call_scratch(const shoal_context *context, const shoal_call *call, size_t *bytes) {
    *bytes = 0;
    TRY(check_context(context));
    if (!context->gpu) return SHOAL_OK;
    shoal_context measuring = *context;
    measuring.measured = bytes;
    shoal_call placed = *call;
    for (shoal_array *array = placed.array; array < placed.array + MOST_ARRAYS; array++)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): far apart, and never read */
        array->data = (void *)((uintptr_t)array->data << 56);
    return run_call(&measuring, &placed);
}
