#include "evaluate/couplings.h"

#include <math.h>

#include "evaluate/scorer.h"
#include "infer/conditional.h"

/* Cov(h | v) is the slope of the means along the fields, which every type of unit has. It is taken between these. */
static const float NUDGES[] = {0x1p-7F, -0x1p-7F};

typedef struct {
    hm_batch batch;
    hm_loader loader;
    int layer;
    int64_t units, group; /* only units of one group vary together */
    hm_buffer *fields, shift;
    float *row;
} responder;

hm_site_pair hm_pair_at(int64_t sites, int64_t number) {
    int64_t first = 0;
    for (; number >= sites - 1 - first; first++) number -= sites - 1 - first;
    return (hm_site_pair){first, first + 1 + number};
}

static int64_t number_of(int64_t sites, hm_site_pair pair) {
    return hm_pair_count(sites) - hm_pair_count(sites - pair.first) + pair.second - pair.first - 1;
}

static double share_of_row(const hm_dataset *data, int64_t row) {
    const double *before = data->weights_before;
    return before ? (before[row + 1] - before[row]) / before[data->rows] : 1 / (double)data->rows;
}

/* Adds to each unit's covariance with this member of its group. */
static void add_response(responder *self, int64_t member, float nudge, double *covariances) {
    hm_batch *batch = &self->batch;
    for (int64_t i = 0; i < self->units; i++) self->row[i] = i % self->group == member ? nudge : 0;
    hm_buffer_write(&self->shift, (hm_range){0, 1}, self->row);
    hm_layer_update update = hm_batch_plain_update(batch, self->layer);
    update.lengths = NULL; /* the fields have them */
    update.means = &batch->layers[self->layer].mean;
    hm_kernel_update_shifted(&update, &self->fields[self->layer], &self->shift, 0);
    for (int64_t r = 0; r < batch->rows.count; r++) {
        const double factor = share_of_row(self->loader.data, batch->rows.first + r) / (2 * nudge);
        hm_buffer_read(update.means, (hm_range){r, 1}, self->row);
        for (int64_t i = 0; i < self->units; i++) covariances[i * self->group + member] += factor * self->row[i];
    }
}

static hm_status add_rows(responder *self, hm_range share, hm_key key, double *covariances, hm_error *error) {
    for (int64_t done = 0; done < share.count; done += HM_SLAB_ROWS) {
        const hm_range rows = {share.first + done, hm_min(HM_SLAB_ROWS, share.count - done)};
        HM_TRY(hm_batch_load_range(&self->batch, &self->loader, rows, hm_key_at(key, 0), error));
        hm_batch_fill_gaps(&self->batch, HM_SETTLING_SWEEPS, hm_key_at(key, 1));
        hm_batch_update(&self->batch, HM_HIDDEN, &(hm_pass){.unrounded = true, .fields = self->fields});
        for (int64_t member = 0; member < self->group; member++)
            for (size_t i = 0; i < HM_COUNT(NUDGES); i++) add_response(self, member, NUDGES[i], covariances);
    }
    return HM_OK;
}

static void centre_weights(hm_couplings *self, const hm_buffer *matrix, float *site) {
    for (int64_t i = 0; i < self->sites; i++) {
        double *centred = self->weights + i * self->states * self->hidden;
        hm_buffer_read(matrix, (hm_range){i * self->states, self->states}, site);
        for (int64_t unit = 0; unit < self->hidden; unit++) {
            double sum = 0;
            for (int64_t k = 0; k < self->states; k++) sum += site[k * self->hidden + unit];
            for (int64_t k = 0; k < self->states; k++)
                centred[k * self->hidden + unit] = site[k * self->hidden + unit] - sum / (double)self->states;
        }
    }
}

static double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

static hm_status find_factors(hm_arena *scratch, const hm_cluster *cluster, const hm_model *model,
                              const hm_connection *connection, const hm_dataset *data, hm_key key, hm_couplings *self,
                              hm_error *error) {
    const hm_layer *hidden = &model->layers[connection->upper];
    const int64_t units = hidden->size, group = hidden->units->are_grouped ? hidden->states : 1, count = units * group;
    responder response = {hm_batch_new(scratch, model, data, HM_FOR_RESULTS, (hm_range){0, HM_SLAB_ROWS}),
                          hm_loader_new(scratch, data, HM_SLAB_ROWS),
                          connection->upper,
                          units,
                          group,
                          HM_NEW(scratch, hm_buffer, model->layer_count),
                          hm_buffer_new(scratch, HM_REALS, 1, units),
                          HM_NEW(scratch, float, (self->states * units))};
    if (response.fields) response.fields[connection->upper] = hm_buffer_new(scratch, HM_REALS, HM_SLAB_ROWS, units);
    double *own = HM_NEW(scratch, double, count), *all = HM_NEW(scratch, double, (count * cluster->size));
    hm_status status = hm_arena_check(scratch, error);
    if (status == HM_OK) status = add_rows(&response, hm_cluster_share(cluster, data->rows), key, own, error);
    HM_TRY(hm_cluster_agree(cluster, status, error));
    hm_cluster_join(cluster, own, all, cluster->size, (size_t)count * sizeof *own);
    for (int64_t i = count; i < count * cluster->size; i++) all[i % count] += all[i];
    centre_weights(self, hm_weights_matrix(connection->weights), response.row);
    for (int64_t at = 0; at < self->sites * self->states * units; at++)
        self->weighted[at] = dot(self->weights + at / group * group, all + at % units * group, group);
    return HM_OK;
}

