/* Holding rows out of the training data: a fraction or a fold, with each class in proportion and each group whole. */
#pragma once
#include "data/dataset.h"
#include "data/readers/text/dictionary.h"
#include "job/job.h"

/* One value for each record, or NULL. Rows with equal values are of one class, or one group. */
typedef struct {
    const float *strata, *groups;
} hm_split_labels;

/* Local. Reads a number, or with `are_words` maybe a word, for each of the data's `records`: by id where both have ids.
 */
HM_MUST_CHECK hm_status hm_labels_read(const hm_source *source, const hm_dataset *data, int64_t records, bool are_words,
                                       float *labels, hm_error *error);
/* Local. The same for classes that several files share: each word or number gets its place in `names`, or a new one. */
HM_MUST_CHECK hm_status hm_classes_read(const hm_source *source, const hm_dataset *data, int64_t records,
                                        hm_dictionary *names, int32_t *classes, hm_error *error);

/* Local. Lays each class out from 0 to 1 in a random order of its groups, and moves those in [low, high) from `data`
 * to `held`. Under one key, ranges that tile [0, 1) thus take every row once. A group counts as its commonest class.
 * The data has a row for each record, as before its patches are counted. */
HM_MUST_CHECK hm_status hm_hold_out(hm_arena *arena, hm_dataset *data, hm_split_labels labels, double low, double high,
                                    hm_key key, hm_dataset *held, hm_error *error);
