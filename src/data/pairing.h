/* Pairing the rows of files that have only their classes in common. Every call is local. */
#pragma once
#include "data/dataset.h"

/* Given the matrices: makes a record of each row of the longest input, the first among equals, and takes its ids. */
void hm_pairing_begin(hm_dataset *data);

/* `feeds` and `joins` are by layer, for the `count` inputs. Sets each record's row of each input to one of the record's
 * class. A class's rows are dealt in a random order, and again if they run out. Inputs that have the same classes in
 * the same order get the same rows. `used` gets how many of each input's rows were dealt at all. */
HM_MUST_CHECK hm_status hm_pair_by_class(const hm_dataset *data, const hm_feed *feeds, int count, hm_key key,
                                         int32_t *const *joins, int64_t *used, hm_error *error);
