#include "job/sources.h"

#include "job/description.h"
#include "job/fill.h"

void hm_sources_add(hm_arena *arena, hm_sources *sources, hm_source source) {
    if (sources->count == sources->capacity)
        sources->items = hm_grow(arena, sources->items, &sources->capacity, sizeof *sources->items);
    if (sources->count < sources->capacity) sources->items[sources->count++] = source;
}

static void add_tree(hm_arena *arena, hm_sources *sources, const hm_node *node) {
    if (node->setting && node->setting->keys == hm_source_description.keys)
        hm_sources_add(arena, sources, hm_fill_source(arena, node));
    for (const hm_node *child = node->first; child; child = child->next) add_tree(arena, sources, child);
}

void hm_sources_add_job(hm_arena *arena, hm_sources *sources, const hm_job *job) {
    add_tree(arena, sources, job->tree);
}
