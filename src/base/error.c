#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void hm_error_set(hm_error *error, hm_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    for (char *c = error->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f') *c = '?';
}

void hm_error_prefix(hm_error *error, const char *format, ...) {
    const hm_error cause = *error;
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    hm_error_set(error, cause.status, "%s: %s", context, cause.message);
}
