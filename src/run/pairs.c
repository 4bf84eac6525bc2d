#include "run/pairs.h"

#include <inttypes.h>

#include "data/pairing.h"

hm_status hm_inputs_pair(hm_inputs *inputs, const hm_feed *feeds, int count, hm_dataset *data, hm_error *error) {
    const hm_context *context = inputs->context;
    hm_pairing_begin(data);
    int32_t **joins = HM_NEW(inputs->arena, int32_t *, data->layer_count);
    int64_t *used = HM_NEW(inputs->arena, int64_t, count);
    for (int layer = 0; joins && layer < count; layer++) joins[layer] = HM_NEW(inputs->arena, int32_t, data->records);
    HM_TRY(hm_agree(context, hm_arena_check(inputs->arena, error), error));
    const hm_key key = hm_key_new(inputs->job->data_seed, HM_FOR_PAIRING);
    HM_TRY(hm_on_root(context, hm_pair_by_class(data, feeds, count, key, joins, used, error), error));
    hm_cluster_broadcast(&context->cluster, used, (size_t)count * sizeof *used);
    for (int layer = 0; layer < count; layer++) {
        const hm_matrix *matrix = data->matrices[layer];
        hm_cluster_broadcast(&context->cluster, joins[layer], (size_t)data->records * sizeof **joins);
        if (used[layer] < data->records)
            hm_note(context, "%s: %" PRId64 " pairs repeat %" PRId64 " of the %" PRId64 " rows of \"%s\"", matrix->path,
                    data->records, used[layer], matrix->file_rows, feeds[layer].layer);
    }
    data->joins = (const int32_t *const *)joins;
    return HM_OK;
}
