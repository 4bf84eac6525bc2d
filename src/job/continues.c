/* Compares two checked trees, leaving out what the description lets differ. */
#include <string.h>

#include "job/description.h"
#include "job/job.h"

enum { MOST_BYTES_LISTED = 1400 }; /* leaves room in the message for the place and a caller's prefix */

typedef struct {
    hm_arena arena;
    int stages_begun;  /* of those written */
    bool keeps_length; /* the last of them has layers behind it */
    int stage;         /* the one being compared */
    const char *listed;
    int unlisted;
} comparison;

static void report(comparison *state, const hm_node *node, const char *difference) {
    if (strlen(state->listed) > MOST_BYTES_LISTED) {
        state->unlisted++;
        return;
    }
    state->listed = hm_format(&state->arena, "%s%s%s %s", state->listed, *state->listed ? "; " : "",
                              hm_node_path(&state->arena, node), difference);
}

static const char *show(const hm_node *node) {
    return !node ? "absent" : node->kind == HM_NODE_SCALAR ? node->text : "present";
}

static bool may_differ(const comparison *state, const hm_setting *setting, const hm_node *earlier) {
    switch (setting->change) {
    case HM_CHANGE_FREELY: return true;
    case HM_CHANGE_IF_ABSENT: return !earlier;
    case HM_CHANGE_UNTIL_BEGUN: return state->stage >= state->stages_begun;
    case HM_CHANGE_UNTIL_NEXT_BEGUN: return state->stage + !state->keeps_length >= state->stages_begun;
    default: return false;
    }
}

static void compare(comparison *state, const hm_node *now, const hm_node *earlier);

static void compare_lists(comparison *state, const hm_node *now, const hm_node *earlier) {
    const bool of_stages = now->setting->item->change == HM_CHANGE_UNTIL_BEGUN;
    for (int i = 0; i < now->count || i < earlier->count; i++) {
        if (of_stages) state->stage = i;
        compare(state, hm_node_at(now, i), hm_node_at(earlier, i));
    }
}

static bool is_reordered(const hm_node *now, const hm_node *earlier) {
    for (const hm_node *a = now->first, *b = earlier->first; a && b; a = a->next, b = b->next)
        if (strcmp(a->name, b->name) != 0) return hm_node_find(earlier, a->name) && hm_node_find(now, b->name);
    return false;
}

static void compare_mappings(comparison *state, const hm_node *now, const hm_node *earlier) {
    for (const hm_node *pair = hm_node_at(now, 0); pair; pair = pair->next)
        compare(state, pair, hm_node_find(earlier, pair->name));
    for (const hm_node *pair = hm_node_at(earlier, 0); pair; pair = pair->next)
        if (!hm_node_find(now, pair->name)) compare(state, NULL, pair);
    if (now && earlier && now->setting->ordered && is_reordered(now, earlier))
        report(state, now, "are in another order");
}

/* Either node may be NULL. */
static void compare(comparison *state, const hm_node *now, const hm_node *earlier) {
    const hm_node *either = now ? now : earlier;
    if (!either || may_differ(state, either->setting, earlier)) return;
    /* A section such as `init` or `valid` says nothing by being there: only its keys count. */
    const bool is_section = either->setting->name && either->setting->short_form == HM_SHORT_NONE;
    if (either->kind == HM_NODE_MAPPING && (is_section || (now && earlier)))
        compare_mappings(state, now, earlier);
    else if (now && earlier && now->kind == HM_NODE_LIST)
        compare_lists(state, now, earlier);
    else if (!now || !earlier || strcmp(now->text, earlier->text) != 0)
        report(state, either, hm_format(&state->arena, "is %s, was %s", show(now), show(earlier)));
}

static hm_status conclude(comparison *state, const hm_job *job, const char *other, hm_error *error) {
    hm_status status = hm_arena_check(&state->arena, error);
    if (status == HM_OK && *state->listed)
        status =
            hm_fail(error, HM_BAD_INPUT, "%s: differs from the job %s: %s%s", job->tree->place.origin, other,
                    state->listed, state->unlisted ? hm_format(&state->arena, "; and %d more", state->unlisted) : "");
    hm_arena_free(&state->arena);
    return status;
}

hm_status hm_job_check_continues(const hm_job *job, const hm_job *earlier, int stages_begun, hm_error *error) {
    const hm_job_stage *last =
        stages_begun > 0 && stages_begun <= earlier->stage_count ? &earlier->stages[stages_begun - 1] : NULL;
    comparison state = {.stages_begun = last ? last->written + 1 : stages_begun,
                        .keeps_length = last && last > earlier->stages && last[-1].written == last->written,
                        .listed = ""};
    compare(&state, job->tree, earlier->tree);
    return conclude(&state, job, "that the run began with", error);
}

static const hm_node *input_of(const hm_job *job, const char *name) {
    return hm_node_find(hm_node_find(hm_node_find(hm_node_find(job->tree, "model"), "pathways"), name), "input");
}

hm_status hm_job_check_same_input(const hm_job *job, const hm_job *earlier, const char *name, bool *shared,
                                  hm_error *error) {
    static const char *const KEYS[] = {"units", "states", "alphabet", "trials", "preprocess"};
    comparison state = {.listed = ""};
    *shared = input_of(earlier, name);
    for (size_t i = 0; *shared && i < HM_COUNT(KEYS); i++)
        compare(&state, hm_node_find(input_of(job, name), KEYS[i]), hm_node_find(input_of(earlier, name), KEYS[i]));
    return conclude(&state, job, "of `model.from`", error);
}
