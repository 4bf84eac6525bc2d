#include "run/context.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/kernel.h"
#include "run/deadline.h"

/* Both belong to the process. */
static atomic_bool stop_requested;
static hm_deadline deadline;

const char *hm_version(void) { return HM_VERSION; }

void hm_request_stop(void) { stop_requested = true; }

void hm_watch_deadline(const hm_context *context) {
    if (hm_is_root(context)) hm_deadline_watch(&deadline);
}

bool hm_wants_to_stop(const hm_context *context) {
    return stop_requested || (hm_is_root(context) && hm_deadline_is_near(&deadline));
}

hm_context hm_context_for_rehearsal(const hm_listener *listener) {
    return (hm_context){hm_cluster_alone(), listener ? *listener : (hm_listener){0}, .rehearses = true};
}

hm_status hm_context_open(const hm_listener *listener, hm_context **context, hm_error *error) {
    hm_context *made = *context = calloc(1, sizeof *made);
    if (!made) return hm_out_of_memory(error);
    HM_TRY(hm_cluster_open(&made->cluster, error));
    if (listener && hm_is_root(made)) made->listener = *listener;
    const char *forced = getenv("HARMONIUM_ISA");
    const hm_status status = hm_kernel_select(forced && *forced ? forced : NULL, made->cluster.threads, error);
    if (status != HM_OK) hm_error_prefix(error, "HARMONIUM_ISA");
    return hm_agree(made, status, error);
}

void hm_context_close(hm_context *context) {
    if (context) hm_cluster_close(&context->cluster);
    stop_requested = false;
    free(context);
}

int hm_context_rank(const hm_context *context) { return context ? context->cluster.rank : 0; }

void hm_note(const hm_context *context, const char *format, ...) {
    if (!context->listener.note) return;
    char line[sizeof((hm_error){0}.message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    context->listener.note(context->listener.user, line);
}

void hm_show_progress(const hm_context *context, const hm_progress *progress) {
    if (context->listener.progress) context->listener.progress(context->listener.user, progress);
}

hm_status hm_deliver(const hm_context *context, json_t *result, hm_describer *describe, hm_error *error) {
    char *json = json_dumps(result, JSON_REAL_PRECISION(12)), *text = NULL;
    size_t size = 0;
    FILE *stream = json ? open_memstream(&text, &size) : NULL;
    if (stream) describe(stream, result);
    const bool made = stream && fclose(stream) == 0;
    if (made && context->listener.result) context->listener.result(context->listener.user, json, text);
    free(json);
    free(text);
    json_decref(result);
    return made ? HM_OK : hm_out_of_memory(error);
}

hm_status hm_share_text(const hm_context *context, hm_arena *arena, const char **text, hm_error *error) {
    size_t size = hm_is_root(context) && *text ? strlen(*text) + 1 : 0;
    hm_cluster_broadcast(&context->cluster, &size, sizeof size);
    char *copy = size ? hm_alloc(arena, size, 1) : NULL;
    HM_TRY(hm_agree(context, size && !copy ? hm_out_of_memory(error) : HM_OK, error));
    if (copy && *text && hm_is_root(context)) memcpy(copy, *text, size);
    hm_cluster_broadcast(&context->cluster, copy, size);
    *text = copy;
    return HM_OK;
}

hm_status hm_check_same_everywhere(const hm_context *context, uint64_t fingerprint, const char *what, hm_error *error) {
    uint64_t roots = fingerprint;
    hm_cluster_broadcast(&context->cluster, &roots, sizeof roots);
    const hm_status status =
        roots == fingerprint ? HM_OK : hm_fail(error, HM_BAD_INPUT, "its copy of the %s differs from rank 0's", what);
    return hm_agree(context, status, error);
}
