/* Filling a matrix from a file. One rank of each node reads, and the others share its copy. Calls are collective over
 * the node, which has one outcome; messages start with the source's place. Free the matrix even on failure. */
#pragma once
#include "data/intake.h"
#include "data/matrix.h"
#include "data/source.h"

/* Learns all that the file says of itself before its values. `reading` gives the width and `any_shapes`. */
HM_MUST_CHECK hm_status hm_matrix_open(hm_arena *arena, const hm_cluster *cluster, const hm_source *source,
                                       hm_reading reading, hm_matrix *matrix, hm_error *error);
/* Local, and made by all ranks or none, for a file whose rows are placed. The next two calls then check the values and
 * keep none, and are collective over the whole cluster. */
HM_MUST_CHECK hm_status hm_matrix_leave_on_disk(hm_arena *arena, const hm_cluster *cluster, hm_reading reading,
                                                hm_matrix *matrix, hm_error *error);
/* Reads the values through ready steps. It leaves fitted ones to hm_matrix_finish where that has more ranks for them.
 */
HM_MUST_CHECK hm_status hm_matrix_read(hm_matrix *matrix, const hm_expectation *expected, hm_error *error);
/* Takes the values through the remaining steps, which must be ready. Each rank of the node does a share. */
HM_MUST_CHECK hm_status hm_matrix_finish(hm_matrix *matrix, const hm_expectation *expected, hm_error *error);
