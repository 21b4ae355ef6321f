#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 1024 };
static thread_local char message[MESSAGE_BYTES];

const char *shoal_last_error(void) { return message; }

shoal_status fail(shoal_status status, const char *format, ...) {
    char text[MESSAGE_BYTES]; /* the arguments may point into `message` */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
    return status;
}

shoal_status reported_by(const char *function, shoal_status status) {
    return status == SHOAL_OK ? status : fail(status, "%s: %s", function, message);
}
