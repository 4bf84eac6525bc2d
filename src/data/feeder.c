#include "data/feeder.h"

#include "data/shuffle.h"

struct hm_feeder {
    hm_order order;
    int64_t batch;
    hm_range share;
};

static int64_t width_of(const hm_dataset *data) {
    int64_t width = 0;
    for (int layer = 0; layer < data->layer_count; layer++)
        if (data->matrices[layer]) width += data->matrices[layer]->encoding.columns;
    return width;
}

hm_feeder *hm_feeder_new(hm_arena *arena, const hm_cluster *cluster, const hm_dataset *data, hm_key key,
                         int64_t batch) {
    hm_feeder *feeder = HM_NEW(arena, hm_feeder, 1);
    if (feeder)
        *feeder = (hm_feeder){hm_order_new(key, data->rows, width_of(data)), batch, hm_cluster_share(cluster, batch)};
    return feeder;
}

hm_status hm_feeder_next(hm_feeder *feeder, int64_t update, hm_loader *loader, hm_error *error) {
    const hm_range positions = {update * feeder->batch + feeder->share.first, feeder->share.count};
    hm_order_rows(&feeder->order, positions, loader->rows);
    return hm_loader_fetch(loader, positions.count, error);
}

void hm_feeder_stop(hm_feeder *feeder) { (void)feeder; }
