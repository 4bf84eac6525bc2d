#include "job/override.h"

#include <stdlib.h>
#include <string.h>

#include "job/check.h"
#include "job/yaml_text.h"

/* Where one part of an override's path leads. */
typedef struct {
    const char *name; /* NULL in a list */
    const hm_setting *setting;
    hm_node *node; /* NULL if it is not there yet */
} slot;

static hm_status find_item(const hm_checker *checker, const hm_node *list, const char *part, hm_place place,
                           hm_node **item) {
    const long long index = *part && !part[strspn(part, "0123456789")] ? strtoll(part, NULL, 10) : -1;
    if (index < 0 || index > list->count)
        return hm_refuse(checker->error, place, "%s is a list, so its index is 0 to %d (%d adds an item), not %s",
                         hm_node_path(checker->arena, list), list->count, list->count, hm_quote(checker->arena, part));
    *item = hm_node_at(list, index);
    return HM_OK;
}

static hm_status find_slot(const hm_checker *checker, hm_node *parent, const hm_setting *setting, const char *part,
                           hm_place place, slot *found) {
    if (setting->type != HM_TYPE_MAPPING && setting->type != HM_TYPE_LIST)
        return hm_refuse(checker->error, place, "%s is one value, and has no key %s",
                         hm_node_path(checker->arena, parent), hm_quote(checker->arena, part));
    HM_TRY(hm_check_container(checker, parent, setting));
    if (setting->type == HM_TYPE_LIST) {
        *found = (slot){.setting = setting->item};
        return find_item(checker, parent, part, place, &found->node);
    }
    *found = (slot){.name = part, .node = hm_node_find(parent, part)};
    return hm_check_key(checker, setting, part, place, &found->setting);
}

static void put(hm_node *parent, const slot *target, hm_node *value) {
    value->name = target->name;
    if (target->node)
        hm_node_replace(target->node, value);
    else
        hm_node_append(parent, value);
    hm_node *excluded = target->setting->excludes ? hm_node_find(parent, target->setting->excludes) : NULL;
    if (excluded) hm_node_replace(excluded, NULL);
}

/* Sets or removes what `path` names below `parent`. */
static hm_status apply(const hm_checker *checker, hm_node *parent, const hm_setting *setting, const char *path,
                       hm_node *value) {
    const size_t length = strcspn(path, ".");
    const char *part = hm_format(checker->arena, "%.*s", (int)length, path);
    const bool removes = value->kind == HM_NODE_NULL;
    slot target = {0};
    HM_TRY(find_slot(checker, parent, setting, part, value->place, &target));
    if (removes && !target.node && target.setting == setting->item)
        return hm_refuse(checker->error, value->place, "%s has no item %s", hm_node_path(checker->arena, parent),
                         hm_quote(checker->arena, part));
    if (!path[length]) {
        if (!removes) put(parent, &target, value);
        if (removes && target.node) hm_node_replace(target.node, NULL);
        return HM_OK;
    }
    hm_node *child = target.node;
    if (!child || child->kind == HM_NODE_NULL) {
        const char *empty = target.setting->type == HM_TYPE_LIST ? "[]" : "{}";
        HM_TRY(hm_yaml_read_value(checker->arena, target.setting->fallback ? target.setting->fallback : empty,
                                  value->place, &child, checker->error));
        child->name = target.name;
        child->parent = parent;
        /* A removal creates nothing, but the rest of its path is still checked. */
        if (!removes) put(parent, &target, child);
    }
    return apply(checker, child, target.setting, path + length + 1, value);
}

hm_status hm_override_apply(const hm_checker *checker, hm_node *root, const char *text) {
    const hm_place place = hm_argument_place(checker->arena, text);
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return hm_refuse(checker->error, place, "an override is KEY=VALUE, such as stages.0.batch=256");
    hm_node *value = NULL;
    HM_TRY(hm_yaml_read_value(checker->arena, equals + 1, place, &value, checker->error));
    if (value->kind == HM_NODE_NULL && !*value->text)
        return hm_refuse(checker->error, place, "no value follows the =; null removes a key");
    const char *path = hm_format(checker->arena, "%.*s", (int)(equals - text), text);
    return apply(checker, root, &hm_job_description, path, value);
}
