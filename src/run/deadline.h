/* The end of a SLURM job's time. A run watches it for itself, since SLURM's warning may come late or not at all. */
#pragma once
#include <stdbool.h>

/* Starts as {0}, which is no deadline. */
typedef struct {
    bool asked;
    double stop_at; /* on the clock of hm_now(), with a margin; 0 for never */
    double looked_at, longest_gap;
} hm_deadline;

/* Asks SLURM, once, if this process is in a job. */
void hm_deadline_watch(hm_deadline *deadline);
/* Whether it would be too late to stop at the next look, judging by the longest time between two looks so far. */
bool hm_deadline_is_near(hm_deadline *deadline);
