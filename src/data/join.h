/* Pairing the rows of several files: on their ids, or else by row. Every call is local. */
#pragma once
#include "data/dataset.h"

/* Given the matrices, sets the ids, the joins and a row for each record. The records are the union of the ids, in the
 * order in which they first appear, layer by layer. */
HM_MUST_CHECK hm_status hm_join(hm_arena *arena, hm_dataset *data, hm_error *error);
/* Turns a row for each record into one for each of its patches. */
HM_MUST_CHECK hm_status hm_count_patches(hm_dataset *data, hm_error *error);

/* For another file, which must describe all `records` of the data: sets its row for each. The message does not name it.
 */
HM_MUST_CHECK hm_status hm_find_records(const hm_dataset *data, int64_t records, hm_strings ids, int64_t rows,
                                        int32_t *found, hm_error *error);
