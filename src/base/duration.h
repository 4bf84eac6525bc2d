/* Lengths of time as SLURM writes them. */
#pragma once
#include "base/arena.h"

#define HM_DURATION_PATTERN "^([0-9]{1,6}-)?[0-9]{1,6}(:[0-9]{1,6}){0,2}$"

/* The seconds in M, M:S, H:M:S, D-H, D-H:M or D-H:M:S; -1 for anything else, such as UNLIMITED. */
double hm_duration_seconds(const char *text);
/* H:MM:SS */
const char *hm_duration_text(hm_arena *arena, double seconds);
