#include "job/check.h"

#include <string.h>

#include "job/paths.h"
#include "job/rules.h"
#include "job/scalars.h"
#include "job/words.h"
#include "job/yaml_text.h"

/* The path from `setting` to the first key below it with that name, or NULL. */
static const char *path_to_key(hm_arena *arena, const hm_setting *setting, const char *name) {
    if (hm_setting_find(setting, name)) return name;
    for (const hm_setting *key = setting->keys; key && key->name; key++) {
        const char *rest = path_to_key(arena, key, name);
        if (rest) return hm_format(arena, "%s.%s", key->name, rest);
    }
    const char *rest = setting->item ? path_to_key(arena, setting->item, name) : NULL;
    return rest ? hm_format(arena, "%s.%s", setting->type == HM_TYPE_LIST ? "N" : "NAME", rest) : NULL;
}

static const char *unknown_key_hint(hm_arena *arena, const hm_setting *mapping, const char *name) {
    int count = 0;
    while (mapping->keys[count].name) count++;
    const char **names = HM_NEW(arena, const char *, count + 1);
    if (!names) return "";
    for (int i = 0; i < count; i++) names[i] = mapping->keys[i].name;
    const char *guess = hm_words_suggest(arena, names, name);
    if (*guess) return guess;
    if (strchr(name, ':')) return HM_HINT_COLON;
    const char *path = path_to_key(arena, mapping, name);
    if (!path) path = path_to_key(arena, &hm_job_description, name);
    if (path == name) return "; it belongs at the top of the job";
    return path ? hm_format(arena, "; it belongs at %s", path)
                : hm_format(arena, "; expected %s", hm_words_join(arena, names));
}

hm_status hm_check_key(const hm_checker *checker, const hm_setting *mapping, const char *name, hm_place place,
                       const hm_setting **key) {
    *key = hm_setting_find(mapping, name);
    if (*key) return HM_OK;
    *key = mapping->item;
    if (*key) return hm_check_layer_name(checker, name, place);
    return hm_refuse(checker->error, place, "unknown key %s%s", hm_quote(checker->arena, name),
                     unknown_key_hint(checker->arena, mapping, name));
}

/* Adds a child that was not written as such: a scalar, or a null if `text` is NULL. */
static hm_status add_child(const hm_checker *checker, hm_node *parent, const char *name, const char *text) {
    hm_node *child = hm_node_new(checker->arena, (hm_node){.kind = text ? HM_NODE_SCALAR : HM_NODE_NULL,
                                                           .name = name,
                                                           .text = text ? text : "",
                                                           .place = parent->place,
                                                           .name_place = parent->place});
    if (!child) return hm_out_of_memory(checker->error);
    hm_node_append(parent, child);
    return HM_OK;
}

static hm_status spell_out(const hm_checker *checker, hm_node *node, const hm_setting *setting) {
    const char *text = node->text;
    node->text = "";
    node->kind = setting->type == HM_TYPE_LIST ? HM_NODE_LIST : HM_NODE_MAPPING;
    if (setting->short_form == HM_SHORT_STEP) return add_child(checker, node, text, NULL);
    const char *colon = setting->short_form == HM_SHORT_SOURCE ? hm_path_key_colon(text) : NULL;
    HM_TRY(add_child(checker, node, setting->keys ? setting->keys->name : NULL,
                     colon ? hm_format(checker->arena, "%.*s", (int)(colon - text), text) : text));
    node->first->implied = true;
    return colon ? add_child(checker, node, "key", colon + 1) : HM_OK;
}

hm_status hm_check_container(const hm_checker *checker, hm_node *node, const hm_setting *setting) {
    if (node->kind == HM_NODE_SCALAR && setting->short_form != HM_SHORT_NONE) HM_TRY(spell_out(checker, node, setting));
    if (setting->short_form == HM_SHORT_STEP && node->first && node->first->kind == HM_NODE_NULL)
        node->first->kind = HM_NODE_MAPPING;
    const bool list = setting->type == HM_TYPE_LIST;
    if (node->kind == (list ? HM_NODE_LIST : HM_NODE_MAPPING)) return HM_OK;
    const char *hint = list ? "; put it in [ ], or start each item with \"- \"" : "";
    if (strchr(node->text, ':')) hint = HM_HINT_COLON;
    const char *wanted = list ? "a list" : setting->short_form ? "one value or a mapping" : "a mapping of keys";
    return hm_refuse(checker->error, node->place, "%s must be %s, not %s%s", hm_node_path(checker->arena, node), wanted,
                     hm_node_show(checker->arena, node), hint);
}

