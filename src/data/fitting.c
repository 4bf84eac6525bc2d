#include "data/fitting.h"

#include <math.h>

enum { SLAB_ROWS = 1024, SLAB_VALUES = 1 << 22 };

typedef struct {
    hm_supply supply;
    hm_loader loader;
    int layer;
    hm_range share;
    int64_t done;      /* rows of the share */
    hm_runner *runner; /* for the steps that have been fitted since the rows were read; or NULL */
    float *stored, *values;
} training_rows;

static hm_status next_slab(hm_supply *supply, int64_t index, const float **values, int64_t *rows, hm_error *error) {
    training_rows *self = (training_rows *)supply;
    const hm_dataset *data = self->loader.data;
    const hm_encoding encoding = data->matrices[self->layer]->encoding;
    if (index == 0) self->done = 0;
    const int64_t first = self->share.first + self->done;
    for (*rows = 0; *rows < supply->most_rows && self->done < self->share.count; self->done++)
        if (hm_dataset_stored_row(data, self->layer, self->share.first + self->done) >= 0)
            self->loader.rows[(*rows)++] = self->share.first + self->done;
    HM_TRY(hm_loader_fetch(&self->loader, *rows, error));
    for (int64_t r = 0; r < *rows; r++)
        hm_row_values(encoding, self->loader.fetched[self->layer][r], NAN, self->stored + r * encoding.columns);
    *values = self->runner ? self->values : self->stored;
    if (!self->runner) return HM_OK;
    return hm_runner_apply(self->runner, &(hm_runner_input){self->stored, .rows = {first, *rows}}, self->values, error);
}

static hm_status fit_next(hm_arena *scratch, const hm_cluster *cluster, const hm_dataset *train, int layer,
                          hm_pipeline *pipeline, hm_error *error) {
    const hm_matrix *matrix = train->matrices[layer];
    const int ready = hm_pipeline_ready(pipeline);
    const int64_t columns = hm_shape_product(hm_pipeline_shape(pipeline, ready), 0);
    const int64_t rows = hm_min(SLAB_ROWS, hm_divide_up(SLAB_VALUES, hm_max(columns, matrix->encoding.columns)));
    training_rows self = {{columns, rows, next_slab},
                          hm_loader_of_layer(scratch, train, layer, rows),
                          layer,
                          hm_cluster_share(cluster, train->rows),
                          .stored = HM_NEW(scratch, float, rows * matrix->encoding.columns)};
    if (ready > matrix->steps) {
        self.runner = hm_runner_new(scratch, pipeline, (hm_range){matrix->steps, ready - matrix->steps}, true);
        self.values = HM_NEW(scratch, float, rows *columns);
    }
    HM_TRY(hm_cluster_agree(cluster, hm_arena_check(scratch, error), error));
    return hm_pipeline_fit_next(pipeline, cluster, &self.supply, error);
}

hm_status hm_fit_pipeline(const hm_cluster *cluster, const hm_dataset *train, int layer, hm_pipeline *pipeline,
                          hm_error *error) {
    hm_status status = HM_OK;
    while (status == HM_OK && hm_pipeline_ready(pipeline) < hm_pipeline_length(pipeline)) {
        hm_arena scratch = {0};
        status = fit_next(&scratch, cluster, train, layer, pipeline, error);
        hm_arena_free(&scratch);
    }
    return status;
}