static void remove_mean(double *values, int64_t count, int64_t stride) {
    double sum = 0;
    for (int64_t k = 0; k < count; k++) sum += values[k * stride];
    for (int64_t k = 0; k < count; k++) values[k * stride] -= sum / (double)count;
}

/* `site` has room for a site's rows. */
static void centre_lateral(hm_couplings *self, const hm_buffer *matrix, float *site) {
    const int64_t states = self->states;
    double *block = self->lateral;
    for (int64_t first = 0; first < self->sites; first++) {
        hm_buffer_read(matrix, (hm_range){first * states, states}, site);
        for (int64_t second = first + 1; second < self->sites; second++, block += states * states) {
            for (int64_t at = 0; at < states * states; at++)
                block[at] = site[at / states * matrix->columns + second * states + at % states];
            for (int64_t k = 0; k < states; k++) remove_mean(block + k * states, states, 1);
            for (int64_t k = 0; k < states; k++) remove_mean(block + k, states, states);
        }
    }
}

void hm_couplings_block(const hm_couplings *self, hm_site_pair pair, double *block) {
    const int64_t states = self->states, hidden = self->hidden;
    const double *lateral = self->lateral ? self->lateral + number_of(self->sites, pair) * states * states : NULL;
    for (int64_t a = pair.first * states; a < (pair.first + 1) * states; a++)
        for (int64_t b = pair.second * states; b < (pair.second + 1) * states; b++)
            *block++ =
                dot(self->weighted + a * hidden, self->weights + b * hidden, hidden) + (lateral ? *lateral++ : 0);
}

static hm_status find_norms(hm_arena *scratch, const hm_cluster *cluster, hm_couplings *self, hm_error *error) {
    const int64_t pairs = hm_pair_count(self->sites), size = self->states * self->states;
    const hm_range share = hm_cluster_share(cluster, pairs);
    double *own = HM_NEW(scratch, double, share.count), *block = HM_NEW(scratch, double, size);
    HM_TRY(hm_cluster_agree(cluster, hm_arena_check(scratch, error), error));
    for (int64_t i = 0; i < share.count; i++) {
        hm_couplings_block(self, hm_pair_at(self->sites, share.first + i), block);
        own[i] = sqrt(dot(block, block, size));
    }
    hm_cluster_join(cluster, own, self->norms, pairs, sizeof *own);
    const double *norm = self->norms;
    for (int64_t first = 0; first < self->sites; first++)
        for (int64_t second = first + 1; second < self->sites; second++, norm++) {
            self->site_means[first] += *norm / (double)(self->sites - 1);
            self->site_means[second] += *norm / (double)(self->sites - 1);
            self->mean += *norm / (double)pairs;
        }
    return HM_OK;
}

hm_status hm_couplings_find(hm_arena *arena, const hm_cluster *cluster, const hm_model *model, int layer,
                            const hm_dataset *data, hm_key key, hm_couplings *self, hm_error *error) {
    const hm_connection *connection = model->connections;
    const hm_connection *lateral = hm_model_lateral(model, layer);
    while (connection->lower != layer) connection++;
    const hm_layer *input = &model->layers[layer];
    const int64_t sites = hm_layer_sites(input), hidden = hm_model_side_size(model, HM_HIDDEN);
    *self =
        (hm_couplings){sites,
                       input->states,
                       hidden,
                       HM_NEW(arena, double, (input->size * hidden)),
                       HM_NEW(arena, double, (input->size * hidden)),
                       lateral ? HM_NEW(arena, double, (hm_pair_count(sites) * input->states * input->states)) : NULL,
                       HM_NEW(arena, double, hm_pair_count(sites)),
                       .site_means = HM_NEW(arena, double, sites)};
    float *site = HM_NEW(arena, float, (input->states * input->size));
    HM_TRY(hm_cluster_agree(cluster, hm_arena_check(arena, error), error));
    if (lateral) centre_lateral(self, hm_weights_matrix(lateral->weights), site);
    hm_arena scratch = {0};
    hm_status status = hidden ? find_factors(&scratch, cluster, model, connection, data, key, self, error) : HM_OK;
    if (status == HM_OK) status = find_norms(&scratch, cluster, self, error);
    hm_arena_free(&scratch);
    return status;
}

double hm_couplings_average_product(const hm_couplings *self, hm_site_pair pair) {
    return self->mean > 0 ? self->site_means[pair.first] * self->site_means[pair.second] / self->mean : 0;
}