static hm_status check_count(const hm_checker *checker, const hm_node *node, int count) {
    const hm_setting *setting = node->setting;
    if (count >= setting->least && count <= setting->most) return HM_OK;
    return hm_refuse(checker->error, node->place, "%s must have %.0f to %.0f items, not %d",
                     hm_node_path(checker->arena, node), setting->least, setting->most, count);
}

static hm_status check_list(const hm_checker *checker, hm_node *list) {
    HM_TRY(check_count(checker, list, list->count));
    for (hm_node *item = list->first; item; item = item->next)
        HM_TRY(hm_check_node(checker, item, list->setting->item));
    return HM_OK;
}

static hm_status fill_default(const hm_checker *checker, hm_node *mapping, const hm_setting *key) {
    if (key->required)
        return hm_refuse(checker->error, mapping->name_place, "%s needs \"%s\"", hm_node_path(checker->arena, mapping),
                         key->name);
    const char *derived = key->derive ? key->derive(checker, mapping) : NULL;
    if (derived && key->type != HM_TYPE_LIST) return add_child(checker, mapping, key->name, derived);
    if (!key->fallback) return HM_OK;
    hm_node *value = NULL;
    HM_TRY(
        hm_yaml_read_value(checker->arena, derived ? derived : key->fallback, mapping->place, &value, checker->error));
    value->name = key->name;
    hm_node_append(mapping, value);
    return HM_OK;
}

/* Why `key` does not apply to `mapping`, or NULL if it does. */
static const char *why_not(hm_arena *arena, const hm_node *mapping, const hm_setting *key) {
    if (key->excludes && hm_node_find(mapping, key->excludes))
        return hm_format(arena, "and \"%s\" cannot both be given", key->excludes);
    if (!key->needs.key) return NULL;
    const hm_node *needed = hm_node_find(mapping, key->needs.key);
    if (!needed) return hm_format(arena, "has no effect without \"%s\"", key->needs.key);
    if (!key->needs.words || hm_word_index(key->needs.words, needed->text) >= 0) return NULL;
    return hm_format(arena, "has no effect with %s %s; remove it", needed->name, needed->text);
}

static hm_status check_described_key(const hm_checker *checker, hm_node *mapping, const hm_setting *key) {
    hm_node *value = hm_node_find(mapping, key->name);
    const char *obstacle = why_not(checker->arena, mapping, key);
    if (obstacle) return value ? hm_refuse(checker->error, value->name_place, "\"%s\" %s", key->name, obstacle) : HM_OK;
    if (value) {
        hm_node_replace(value, NULL);
        hm_node_append(mapping, value);
    } else {
        HM_TRY(fill_default(checker, mapping, key));
        value = hm_node_find(mapping, key->name);
    }
    return value ? hm_check_node(checker, value, key) : HM_OK;
}

static bool is_written_null(const hm_node *node) { return node->kind == HM_NODE_NULL && *node->text; }

static hm_status check_mapping(const hm_checker *checker, hm_node *mapping) {
    const hm_setting *setting = mapping->setting;
    if (setting->prepare) HM_TRY(setting->prepare(checker, mapping));
    int items = 0;
    hm_node *pair = mapping->first;
    mapping->first = mapping->last = NULL;
    mapping->count = 0;
    for (hm_node *next = NULL; pair; pair = next) {
        next = pair->next;
        HM_TRY(hm_check_key(checker, setting, pair->name, pair->name_place, &pair->setting));
        if (is_written_null(pair)) continue;
        hm_node_append(mapping, pair);
        items += pair->setting == setting->item;
    }
    if (setting->short_form == HM_SHORT_STEP && mapping->count != 1)
        return hm_refuse(checker->error, mapping->place, "%s must be one step; give each its own item of the list",
                         hm_node_path(checker->arena, mapping));
    HM_TRY(check_count(checker, mapping, items));
    for (pair = mapping->first; pair; pair = pair->next)
        if (pair->setting == setting->item) HM_TRY(hm_check_node(checker, pair, setting->item));
    for (const hm_setting *key = setting->keys; key && key->name; key++)
        HM_TRY(check_described_key(checker, mapping, key));
    return HM_OK;
}

hm_status hm_check_node(const hm_checker *checker, hm_node *node, const hm_setting *setting) {
    node->setting = setting;
    if (node->kind == HM_NODE_NULL)
        return hm_refuse(checker->error, node->name_place, "%s has no value", hm_node_path(checker->arena, node));
    if (setting->type == HM_TYPE_MAPPING || setting->type == HM_TYPE_LIST) {
        HM_TRY(hm_check_container(checker, node, setting));
        HM_TRY((setting->type == HM_TYPE_LIST ? check_list : check_mapping)(checker, node));
    } else {
        HM_TRY(hm_check_scalar(checker, node));
    }
    return setting->rule ? setting->rule(checker, node) : HM_OK;
}
