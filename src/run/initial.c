#include "run/initial.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

#include "data/source.h"
#include "kernel/lateral.h"
#include "learn/memories.h"
#include "run/graph.h"

hm_status hm_shape_from_init(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error) {
    for (int i = 0; i < model->connection_count; i++) {
        hm_layer *lower = &model->layers[model->connections[i].lower];
        if (lower->shape.axes) continue;
        const hm_source *weight = hm_initial_weights(job, model, i);
        if (!weight->file) continue;
        hm_reader *reader = NULL;
        HM_TRY(hm_source_open(arena, weight, 0, &reader, error));
        lower->shape = hm_vector_shape(hm_min(hm_reader_shape(reader)->size[0], HM_MAX_UNITS));
        hm_reader_close(reader);
    }
    for (int i = 0; i < job->pathway_count; i++)
        if (!model->layers[i].shape.axes)
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: the size of \"%s\" is unknown; give data, a shape, or init weights",
                           job->pathways[i].place, model->layers[i].name);
    return HM_OK;
}

/* A bias may have any shape that holds its values. Weights must be lower units x upper units. */
static hm_status check_shape(const hm_shape *shape, const hm_buffer *buffer, bool is_bias, hm_error *error) {
    const int64_t rows = shape->size[0], columns = hm_shape_product(shape, 1);
    if (is_bias ? rows * columns == buffer->columns : rows == buffer->rows && columns == buffer->columns) return HM_OK;
    if (is_bias)
        return hm_fail(error, HM_BAD_INPUT, "holds %" PRId64 " values, but the layer has %" PRId64 " units",
                       rows * columns, buffer->columns);
    return hm_fail(error, HM_BAD_INPUT,
                   "is %" PRId64 " x %" PRId64 ", but the weights are lower units x upper units, %" PRId64 " x %" PRId64
                   "%s",
                   rows, columns, buffer->rows, buffer->columns,
                   columns == buffer->rows && rows == buffer->columns ? "; transpose it" : "");
}

static hm_status check_finite(const float *values, int64_t count, int64_t row, hm_error *error) {
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return hm_fail(error, HM_BAD_INPUT, "row %" PRId64 ", column %" PRId64 " (counted from 0) is not finite",
                           row, i);
    return HM_OK;
}

/* `row` has room for a row of the buffer. Does nothing if the source is left out. */
static hm_status import(hm_arena *arena, const hm_source *source, hm_buffer *buffer, bool is_bias, float *row,
                        uint64_t *fingerprint, hm_error *error) {
    if (!source->file) return HM_OK;
    hm_reader *reader = NULL;
    HM_TRY(hm_source_open(arena, source, is_bias ? 0 : buffer->columns, &reader, error));
    const hm_shape *shape = hm_reader_shape(reader);
    hm_status status = check_shape(shape, buffer, is_bias, error), reading = HM_OK;
    for (int64_t r = 0; status == HM_OK && r < buffer->rows; r++) {
        reading = hm_reader_next(reader, row, is_bias ? shape->size[0] : 1, error);
        status = reading == HM_OK ? check_finite(row, buffer->columns, r, error) : reading;
        hm_buffer_write(buffer, (hm_range){r, 1}, row);
        *fingerprint = XXH3_64bits_withSeed(row, (size_t)buffer->columns * sizeof *row, *fingerprint);
    }
    if (status != HM_OK && reading == HM_OK) hm_error_prefix(error, "%s", hm_reader_path(reader));
    if (status != HM_OK) hm_error_prefix(error, "%s", source->place);
    hm_reader_close(reader);
    return status;
}

/* Weights that a program has made symmetric may differ in their last digits. */
static hm_status check_lateral(const hm_layer *layer, const float *matrix, hm_error *error) {
    const int64_t size = layer->size, site = hm_layer_site_size(layer);
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j <= i; j++) {
            const float one = matrix[i * size + j], other = matrix[j * size + i];
            const bool within = i / site == j / site;
            if (within ? one == 0 && other == 0 : fabsf(one - other) <= 1e-5F * (1 + fabsf(one))) continue;
            return hm_fail(error, HM_BAD_INPUT,
                           "lateral weights must be %s, but row %" PRId64 ", column %" PRId64
                           " (counted from 0) is %g, and its mirror %g",
                           within ? "0 within a site" : "symmetric", i, j, one, other);
        }
    return HM_OK;
}

static hm_status tie_imported(const hm_source *source, const hm_layer *layer, hm_weights *weights, hm_error *error) {
    hm_arena scratch = {0};
    float *matrix = HM_NEW(&scratch, float, (layer->size * layer->size));
    if (!matrix) return hm_out_of_memory(error);
    hm_buffer_read(hm_weights_matrix(weights), (hm_range){0, layer->size}, matrix);
    const hm_status status = check_lateral(layer, matrix, error);
    if (status != HM_OK) hm_error_prefix(error, "%s", source->place);
    hm_arena_free(&scratch);
    hm_weights_refresh(weights);
    hm_weights_tie(weights, hm_layer_site_size(layer));
    return status;
}

