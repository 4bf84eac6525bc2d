#include "support/family.h"

#include <math.h>
#include <string.h>

#include "base/lookup.h"

enum { WORDS = 3, NODES = MOST_SITE_STATES / 2, REACH = 12 /* deviations */ };

static bool is(const family_layer *layer, const char *units) { return strcmp(layer->units, units) == 0; }
static bool has_variance(const family_layer *layer) { return is(layer, "gaussian") || is(layer, "relu"); }
static bool is_real(const family_layer *layer) {
    return has_variance(layer) || is(layer, "drelu") || is(layer, "nrelu");
}
static int site_size(const family_layer *layer) {
    return is(layer, "softmax") ? layer->states : is(layer, "replicated_softmax") ? WORDS : 1;
}
static double deviation(const family_layer *layer, int unit) { return exp(layer->log_variance[unit] / 2); }
static double log_add(double a, double b) { return fmax(a, b) + log1p(exp(-fabs(a - b))); }
static double next_parameter(double spread) { return spread * (2 * next_number() - 1); }

int family_size(const family_layer *layer) { return layer->sites * site_size(layer); }

family random_family(family_layer visible, family_layer hidden, double spread) {
    family model = {.layers = {visible, hidden}};
    for (int i = 0; i < MOST_IN_LAYER; i++) {
        for (family_layer *layer = model.layers; layer < model.layers + 2; layer++) {
            layer->bias[i] = next_parameter(0.7);
            if (has_variance(layer) && layer == model.layers) layer->log_variance[i] = next_parameter(2);
            if (is(layer, "drelu")) layer->threshold[i] = next_parameter(1), layer->asymmetry[i] = next_parameter(0.5);
        }
        for (int j = 0; j < MOST_IN_LAYER; j++) model.weight[i][j] = next_parameter(spread);
    }
    return model;
}

int family_parameters(family *model, double **parameters) {
    int count = 0;
    for (family_layer *layer = model->layers; layer < model->layers + 2; layer++)
        for (int i = 0; i < family_size(layer); i++) {
            parameters[count++] = &layer->bias[i];
            if (layer->learns_variance) parameters[count++] = &layer->log_variance[i];
            if (is(layer, "drelu"))
                parameters[count++] = &layer->threshold[i], parameters[count++] = &layer->asymmetry[i];
            for (int j = 0; layer == model->layers && j < family_size(layer + 1); j++)
                parameters[count++] = &model->weight[i][j];
        }
    return count;
}

/* The states of a site, or the nodes at which to integrate over it. */
typedef struct {
    int count;
    double values[MOST_SITE_STATES][MOST_IN_LAYER], log_measure[MOST_SITE_STATES];
} site_states;

static double *add_state(site_states *states, double log_measure) {
    states->log_measure[states->count] = log_measure;
    return states->values[states->count++];
}

/* Gauss and Legendre's, on each side of 0. */
static void add_nodes(site_states *states, double reach, bool both_sides) {
    for (int node = 0; node < NODES; node++) {
        double x = cos(M_PI * (node + 0.75) / (NODES + 0.5)), slope = 0;
        for (int step = 0; step < 6; step++) {
            double now = 1, before = 0;
            for (int n = 1; n <= NODES; n++) {
                const double next = ((2 * n - 1) * x * now - (n - 1) * before) / n;
                before = now, now = next;
            }
            slope = NODES * (x * now - before) / (x * x - 1);
            x -= now / slope;
        }
        for (int sign = 1; sign >= (both_sides ? -1 : 1); sign -= 2)
            *add_state(states, log(reach / ((1 - x * x) * slope * slope))) = sign * reach * (x + 1) / 2;
    }
}

static site_states states_of(const family_layer *layer, int site) {
    site_states states = {0};
    const int n = layer->states;
    if (is_real(layer)) add_nodes(&states, REACH * deviation(layer, site), !is(layer, "relu"));
    for (int k = 0; k < 2 && (is(layer, "bernoulli") || is(layer, "spin")); k++)
        *add_state(&states, 0) = is(layer, "spin") ? 2 * k - 1 : k;
    for (int k = 0; k <= n && is(layer, "binomial"); k++) *add_state(&states, 0) = k;
    for (int k = 0; k < n && is(layer, "softmax"); k++) add_state(&states, 0)[k] = 1;
    for (int a = 0; a <= n && is(layer, "replicated_softmax"); a++)
        for (int b = 0; a + b <= n; b++) /* each stands for all orders of its words */
            memcpy(add_state(&states, lgamma(n + 1) - lgamma(a + 1) - lgamma(b + 1) - lgamma(n - a - b + 1)),
                   (double[]){a, b, n - a - b}, WORDS * sizeof(double));
    return states;
}

