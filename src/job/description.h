/* The one description of a job's keys. The checker, defaults, overrides, the filled-in YAML, the schema and the
 * comparison of jobs all follow it. A new key is a row in description.c, and a line in fill.c. */
#pragma once
#include "job/node.h"

typedef struct {
    hm_arena *arena;
    hm_error *error;
    const char *default_name;
} hm_checker;

typedef enum {
    HM_TYPE_MAPPING,
    HM_TYPE_LIST,
    HM_TYPE_INTEGER,
    HM_TYPE_REAL,
    HM_TYPE_BOOLEAN,
    HM_TYPE_WORD,     /* one of `choices` */
    HM_TYPE_TEXT,     /* not empty, and without control characters */
    HM_TYPE_INTERVAL, /* a whole number in the range, or seconds in `number` */
} hm_setting_type;

/* What a scalar means where a mapping or a list is due. */
typedef enum {
    HM_SHORT_NONE,
    HM_SHORT_FIRST_KEY, /* cd is {method: cd} */
    HM_SHORT_SOURCE,    /* a.h5:/x is {file: a.h5, key: /x} */
    HM_SHORT_STEP,      /* binarize is {binarize: {}}; such a mapping has exactly one key */
    HM_SHORT_ITEM,      /* 784 is [784] */
} hm_short_form;

/* Whether a value may differ when a job continues a run. */
typedef enum {
    HM_CHANGE_NEVER, /* except for the keys inside it that may */
    HM_CHANGE_FREELY,
    HM_CHANGE_IF_ABSENT,        /* it may be added */
    HM_CHANGE_UNTIL_BEGUN,      /* a stage */
    HM_CHANGE_UNTIL_NEXT_BEGUN, /* a key of a stage */
} hm_change;

typedef struct hm_setting {
    const char *name; /* NULL for an `item` */
    const char *help;
    hm_setting_type type;
    hm_short_form short_form;
    hm_change change;
    bool required;
    bool may_be_integer; /* text that YAML may write as a number */
    bool ordered;        /* the order of a mapping's items matters */

    bool above_least, below_most;
    double least, most; /* of a number, or of the count of items */
    const char *const *choices;
    const char *pattern; /* of text, for the schema; `rule` enforces it */

    const struct hm_setting *keys; /* ends with a row that has no name */
    const struct hm_setting *item; /* of a list, or of a mapping whose other keys are layers' names */

    const char *fallback; /* the default, as YAML */
    /* A default that depends on keys described earlier; NULL for none. For a list it is YAML. */
    const char *(*derive)(const hm_checker *checker, const hm_node *mapping);
    const char *excludes; /* a sibling that cannot be given too */
    /* It has effect only beside the earlier sibling `key`, and then only if that is one of `words`, if any. */
    struct {
        const char *key;
        const char *const *words;
    } needs;
    /* For a mapping: rewrites it as it was written, before any of its keys is checked. */
    hm_status (*prepare)(const hm_checker *checker, hm_node *node);
    /* A further check, once this value and all described before it are checked and filled in. */
    hm_status (*rule)(const hm_checker *checker, hm_node *node);
} hm_setting;

extern const hm_setting hm_job_description, hm_source_description, hm_config_description;

/* The row of `mapping` with that name, or NULL. */
const hm_setting *hm_setting_find(const hm_setting *mapping, const char *name);

static inline bool hm_setting_is_number(const hm_setting *setting) {
    return setting->type == HM_TYPE_INTEGER || setting->type == HM_TYPE_REAL;
}
