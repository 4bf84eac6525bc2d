/* Local maxima of f, and a move between them. A long or repetitive training document leaves a peak so narrow that
 * single flips seldom find it, yet so high that it holds most of Z. Every call is local. */
#pragma once
#include "evaluate/flips.h"

typedef struct {
    int64_t count;
    uint8_t *states; /* [peak][unit] */
    double *heights; /* f, by peak */
    double *drops;   /* [peak][unit]: what a single flip adds to that. They make a plane that lies near f. */
    double *chances; /* [level of length][peak]: with which a jump picks it */
    double highest;
} hm_peaks;

/* The highest that are reached from the states that most favour single words, and the highest from random states. */
HM_MUST_CHECK hm_status hm_find_peaks(hm_arena *arena, const hm_flip_model *model, hm_key key, hm_peaks *peaks,
                                      hm_error *error);
/* A Metropolis step to a draw of the independent units that the plane of a peak gives, which is drawn by its chance. It
 * may exchange the two chains. */
void hm_jump(hm_flip_chain *chain, hm_flip_chain *spare, const hm_peaks *peaks, double length, hm_key key);
