/* A tree of YAML values that remember where they were written. No node has two parents: an alias is a copy. */
#pragma once
#include <stdint.h>

#include "base/arena.h"

typedef struct {
    const char *origin; /* a file's name, or a command line's argument */
    const char *folder; /* where relative paths start */
    int line, column;   /* from 1; 0 where the origin has no lines */
} hm_place;

typedef struct hm_node {
    enum { HM_NODE_NULL, HM_NODE_SCALAR, HM_NODE_LIST, HM_NODE_MAPPING } kind;
    const char *name; /* its key, in a mapping */
    const char *text; /* of a scalar or a null; empty where nothing was written */
    hm_place place, name_place;
    struct hm_node *parent, *first, *last, *next;
    int count;
    bool implied; /* its key was not written, because its parent was in short form */

    /* Set by the checker, which also gives `text` its one standard spelling. */
    const struct hm_setting *setting;
    int64_t integer; /* also a boolean, or the index of a word among the choices */
    double number;
} hm_node;

/* NULL on failure. */
hm_node *hm_node_new(hm_arena *arena, hm_node value);
void hm_node_append(hm_node *parent, hm_node *child);
/* Puts `fresh` in the position of `old`, or only removes `old` if `fresh` is NULL. */
void hm_node_replace(hm_node *old, hm_node *fresh);
/* NULL if the key is absent, or `mapping` is NULL. */
hm_node *hm_node_find(const hm_node *mapping, const char *name);
/* NULL if the list is shorter, or is NULL. */
hm_node *hm_node_at(const hm_node *list, int64_t index);
const hm_node *hm_node_root(const hm_node *node);

/* Words for messages: stages.0.batch; "text", a list or a mapping; "text" cut short; a.yaml:14:5. */
const char *hm_node_path(hm_arena *arena, const hm_node *node);
const char *hm_node_show(hm_arena *arena, const hm_node *node);
const char *hm_quote(hm_arena *arena, const char *text);
const char *hm_place_text(hm_arena *arena, hm_place place);

/* The place of a command line's argument. */
hm_place hm_argument_place(hm_arena *arena, const char *argument);

void hm_error_locate(hm_error *error, hm_place place);
/* Sets an error that starts with the place, and has the value HM_BAD_INPUT. */
#define hm_refuse(error, place, ...)                                                                                   \
    (hm_error_set(error, HM_BAD_INPUT, __VA_ARGS__), hm_error_locate(error, place), HM_BAD_INPUT)

/* Nodes by name, in logarithmic time. Starts as {0}. */
typedef struct {
    void *root;
} hm_node_index;

/* Where the node of that name is kept; it holds NULL at first. NULL on failure. */
hm_node **hm_node_index_slot(hm_arena *arena, hm_node_index *index, const char *name);
void hm_node_index_free(hm_node_index *index);
