/* Iterating rows to a fixed point, each for as long as it needs. kernel.h's rules hold here too. */
#pragma once
#include "kernel/kernel.h"

/* Which rows still move, and how far each was from its target. */
typedef struct hm_settling hm_settling;
hm_settling *hm_settling_new(hm_arena *arena, int64_t rows);
void hm_settling_start(hm_settling *settling, int64_t rows);
/* For a layer update that is to pass over the rows that have settled. */
const hm_buffer *hm_settling_idle(const hm_settling *settling);
/* Ends a pass: rows that were nowhere further off than the tolerance now stay as they are. Returns whether all do. */
bool hm_settling_judge(hm_settling *settling, float tolerance);

/* Moves fractions or reals this share of the way to a target of any form. Only the bits of `movable` move, and only
 * rows that have not settled; either may be NULL. */
void hm_kernel_relax(hm_buffer *values, const hm_buffer *target, float share, const hm_buffer *movable,
                     hm_settling *settling);
