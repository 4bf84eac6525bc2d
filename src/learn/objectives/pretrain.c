/* Greedy pretraining (Hinton, Osindero and Teh 2006) is the likelihood objective on the view of one layer. */
#include "learn/trainer.h"
#include "model/views.h"

enum { FITTING_ROWS = 256 };

/* A middle layer starts, as an input does, with the bias of independent units like its rows. Every rank fits the same.
 */
static hm_status fit_biases(hm_arena *arena, const hm_trainer *trainer, hm_error *error) {
    const hm_model *view = trainer->model;
    hm_batch rows = hm_batch_new(arena, view, NULL, HM_FOR_STATISTICS, (hm_range){0, FITTING_ROWS});
    hm_loader loader = hm_loader_new(arena, trainer->loader.data, FITTING_ROWS);
    float *row = HM_NEW(arena, float, hm_model_widest_layer(view));
    hm_column *columns = HM_NEW(arena, hm_column, hm_model_widest_layer(view));
    HM_TRY(hm_arena_check(arena, error));
    HM_TRY(hm_batch_load_any(&rows, &loader, hm_key_at(hm_trainer_key(trainer, HM_FOR_STARTING), -1), error));
    for (int i = 0; i < view->layer_count; i++) {
        hm_layer *layer = &view->layers[i];
        if (layer->side != HM_VISIBLE || !hm_view_is_middle(view, i)) continue;
        hm_batch_describe(&rows, i, row, columns);
        for (int64_t unit = 0; unit < layer->size; unit++) columns[unit].variance = 1; /* as a hidden unit's is */
        hm_own fitted = hm_own_new(arena, layer);
        HM_TRY(hm_arena_check(arena, error));
        hm_layer_fit_own(layer, columns, &fitted);
        hm_kernel_blend(layer->own.terms, 0, fitted.terms, layer->doubled ? 0.5F : 1);
        hm_layer_commit(layer);
    }
    return HM_OK;
}

static hm_status start(hm_trainer *trainer, hm_error *error) {
    hm_arena scratch = {0};
    const hm_status status = fit_biases(&scratch, trainer, error);
    hm_arena_free(&scratch);
    return status;
}

static void gather(hm_trainer *trainer) { hm_objective_likelihood.gather(trainer); }

static void conclude(hm_trainer *trainer) { hm_view_assemble(trainer->model); }

const hm_objective hm_objective_pretrain = {.name = "pretrain", .start = start, .gather = gather, .conclude = conclude};
