/* Any rows of an array on disk, as floats. Neighbours are read together, several reads are under way at once, and
 * nothing stays in the page cache. A seeker is for one thread; an array may have many. Every call is local. */
#pragma once
#include "base/arena.h"
#include "data/readers/placement.h"

typedef struct hm_seeker hm_seeker;

/* Only allocates. The placement must outlive it. */
hm_seeker *hm_seeker_new(hm_arena *arena, const hm_placement *placement);
/* In place of any earlier plan: the rows `list[i]` for each i in the range, or with no list the rows of the range.
 * Ascending rows are the fastest. The list must last until they are read. */
void hm_seeker_plan(hm_seeker *seeker, const int64_t *list, hm_range range);
/* The next rows of the plan, row-major. A file that has changed since it was placed is an error. */
HM_MUST_CHECK hm_status hm_seeker_next(hm_seeker *seeker, float *values, int64_t rows, hm_error *error);
/* Before its arena is freed. Accepts NULL. */
void hm_seeker_close(hm_seeker *seeker);
