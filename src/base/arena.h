/* Memory that is freed all at once. Failure is remembered, so a constructor can allocate many things and check once. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Starts as {0}. */
typedef struct {
    struct hm_block *blocks;
    size_t bytes; /* asked for so far, granted or not */
    bool failed;
} hm_arena;

/* Zeroed and aligned to 64 bytes; NULL on failure. Large blocks take up no memory until they are touched. */
void *hm_alloc(hm_arena *arena, size_t count, size_t size);
#define HM_NEW(arena, type, count) ((type *)hm_alloc(arena, (size_t)(count), sizeof(type)))

/* A longer copy of an array of `*capacity` items, with the new capacity. On failure, both stay as they were. */
void *hm_grow(hm_arena *arena, void *items, int *capacity, size_t size);

/* A formatted string; the empty string on failure. */
HM_PRINTF(2) const char *hm_format(hm_arena *arena, const char *format, ...);

/* The error for a failed allocation. */
#define hm_out_of_memory(error) hm_fail(error, HM_FAILED, "out of memory")

HM_MUST_CHECK static inline hm_status hm_arena_check(const hm_arena *arena, hm_error *error) {
    return arena->failed ? hm_out_of_memory(error) : HM_OK;
}

/* Leaves the arena empty and usable. */
void hm_arena_free(hm_arena *arena);
