#include "report/folds.h"

#include <string.h>

#include "base/arena.h"
#include "base/numbers.h"

/* The run's name with * for its fold; NULL if the sweep did not name one. */
static const char *without_fold(hm_arena *arena, const char *run) {
    const char *fold = strstr(basename(run), ".fold=");
    if (!fold) return NULL;
    fold += strlen(".fold=");
    return hm_format(arena, "%.*s*%s", (int)(fold - run), run, fold + strspn(fold, "0123456789"));
}

static void average(hm_arena *arena, const char *name, const json_t *members) {
    double *values = HM_NEW(arena, double, json_array_size(members));
    int64_t count = 0;
    for (size_t i = 0; values && i < json_array_size(members); i++) {
        const json_t *evaluation = json_object_get(json_array_get(members, i), "evaluation");
        if (json_is_true(json_object_get(json_object_get(evaluation, "log_z"), "converged")))
            values[count++] = hm_json_get_number(json_object_get(evaluation, "log_likelihood"), "value");
    }
    if (count == 0) return;
    const hm_average mean = hm_average_of(values, NULL, count);
    json_t *folds = json_pack("{ss sI sI so so}", "runs", name, "count", (json_int_t)count, "of",
                              (json_int_t)json_array_size(members), "log_likelihood", hm_json_number(mean.value),
                              "standard_error", hm_json_number(mean.standard_error));
    for (size_t i = 0; i < json_array_size(members); i++) json_object_set(json_array_get(members, i), "folds", folds);
    json_decref(folds);
}

void hm_average_folds(json_t *runs) {
    hm_arena arena = {0};
    json_t *sets = json_object(), *each = NULL;
    const char *name = NULL;
    size_t i = 0;
    json_array_foreach (runs, i, each) {
        name = without_fold(&arena, hm_json_get_text(each, "run"));
        if (name && !json_object_get(sets, name)) json_object_set_new(sets, name, json_array());
        if (name) json_array_append(json_object_get(sets, name), each);
    }
    json_object_foreach (sets, name, each) average(&arena, name, each);
    json_decref(sets);
    hm_arena_free(&arena);
}
