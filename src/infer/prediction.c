#include "infer/prediction.h"

#include "infer/conditional.h"
#include "infer/mean_field.h"

struct hm_predictor {
    hm_batch batch;
    hm_loader loader;
    hm_mean_field *mean_field; /* or NULL */
    hm_buffer average;
    hm_key key;
    hm_side given;
    int layer;
    const char *method;
};

static bool lacks_values(const hm_model *model, const hm_dataset *data, hm_side side) {
    for (int i = 0; i < model->layer_count; i++)
        if (model->layers[i].side == side && (!data->matrices[i] || hm_dataset_has_gaps(data, i))) return true;
    return false;
}

/* Mean field falls into one mode of what a row lacks, so it is only for whole rows. */
hm_predictor *hm_predictor_new(hm_arena *arena, const hm_model *model, const hm_dataset *data, hm_side given, int layer,
                               int64_t rows, int64_t seed) {
    hm_predictor *self = HM_NEW(arena, hm_predictor, 1);
    if (!self) return NULL;
    *self = (hm_predictor){
        .batch = hm_batch_new(arena, hm_model_given(model, data), data, HM_FOR_FEATURES, (hm_range){0, rows}),
        .loader = hm_loader_new(arena, data, rows),
        .average = hm_buffer_new(arena, HM_REALS, rows, model->layers[layer].size),
        .key = hm_key_new(seed, HM_FOR_FILLING),
        .given = given,
        .layer = layer};
    const bool lacks = lacks_values(model, data, given),
               joined = model->directed ? given == HM_HIDDEN : hm_model_has_inner(model, hm_other_side(given));
    if (given == HM_VISIBLE && !lacks) self->mean_field = hm_mean_field_new(arena, &self->batch, HM_PRECISE, 0);
    if (self->mean_field)
        self->method = "the means are those of mean field";
    else if (lacks || joined)
        self->method = hm_format(arena, "%s get means averaged over %d Gibbs sweeps",
                                 joined ? "all rows" : "rows that lack values", HM_AVERAGED_SWEEPS);
    else if (model->directed)
        self->method = "the means are those of one upward pass";
    return self;
}

const char *hm_predictor_method(const hm_predictor *self) { return self->method; }

hm_status hm_predict(hm_predictor *self, hm_range rows, const hm_buffer **means, hm_error *error) {
    HM_TRY(hm_batch_load_range(&self->batch, &self->loader, rows, hm_key_at(self->key, 0), error));
    if (self->mean_field) {
        *means = &self->batch.layers[self->layer].mean;
        hm_infer_hidden(&self->batch, self->mean_field, &(hm_pass){0});
    } else {
        *means = hm_conditional_means(&self->batch, self->given, self->layer, hm_key_at(self->key, 1), &self->average);
    }
    return HM_OK;
}