/* float32 keeps too few digits of a state that is far from 0. */
static hm_status check_near_zero(const hm_job_pathway *pathway, const hm_layer *layer, const hm_column *columns,
                                 hm_error *error) {
    for (int64_t i = 0; layer->units->have_deviation && i < layer->size; i++) {
        const hm_column column = layer->units->smooth(columns[i], layer->states);
        if (fabs(column.mean) > 100 * sqrt(column.variance))
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: column %" PRId64
                           " (counted from 0) of \"%s\" has the mean %g and the deviation %g, which is too far from 0 "
                           "to be modelled precisely; add `standardize`, over each value, to `preprocess`",
                           pathway->place, i, layer->name, column.mean, sqrt(columns[i].variance));
    }
    return HM_OK;
}

/* Real values need not be near 0, so random weights could saturate the hidden units. Their biases make up for that.
 * Binary ones also start mostly off: at even odds they can only flatten the data's tails, and learn little. */
static hm_status centre_hidden_fields(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error) {
    int last_upper = -1;
    for (int i = 0; model->knows_data && i < model->connection_count; i++) {
        const hm_connection *connection = &model->connections[i];
        hm_layer *lower = &model->layers[connection->lower], *upper = &model->layers[connection->upper];
        if (!lower->data_variance.data || hm_initial_weights(job, model, i)->file ||
            hm_job_layer_of(job, connection->upper)->bias.file)
            continue;
        hm_buffer state = hm_buffer_new(arena, HM_REALS, 1, lower->size);
        hm_input *input = connection->type->input_new(arena, connection->weights, HM_UPWARD, &state);
        HM_TRY(hm_arena_check(arena, error));
        if (connection->upper != last_upper && upper->units->formula == HM_FORMULA_BERNOULLI)
            hm_buffer_fill(&upper->bias, -3);
        last_upper = connection->upper;
        hm_kernel_blend(&state, 0, &lower->data_mean, -1);
        hm_kernel_scale_columns(&state, &lower->deviation, true);
        hm_kernel_update(&(hm_layer_update){
            .rows = 1, .inputs = &input, .input_count = 1, .own = upper->own.terms, .fields = upper->own.terms});
        hm_layer_commit(upper);
    }
    return HM_OK;
}

static hm_status fit_lengths(hm_arena *arena, const hm_dataset *train, int index, hm_layer *layer, hm_error *error) {
    int64_t *tally = HM_NEW(arena, int64_t, HM_LONGEST_ROW + 1);
    HM_TRY(hm_arena_check(arena, error));
    HM_TRY(hm_dataset_lengths(train, index, NULL, tally, error));
    hm_layer_fit_lengths(layer, tally);
    return HM_OK;
}

hm_status hm_initialise(hm_arena *arena, const hm_job *job, const hm_dataset *train, hm_model *model,
                        uint64_t *fingerprint, hm_error *error) {
    float *row = HM_NEW(arena, float, hm_model_widest_layer(model));
    hm_column *columns = HM_NEW(arena, hm_column, hm_model_widest_layer(model));
    HM_TRY(hm_arena_check(arena, error));
    *fingerprint = 0;
    for (int i = 0; i < job->pathway_count; i++) {
        hm_layer *layer = &model->layers[i];
        if (model->knows_data) {
            HM_TRY(hm_dataset_describe(train, i, columns, error));
            HM_TRY(check_near_zero(&job->pathways[i], layer, columns, error));
            hm_layer_fit(layer, columns);
            if (layer->units->have_lengths) HM_TRY(fit_lengths(arena, train, i, layer, error));
        }
        const char *rule = job->pathways[i].lateral.rule;
        if (rule && hm_store_memories(model, i, train, rule, error) != HM_OK) {
            hm_error_prefix(error, "%s", job->pathways[i].place);
            return error->status;
        }
        HM_TRY(import(arena, &job->pathways[i].bias, &layer->bias, true, row, fingerprint, error));
        HM_TRY(import(arena, &job->pathways[i].log_variance, &layer->log_variance, true, row, fingerprint, error));
    }
    for (int i = 0; i < model->connection_count; i++) {
        const hm_source *weights = hm_initial_weights(job, model, i);
        if (!weights->file) hm_model_randomise(model, i, job->seed);
        HM_TRY(
            import(arena, weights, hm_weights_matrix(model->connections[i].weights), false, row, fingerprint, error));
        if (weights->file && hm_is_lateral(&model->connections[i]))
            HM_TRY(tie_imported(weights, &model->layers[model->connections[i].lower], model->connections[i].weights,
                                error));
    }
    for (int i = job->pathway_count; i < model->layer_count; i++) {
        const hm_job_layer *asked = hm_job_layer_of(job, i);
        hm_layer *layer = &model->layers[i];
        HM_TRY(import(arena, &asked->bias, &layer->bias, true, row, fingerprint, error));
        HM_TRY(import(arena, &asked->threshold, &layer->own.terms[1], true, row, fingerprint, error));
        HM_TRY(import(arena, &asked->asymmetry, &layer->asymmetry, true, row, fingerprint, error));
    }
    if (!hm_model_refresh(model))
        return hm_fail(error, HM_BAD_INPUT, "%s: the initial variances or asymmetries are too large or too small",
                       job->pathways->place);
    HM_TRY(centre_hidden_fields(arena, job, model, error));
    for (int i = job->pathway_count; i < model->layer_count; i++) {
        hm_layer *layer = &model->layers[i];
        if (!layer->is_middle) continue;
        hm_kernel_blend(&layer->upward_bias, 0, layer->own.terms, model->directed ? 1 : 0.5F);
        HM_TRY(
            import(arena, &hm_job_layer_of(job, i)->upward_bias, &layer->upward_bias, true, row, fingerprint, error));
    }
    return HM_OK;
}
