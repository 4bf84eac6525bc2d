#include "infer/ladder.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

/* Before distances are measured. */
enum { FEWEST_TRIES = 128 };
/* Keeps chance from steering a ladder in which nearly every swap is taken. */
static const double LEAST_DISTANCE = 0.02;

static int64_t replica_count(const hm_ladder *ladder) { return ladder->ladders.count * ladder->rungs; }

hm_ladder *hm_ladder_new(hm_arena *arena, const hm_cluster *cluster, const hm_model *model, hm_batch_use use,
                         int64_t ladders, int rungs) {
    hm_ladder *ladder = HM_NEW(arena, hm_ladder, 1);
    if (!ladder) return NULL;
    const int64_t count = ladders * rungs;
    const hm_range held = hm_cluster_share(cluster, count);
    *ladder = (hm_ladder){
        .cluster = cluster,
        .rungs = rungs,
        .ladders = {0, ladders},
        .held = held,
        .replicas = hm_batch_new(arena, model, NULL, use, held),
        .gains = HM_NEW(arena, double, held.count),
        .all_gains = HM_NEW(arena, double, count),
        .rung_of = HM_NEW(arena, int32_t, count),
        .replica_on = HM_NEW(arena, int32_t, count),
        .ends_reached = HM_NEW(arena, int64_t, count),
        .recent = HM_NEW(arena, hm_swap_count, rungs - 1),
        .unread = HM_NEW(arena, hm_swap_count, rungs - 1),
        .betas = HM_NEW(arena, float, rungs),
        .distances = HM_NEW(arena, double, rungs - 1),
        .swap_rates = HM_NEW(arena, double, rungs - 1),
    };
    return ladder;
}

void hm_ladder_register(hm_ladder *ladder, hm_registry *state) {
    const hm_shape by_replica = hm_matrix_shape(ladder->ladders.count, ladder->rungs),
                   by_pair = hm_matrix_shape(ladder->rungs - 1, 2), by_rung = hm_vector_shape(ladder->rungs);
    const hm_entry entries[] = {
        {"/state/ladder/rung", by_replica, .values = ladder->rung_of, .type = HM_INT32},
        {"/state/ladder/ends_reached", by_replica, .values = ladder->ends_reached, .type = HM_INT64},
        {"/state/ladder/recent_swaps", by_pair, .values = ladder->recent, .type = HM_INT64},
        {"/state/ladder/unreported_swaps", by_pair, .values = ladder->unread, .type = HM_INT64},
        {"/state/ladder/beta", by_rung, .values = ladder->betas, .type = HM_FLOAT32},
        {"/state/ladder/taken_at", by_rung, .values = ladder->taken_at, .type = HM_INT64},
    };
    for (size_t i = 0; i < HM_COUNT(entries); i++)
        if (entries[i].values) hm_register(state, entries[i]);
    hm_register_counter(state, "/state/ladder/round", &ladder->round);
    const hm_model *model = ladder->replicas.model;
    for (int i = 0; ladder->replicas.layers && i < model->layer_count; i++)
        if (!model->layers[i].summed)
            hm_register(state, (hm_entry){hm_format(state->arena, "/state/chains/%s", model->layers[i].name),
                                          hm_matrix_shape(replica_count(ladder), model->layers[i].size), .split = true,
                                          .buffer = &ladder->replicas.layers[i].state});
}

hm_status hm_ladder_restore(hm_ladder *ladder, hm_error *error) {
    for (int64_t i = 0; i < replica_count(ladder); i++) ladder->replica_on[i] = -1;
    for (int64_t i = 0; i < replica_count(ladder); i++) {
        int32_t *replica_on = ladder->replica_on + (i - i % ladder->rungs);
        const int32_t rung = ladder->rung_of[i];
        if (rung < 0 || rung >= ladder->rungs || replica_on[rung] >= 0)
            return hm_fail(error, HM_BAD_INPUT, "the saved ladder does not have one replica on each rung");
        replica_on[rung] = (int32_t)i;
    }
    hm_batch_measure_lengths(&ladder->replicas);
    return HM_OK;
}

void hm_ladder_reset(hm_ladder *ladder, hm_range ladders) {
    ladder->ladders = ladders;
    ladder->held = hm_cluster_share(ladder->cluster, replica_count(ladder));
    hm_batch_move(&ladder->replicas,
                  (hm_range){ladders.first * ladder->rungs + ladder->held.first, ladder->held.count});
    ladder->round = 0;
    for (int64_t i = 0; i < replica_count(ladder); i++) {
        ladder->rung_of[i] = (int32_t)(i % ladder->rungs);
        ladder->replica_on[i] = (int32_t)i;
    }
    hm_ladder_forget(ladder);
}

