/* Writing and passing on errors. */
#pragma once
#include <harmonium/error.h>

#define HM_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Stores the status and the message. Control characters become '?', so users' text cannot break the line. */
HM_PRINTF(3) void hm_error_set(hm_error *error, hm_status status, const char *format, ...);

/* Puts "CONTEXT: " before the message. */
HM_PRINTF(2) void hm_error_prefix(hm_error *error, const char *format, ...);

/* Sets the error and has the value `status`. A macro, so that static analysis sees that value. */
#define hm_fail(error, status, ...) (hm_error_set(error, status, __VA_ARGS__), status)

/* Returns early on failure. For functions that own nothing outside an arena, and leave no other rank waiting. */
#define HM_TRY(call)                                                                                                   \
    do {                                                                                                               \
        const hm_status tried = (call);                                                                                \
        if (tried != HM_OK) return tried;                                                                              \
    } while (0)
