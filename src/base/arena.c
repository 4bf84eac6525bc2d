#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

struct hm_block {
    struct hm_block *next;
};

static char *align_up(char *address, size_t alignment) { return address + (-(uintptr_t)address & (alignment - 1)); }

void *hm_alloc(hm_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4) {
        arena->failed = true;
        return NULL;
    }
    arena->bytes += bytes;
    /* Huge pages spread a matrix evenly over the cache's sets, and spare the TLB. */
    const bool huge = bytes >= HUGE_PAGE / 4;
    const size_t alignment = huge ? HUGE_PAGE : CACHE_LINE;
    const size_t span = huge ? (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE : bytes;
    struct hm_block *block = calloc(1, sizeof *block + alignment + span);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    char *start = align_up((char *)(block + 1), alignment);
    if (huge) madvise(start, span, MADV_HUGEPAGE);
    return start;
}

void *hm_grow(hm_arena *arena, void *items, int *capacity, size_t size) {
    const int larger = 2 * *capacity + 8;
    void *grown = hm_alloc(arena, (size_t)larger, size);
    if (!grown) return items;
    if (items) memcpy(grown, items, (size_t)*capacity * size);
    *capacity = larger;
    return grown;
}

const char *hm_format(hm_arena *arena, const char *format, ...) {
    va_list arguments;
    char *made = NULL;
    va_start(arguments, format);
    const int length = vasprintf(&made, format, arguments);
    va_end(arguments);
    if (length < 0) {
        arena->failed = true;
        return "";
    }
    char *text = hm_alloc(arena, (size_t)length + 1, 1);
    if (text) memcpy(text, made, (size_t)length + 1);
    free(made);
    return text ? text : "";
}

void hm_arena_free(hm_arena *arena) {
    for (struct hm_block *block = arena->blocks, *next = NULL; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (hm_arena){0};
}
