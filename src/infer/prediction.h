/* The means of one layer given rows of data, by the way that suits the model and the rows. Every call is local. */
#pragma once
#include "data/dataset.h"
#include "model/model.h"

typedef struct hm_predictor hm_predictor;

/* Only allocates, for up to `rows` at a time. The data's layers are all on the side `given`. */
hm_predictor *hm_predictor_new(hm_arena *arena, const hm_model *model, const hm_dataset *data, hm_side given, int layer,
                               int64_t rows, int64_t seed);
/* How it finds the means, as a sentence; NULL if they are all exact. */
const char *hm_predictor_method(const hm_predictor *self);
/* `*means` is reals, for hm_layer_read. A row's do not depend on the other rows of the range. */
HM_MUST_CHECK hm_status hm_predict(hm_predictor *self, hm_range rows, const hm_buffer **means, hm_error *error);