void hm_ladder_forget(hm_ladder *ladder) {
    for (int64_t i = 0; i < replica_count(ladder); i++) ladder->ends_reached[i] = 0;
    for (int pair = 0; pair < ladder->rungs - 1; pair++)
        ladder->recent[pair] = ladder->unread[pair] = (hm_swap_count){0};
}

void hm_ladder_space_evenly(hm_ladder *ladder) {
    for (int rung = 0; rung < ladder->rungs; rung++) ladder->betas[rung] = (float)rung / (float)(ladder->rungs - 1);
}

int hm_ladder_partner(const hm_ladder *ladder, int rung) {
    const int partner = (rung ^ ladder->round) & 1 ? rung - 1 : rung + 1;
    return partner < 0 || partner == ladder->rungs ? rung : partner;
}

/* Metropolis's rule. Since 1 + x <= e^x <= 1 / (1 - x), few choices need the exponential. NaN is never taken. */
static bool is_taken(double gain, hm_key key) {
    const double uniform = (double)(key.high >> 11) * 0x1p-53;
    return uniform < 1 + gain || (uniform * (1 - gain) < 1 && uniform < hm_exp(gain));
}

static void swap_within(hm_ladder *ladder, int32_t *replica_on, hm_key key) {
    for (int pair = (int)(ladder->round & 1); pair + 1 < ladder->rungs; pair += 2) {
        const int32_t lower = replica_on[pair], upper = replica_on[pair + 1];
        const bool taken = is_taken(ladder->all_gains[lower] + ladder->all_gains[upper], hm_key_at(key, pair));
        ladder->recent[pair].tried++;
        ladder->unread[pair].tried++;
        if (!taken) continue;
        ladder->recent[pair].taken++;
        ladder->unread[pair].taken++;
        replica_on[pair] = upper;
        replica_on[pair + 1] = lower;
        ladder->rung_of[upper]--;
        ladder->rung_of[lower]++;
    }
    int64_t *at_bottom = &ladder->ends_reached[replica_on[0]];
    int64_t *at_top = &ladder->ends_reached[replica_on[ladder->rungs - 1]];
    *at_bottom += *at_bottom % 2 == 0;
    *at_top += *at_top % 2 == 1;
}

void hm_ladder_swap(hm_ladder *ladder, hm_key key) {
    hm_cluster_join(ladder->cluster, ladder->gains, ladder->all_gains, replica_count(ladder), sizeof(double));
    memset(ladder->gains, 0, (size_t)ladder->held.count * sizeof(double));
    for (int64_t i = 0; i < ladder->ladders.count; i++)
        swap_within(ladder, ladder->replica_on + i * ladder->rungs, hm_key_at(key, ladder->ladders.first + i));
    ladder->round++;
}

/* Where gains are normal, the share refused is erf(distance), and erf(x)^2 is near to 1 - exp(-4 x^2 / pi). */
const double *hm_ladder_measure(hm_ladder *ladder, int rounds) {
    if (ladder->round % rounds != 0 || ladder->recent->tried < FEWEST_TRIES) return NULL;
    for (int pair = 0; pair < ladder->rungs - 1; pair++) {
        const hm_swap_count count = ladder->recent[pair];
        const double refused = (double)(count.tried - count.taken) / (double)(count.tried + 1);
        ladder->distances[pair] = LEAST_DISTANCE + sqrt(fmax(0, -hm_log(1 - refused * refused)));
        ladder->recent[pair] = (hm_swap_count){0};
    }
    return ladder->distances;
}

int64_t hm_ladder_round_trips(const hm_ladder *ladder, int64_t replica) {
    return hm_max(0, ladder->ends_reached[replica] - 1) / 2;
}

hm_ladder_reading hm_ladder_read(hm_ladder *ladder) {
    hm_ladder_reading reading = {ladder->rungs, ladder->betas, ladder->taken_at, ladder->swap_rates, 0};
    for (int pair = 0; pair < ladder->rungs - 1; pair++) {
        const hm_swap_count count = ladder->unread[pair];
        ladder->swap_rates[pair] = count.tried ? (double)count.taken / (double)count.tried : NAN;
        ladder->unread[pair] = (hm_swap_count){0};
    }
    for (int64_t i = 0; i < replica_count(ladder); i++) reading.round_trips += hm_ladder_round_trips(ladder, i);
    return reading;
}
