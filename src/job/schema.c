#include "job/schema.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job/description.h"
#include "job/rules.h"
#include "job/words.h"

/* Numbers that YAML 1.1 or 1.2 takes for text: 1e-3 and 50_000. */
#define NUMBER_AS_TEXT "^(?=.*[eE_])[-+]?[0-9.][0-9_.]*([eE][-+]?[0-9]+)?$"
#define TIME "^[0-9.][0-9_.]*([eE][-+]?[0-9]+)? *[smhd]$"

static void set(json_t *object, const char *key, json_t *value) { json_object_set_new(object, key, value); }

static json_t *words(const char *const *list) {
    json_t *array = json_array();
    for (; *list; list++) json_array_append_new(array, strcmp(*list, "true") == 0 ? json_true() : json_string(*list));
    return array;
}

static void set_bound(json_t *schema, const char *key, double bound) {
    if (!isinf(bound)) set(schema, key, bound == floor(bound) ? json_integer((json_int_t)bound) : json_real(bound));
}

static json_t *number_schema(const hm_setting *setting) {
    json_t *schema = json_pack("{s:[ss]}", "type", setting->type == HM_TYPE_REAL ? "number" : "integer", "string");
    set_bound(schema, setting->above_least ? "exclusiveMinimum" : "minimum", setting->least);
    set_bound(schema, setting->below_most ? "exclusiveMaximum" : "maximum", setting->most);
    set(schema, "pattern", json_string(setting->type == HM_TYPE_INTERVAL ? TIME "|" NUMBER_AS_TEXT : NUMBER_AS_TEXT));
    return schema;
}

/* What must hold of a mapping that has `key`, or NULL. */
static json_t *dependency(const hm_setting *mapping, const hm_setting *key) {
    if (key->excludes) return json_pack("{s:{s:[s]}}", "not", "required", key->excludes);
    if (!key->needs.key) return NULL;
    const char *needed = key->needs.key, *fallback = hm_setting_find(mapping, needed)->fallback;
    const char *const *choices = key->needs.words;
    if (fallback && !choices) return NULL;
    json_t *schema = choices ? json_pack("{s:{s:{s:o}}}", "properties", needed, "enum", words(choices)) : json_object();
    if (!fallback || hm_word_index(choices, fallback) < 0) set(schema, "required", json_pack("[s]", needed));
    return schema;
}

static void set_unless_empty(json_t *object, const char *key, json_t *value) {
    if (json_object_size(value) || json_array_size(value)) json_object_set(object, key, value);
    json_decref(value);
}

static json_t *described_schema(const hm_setting *setting);

static json_t *mapping_schema(const hm_setting *setting) {
    json_t *schema = json_pack("{s:s}", "type", "object");
    json_t *properties = json_object(), *required = json_array(), *dependencies = json_object();
    for (const hm_setting *key = setting->keys; key && key->name; key++) {
        set(properties, key->name, described_schema(key));
        set(dependencies, key->name, dependency(setting, key)); /* Jansson sets nothing for NULL */
        if (key->required && !key->needs.key) json_array_append_new(required, json_string(key->name));
    }
    set_unless_empty(schema, "properties", properties);
    set_unless_empty(schema, "required", required);
    set_unless_empty(schema, "dependencies", dependencies);
    const bool step = setting->short_form == HM_SHORT_STEP;
    if (step || setting->item) {
        set_bound(schema, "minProperties", step ? 1 : setting->least);
        set_bound(schema, "maxProperties", step ? 1 : setting->most);
    }
    if (setting->item)
        set(schema, "patternProperties", json_pack("{s:o}", HM_LAYER_NAME_PATTERN, described_schema(setting->item)));
    set(schema, "additionalProperties", json_false());
    return schema;
}

static json_t *long_schema(const hm_setting *setting) {
    switch (setting->type) {
    case HM_TYPE_MAPPING: return mapping_schema(setting);
    case HM_TYPE_LIST:
        return json_pack("{s:s,s:i,s:i,s:o}", "type", "array", "minItems", (int)setting->least, "maxItems",
                         (int)setting->most, "items", described_schema(setting->item));
    case HM_TYPE_BOOLEAN: return json_pack("{s:s}", "type", "boolean");
    case HM_TYPE_WORD: return json_pack("{s:o}", "enum", words(setting->choices));
    case HM_TYPE_TEXT:
        if (setting->may_be_integer) return json_pack("{s:[ss]}", "type", "string", "integer");
        return json_pack("{s:s,s:i,s:s*}", "type", "string", "minLength", 1, "pattern", setting->pattern);
    default: return number_schema(setting);
    }
}

static json_t *short_schema(const hm_setting *setting) {
    if (setting->short_form != HM_SHORT_STEP) return long_schema(setting->keys ? setting->keys : setting->item);
    json_t *names = json_array();
    for (const hm_setting *step = setting->keys; step->name; step++) {
        const hm_setting *key = step->keys;
        while (key->name && !key->required) key++;
        if (!key->name) json_array_append_new(names, json_string(step->name));
    }
    return json_pack("{s:o}", "enum", names);
}

static json_t *described_schema(const hm_setting *setting) {
    json_t *schema = json_pack("{s:s}", "description", setting->help);
    if (setting->fallback) {
        json_t *value = json_loads(setting->fallback, JSON_DECODE_ANY, NULL);
        set(schema, "default", value ? value : json_string(setting->fallback));
    }
    if (setting->short_form == HM_SHORT_NONE)
        json_object_update_new(schema, long_schema(setting));
    else
        set(schema, "anyOf", json_pack("[oo]", short_schema(setting), long_schema(setting)));
    return schema;
}

hm_status hm_job_schema(hm_arena *arena, const char **text, hm_error *error) {
    json_t *schema = json_pack("{s:s}", "$schema", "http://json-schema.org/draft-07/schema#");
    json_object_update_new(schema, described_schema(&hm_job_description));
    char *dumped = json_dumps(schema, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    json_decref(schema);
    if (!dumped) return hm_out_of_memory(error);
    *text = hm_format(arena, "%s\n", dumped);
    free(dumped);
    return hm_arena_check(arena, error);
}