/* Minus a unit's own energy. */
static double own_term(const family *model, hm_side side, int unit, double value) {
    const family_layer *layer = &model->layers[side];
    const double shown = value / deviation(layer, unit), bias = layer->bias[unit];
    double term =
        bias * shown * (side == HM_HIDDEN && is(model->layers, "replicated_softmax") ? model->layers->states : 1);
    if (has_variance(layer)) term -= (shown * shown + bias * bias) / 2;
    if (is(layer, "binomial"))
        term += lgamma(layer->states + 1) - lgamma(value + 1) - lgamma(layer->states - value + 1);
    if (is(layer, "drelu"))
        term -=
            layer->threshold[unit] * fabs(value) + exp(copysign(1, value) * layer->asymmetry[unit]) * value * value / 2;
    return term;
}

static double input_to(const family *model, hm_side side, int unit, const double *other) {
    double input = 0;
    for (int k = 0; k < family_size(&model->layers[!side]); k++)
        input += (side == HM_HIDDEN ? model->weight[k][unit] : model->weight[unit][k]) * other[k] /
                 deviation(&model->layers[!side], k);
    return input / deviation(&model->layers[side], unit);
}

static void add_powers(family_moments *moments, int unit, double value, double probability) {
    moments->powers[0][unit] += probability * value;
    moments->powers[1][unit] += probability * value * value;
    moments->powers[2][unit] += probability * value * value * value * value;
}

/* Returns the log of the sum over the side's states. */
static double sum_out(const family *model, hm_side side, const site_states *sites, const double *other,
                      family_moments *moments) {
    const family_layer *layer = &model->layers[side];
    const int size = site_size(layer);
    double total = 0;
    for (int site = 0; site < layer->sites; site++) {
        const site_states *states = &sites[site];
        double logs[MOST_SITE_STATES], largest = -INFINITY, sum = 0;
        memcpy(logs, states->log_measure, sizeof logs);
        for (int i = 0, unit = site * size; i < size; i++, unit++) {
            const double input = input_to(model, side, unit, other);
            for (int k = 0; k < states->count; k++)
                logs[k] += own_term(model, side, unit, states->values[k][i]) + input * states->values[k][i];
        }
        for (int k = 0; k < states->count; k++) largest = fmax(largest, logs[k]);
        for (int k = 0; k < states->count; k++) sum += logs[k] = exp(logs[k] - largest);
        for (int k = 0; moments && k < states->count * size; k++)
            add_powers(moments, site * size + k % size, states->values[k / size][k % size], logs[k / size] / sum);
        total += largest + log(sum);
    }
    return total;
}

static void list_sites(const family_layer *layer, site_states *sites) {
    for (int site = 0; site < layer->sites; site++) sites[site] = states_of(layer, site);
}

static double log_weight_given_sites(const family *model, const site_states *hidden, const double *visible,
                                     family_moments *moments) {
    double sum = sum_out(model, HM_HIDDEN, hidden, visible, moments);
    for (int i = 0; i < family_size(model->layers); i++) sum += own_term(model, HM_VISIBLE, i, visible[i]);
    return sum;
}

double family_log_weight(const family *model, const double *visible) {
    site_states hidden[MOST_IN_LAYER];
    list_sites(&model->layers[HM_HIDDEN], hidden);
    return log_weight_given_sites(model, hidden, visible, NULL);
}

/* With `moments`, also adds up those and the pairs, for a model with this log Z. */
static double sum_visible(const family *model, double log_z_known, family_moments *moments,
                          double pairs[MOST_IN_LAYER][MOST_IN_LAYER]) {
    site_states sites[2][MOST_IN_LAYER];
    const family_layer *layer = model->layers;
    const int size = site_size(layer);
    list_sites(layer, sites[HM_VISIBLE]);
    list_sites(layer + 1, sites[HM_HIDDEN]);
    double total = -INFINITY;
    for (int state = 0; state < pow(sites[HM_VISIBLE]->count, layer->sites); state++) {
        double values[MOST_IN_LAYER] = {0}, weight = 0;
        for (int site = 0, rest = state; site < layer->sites; rest /= sites[HM_VISIBLE][site++].count) {
            const site_states *states = &sites[HM_VISIBLE][site];
            memcpy(values + site * size, states->values[rest % states->count], size * sizeof *values);
            weight += states->log_measure[rest % states->count];
        }
        family_moments hidden = {0};
        weight += log_weight_given_sites(model, sites[HM_HIDDEN], values, moments ? &hidden : NULL);
        total = log_add(total, weight);
        for (int i = 0; moments && i < MOST_IN_LAYER; i++) {
            add_powers(moments, i, values[i], exp(weight - log_z_known));
            for (int j = 0; j < MOST_IN_LAYER; j++)
                pairs[i][j] += exp(weight - log_z_known) * values[i] * hidden.powers[0][j];
        }
    }
    return total;
}

