/* What Jansson lacks. */
#pragma once
#include <jansson.h>
#include <math.h>

#include "base/error.h"
#include "base/shape.h"

/* Writes a whole file, and takes over the value. */
HM_MUST_CHECK hm_status hm_json_write(const char *path, json_t *value, hm_error *error);

/* JSON has no NaN or infinity: they become null. */
static inline json_t *hm_json_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

/* NaN if the key is missing or null. */
static inline double hm_json_get_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline long long hm_json_get_integer(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

/* Empty if the key is missing. */
static inline const char *hm_json_get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* A path need not be UTF-8, which JSON must be. */
static inline json_t *hm_json_path(const char *path) {
    json_t *text = json_string(path);
    return text ? text : json_string("(a path that is not UTF-8)");
}

static inline json_t *hm_json_shape(const hm_shape *shape) {
    json_t *sizes = json_array();
    for (int axis = 0; axis < shape->axes; axis++) json_array_append_new(sizes, json_integer(shape->size[axis]));
    return sizes;
}
