/* The likelihood during a stage, the best model by that of the validation rows, and when to give up on a better one. */
#pragma once
#include "report/metrics.h"
#include "run/run.h"

typedef struct hm_selection hm_selection;

/* Local. Whether a stage can be tracked and monitored as the job asks. */
HM_MUST_CHECK hm_status hm_selection_check(const hm_training_plan *plan, int stage, hm_error *error);
/* Local, and only allocates: check the arena, and then start it or restore what it adds to `state`.
 * NULL for a stage without `track`, which all the calls below accept. */
hm_selection *hm_selection_new(hm_arena *arena, const hm_context *context, hm_training_plan *plan, int stage,
                               hm_registry *state);
/* Local. */
void hm_selection_start(hm_selection *selection);
bool hm_selection_is_out_of_patience(const hm_selection *selection);

/* The rest are collective. */

/* Adds log Z and the likelihoods to a measurement that has its monitors' readings, and takes note of the best. */
HM_MUST_CHECK hm_status hm_selection_read(hm_selection *selection, const hm_run *run, hm_measurement *measurement,
                                          hm_error *error);
/* Brings archive/best.h5 up to date. */
HM_MUST_CHECK hm_status hm_selection_save(hm_selection *selection, hm_run *run, hm_error *error);
/* After the stage's last reading: archives the best model for good and, with a patience, makes it the run's. */
HM_MUST_CHECK hm_status hm_selection_finish(hm_selection *selection, hm_run *run, hm_error *error);
