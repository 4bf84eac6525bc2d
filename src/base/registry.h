/* State registers itself by name, once. Files save and restore a registry without knowing what is in it. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"

/* A buffer of reals or bits, or a plain array. */
typedef struct {
    const char *name; /* its path in the file */
    hm_shape shape;   /* of the whole, over all ranks; a buffer of one row has one axis */
    bool split;       /* each rank holds its share of the rows; otherwise all hold everything */
    hm_buffer *buffer;
    void *values;
    hm_scalar type; /* of `values` */
} hm_entry;

/* Starts as {.arena = ...}. A failure to grow shows in the arena. */
typedef struct {
    hm_arena *arena;
    hm_entry *entries;
    int count, capacity;
} hm_registry;

void hm_register(hm_registry *registry, hm_entry entry);

static inline hm_shape hm_vector_shape(int64_t size) { return (hm_shape){1, {size}}; }
static inline hm_shape hm_matrix_shape(int64_t rows, int64_t columns) { return (hm_shape){2, {rows, columns}}; }

static inline void hm_register_counter(hm_registry *registry, const char *name, int64_t *counter) {
    hm_register(registry, (hm_entry){name, hm_vector_shape(1), .values = counter, .type = HM_INT64});
}
