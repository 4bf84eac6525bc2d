#include "job/node.h"

#include <search.h>
#include <string.h>

enum { LONGEST_QUOTE = 80, LONGEST_ARGUMENT = 200 };

hm_node *hm_node_new(hm_arena *arena, hm_node value) {
    hm_node *node = HM_NEW(arena, hm_node, 1);
    if (node) *node = value;
    return node;
}

void hm_node_append(hm_node *parent, hm_node *child) {
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    parent->count++;
    child->parent = parent;
    child->next = NULL;
}

void hm_node_replace(hm_node *old, hm_node *fresh) {
    hm_node *parent = old->parent;
    hm_node *child = parent->first;
    parent->first = parent->last = NULL;
    parent->count = 0;
    for (hm_node *next = NULL; child; child = next) {
        next = child->next;
        hm_node *kept = child == old ? fresh : child;
        if (kept) hm_node_append(parent, kept);
    }
}

hm_node *hm_node_find(const hm_node *mapping, const char *name) {
    hm_node *child = mapping && mapping->kind == HM_NODE_MAPPING ? mapping->first : NULL;
    while (child && strcmp(child->name, name) != 0) child = child->next;
    return child;
}

hm_node *hm_node_at(const hm_node *list, int64_t index) {
    hm_node *child = list ? list->first : NULL;
    for (; child && index > 0; index--) child = child->next;
    return child;
}

const hm_node *hm_node_root(const hm_node *node) { return node->parent ? hm_node_root(node->parent) : node; }

const char *hm_node_path(hm_arena *arena, const hm_node *node) {
    if (!node->parent) return node->name ? node->name : "the job";
    if (node->implied) return hm_node_path(arena, node->parent);
    int index = 0;
    for (const hm_node *other = node->parent->first; other && other != node; other = other->next) index++;
    const char *step = node->name ? node->name : hm_format(arena, "%d", index);
    return node->parent->parent ? hm_format(arena, "%s.%s", hm_node_path(arena, node->parent), step) : step;
}

/* Never cuts inside a UTF-8 character. */
static const char *cut_short(hm_arena *arena, const char *text, int longest) {
    int length = (int)strnlen(text, (size_t)longest);
    while (length > 0 && (text[length] & 0xC0) == 0x80) length--;
    return hm_format(arena, "%.*s%s", length, text, text[length] ? "..." : "");
}

const char *hm_quote(hm_arena *arena, const char *text) {
    return hm_format(arena, "\"%s\"", cut_short(arena, text, LONGEST_QUOTE));
}

const char *hm_node_show(hm_arena *arena, const hm_node *node) {
    if (node->kind == HM_NODE_LIST) return "a list";
    if (node->kind == HM_NODE_MAPPING) return "a mapping";
    return hm_quote(arena, node->text);
}

const char *hm_place_text(hm_arena *arena, hm_place place) {
    return place.line ? hm_format(arena, "%s:%d:%d", place.origin, place.line, place.column) : place.origin;
}

hm_place hm_argument_place(hm_arena *arena, const char *argument) {
    return (hm_place){.origin = *argument ? cut_short(arena, argument, LONGEST_ARGUMENT) : "\"\"", .folder = "."};
}

void hm_error_locate(hm_error *error, hm_place place) {
    hm_arena scratch = {0};
    hm_error_prefix(error, "%s", hm_place_text(&scratch, place));
    hm_arena_free(&scratch);
}

typedef struct {
    const char *name;
    hm_node *node;
} entry;

static int compare_names(const void *a, const void *b) {
    return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

hm_node **hm_node_index_slot(hm_arena *arena, hm_node_index *index, const char *name) {
    entry *fresh = HM_NEW(arena, entry, 1);
    if (!fresh) return NULL;
    fresh->name = name;
    entry **found = tsearch(fresh, &index->root, compare_names);
    return found ? &(*found)->node : NULL;
}

static void leave_to_arena(void *item) { (void)item; }

void hm_node_index_free(hm_node_index *index) {
    tdestroy(index->root, leave_to_arena);
    index->root = NULL;
}
