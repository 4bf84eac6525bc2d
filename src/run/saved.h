/* The saved model and the rows that a query names. */
#pragma once
#include "run/context.h"
#include "run/folder.h"
#include "run/inputs.h"
#include "run/snapshot.h"

/* Starts as {0}, and must not move. */
typedef struct {
    hm_arena arena;
    const char *file;
    hm_folder folder; /* all NULL for a file outside any run folder */
    hm_snapshot snapshot;
    hm_job job; /* the folder's, which knows where the data is now; otherwise the file's */
    hm_model model;
    hm_inputs inputs;
    hm_dataset data; /* no rows if the query names none */
    const char *data_name;
} hm_saved;

/* Collective. With `some_split`, a query that names no rows gets the job's test rows, or else any that it has.
 * Close it even on failure. */
HM_MUST_CHECK hm_status hm_saved_open(const hm_context *context, const hm_query *query, bool some_split,
                                      hm_saved *saved, hm_error *error);
/* Collective. */
void hm_saved_close(hm_saved *saved);

/* Local. The side that the rows are on. Refuses rows that are missing, or that are on both. */
HM_MUST_CHECK hm_status hm_saved_given_side(const hm_saved *saved, hm_side *side, hm_error *error);
/* Local. Whether they lack a value or a layer of it. */
bool hm_saved_has_gaps(const hm_saved *saved, hm_side side);
/* Local. Whether one pass gives the other side exactly. */
bool hm_saved_is_exact_given(const hm_saved *saved, hm_side side);
/* Local. Refuses all but rows for every input. */
HM_MUST_CHECK hm_status hm_saved_needs_inputs(const hm_saved *saved, hm_error *error);
/* Local. The layer of this name or, for NULL, the first input or the top layer, by the side `usual`.
 * Refuses one that the rows give whole. */
HM_MUST_CHECK hm_status hm_saved_target(const hm_saved *saved, const char *name, hm_side usual, int *layer,
                                        hm_error *error);