double family_log_z(const family *model) { return sum_visible(model, 0, NULL, NULL); }

family_moments family_marginal(const family *model, double pairs[MOST_IN_LAYER][MOST_IN_LAYER]) {
    family_moments moments = {0};
    memset(pairs, 0, sizeof(double[MOST_IN_LAYER][MOST_IN_LAYER]));
    sum_visible(model, family_log_z(model), &moments, pairs);
    return moments;
}

family_moments family_given(const family *model, hm_side side, const double *other) {
    const family_layer *layer = &model->layers[side];
    site_states sites[MOST_IN_LAYER];
    family_moments moments = {0};
    list_sites(layer, sites);
    if (!is(layer, "nrelu")) sum_out(model, side, sites, other, &moments);
    for (int unit = 0; is(layer, "nrelu") && unit < layer->sites; unit++) {
        const double field = layer->bias[unit] + input_to(model, side, unit, other), variance = 1 / (1 + exp(-field));
        for (int k = 0; k < sites[unit].count; k++) {
            const double x = sites[unit].values[k][0];
            const double density = exp(-(x - field) * (x - field) / (2 * variance)) / sqrt(2 * M_PI * variance);
            add_powers(&moments, unit, fmax(x, 0), density * exp(sites[unit].log_measure[k]));
        }
    }
    return moments;
}

void family_some_values(const family_layer *layer, double *values) {
    for (int site = 0; site < layer->sites; site++) {
        const site_states states = states_of(layer, site);
        const double real = (float)(deviation(layer, site) * (next_number() * 2 - !is(layer, "relu")));
        memcpy(values + site * site_size(layer),
               is_real(layer) ? &real : states.values[(int)(next_number() * states.count)],
               site_size(layer) * sizeof *values);
    }
}

static void copy_parameters(const hm_model *model, family *plain, bool to_model) {
    for (int side = 0; side < 2; side++) {
        hm_layer *layer = &model->layers[side];
        family_layer *own = &plain->layers[side];
        double bias[MOST_IN_LAYER] = {0};
        if (has_variance(own)) copy_row(&layer->log_variance, 0, own->log_variance, to_model);
        if (is(own, "drelu")) copy_row(&layer->own.terms[1], 0, own->threshold, to_model);
        if (is(own, "drelu")) copy_row(&layer->asymmetry, 0, own->asymmetry, to_model);
        for (int i = 0; i < layer->size; i++) bias[i] = own->bias[i] * deviation(own, i);
        copy_row(&layer->bias, 0, bias, to_model);
        for (int i = 0; i < layer->size; i++) own->bias[i] = bias[i] / deviation(own, i);
    }
    for (int i = 0; i < model->layers->size; i++)
        copy_row(hm_weights_matrix(model->connections->weights), i, plain->weight[i], to_model);
}

hm_model *model_of_family(const family *plain) {
    hm_model *model = HM_NEW(&arena, hm_model, 1);
    *model = (hm_model){HM_NEW(&arena, hm_layer, 2), HM_NEW(&arena, hm_connection, 1), .layer_count = 2,
                        .connection_count = 1};
    for (int side = 0; side < 2; side++) {
        const family_layer *own = &plain->layers[side];
        model->layers[side] = (hm_layer){side ? "h" : "v",
                                         HM_LOOK_UP(hm_unit_types, own->units),
                                         hm_vector_shape(family_size(own)),
                                         side,
                                         .states = is(own, "replicated_softmax") ? 0 : own->states,
                                         .learns_variance = own->learns_variance};
    }
    *model->connections = (hm_connection){hm_connection_types[0], .lower = 0, .upper = 1};
    hm_model_allocate(&arena, model);
    family copy = *plain;
    copy_parameters(model, &copy, true);
    ck_assert(hm_model_refresh(model));
    model->layers->mean_length = (float)plain->layers->states;
    for (int i = 0; model->layers->lengths && i < HM_LENGTH_QUANTILES; i++)
        model->layers->lengths[i] = plain->layers->states;
    return model;
}

family family_of_model(const family *like, const hm_model *model) {
    family plain = *like;
    copy_parameters(model, &plain, false);
    return plain;
}

hm_dataset dataset_of_family(const hm_model *model, const double (*values)[MOST_IN_LAYER], int rows, int count) {
    const int64_t size = model->layers->size;
    const bool spins = strcmp(model->layers->units->name, "spin") == 0;
    float *floats = HM_NEW(&arena, float, (count * size));
    for (int64_t i = 0; i < count * size; i++) {
        const double value = values[i / size % rows][i % size];
        floats[i] = (float)(spins ? value > 0 : value);
    }
    return dataset_of(model, floats, count);
}
