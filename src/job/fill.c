#include "job/fill.h"

#include "base/strings.h"
#include "job/alphabet.h"
#include "job/rules.h"

/* Each of these gives 0 or NULL for a key that is absent. */
static int64_t integer(const hm_node *mapping, const char *key) {
    const hm_node *node = hm_node_find(mapping, key);
    return node ? node->integer : 0;
}

static double number(const hm_node *mapping, const char *key) {
    const hm_node *node = hm_node_find(mapping, key);
    return node ? node->number : 0;
}

static const char *text(const hm_node *mapping, const char *key) {
    const hm_node *node = hm_node_find(mapping, key);
    return node ? node->text : NULL;
}

/* An array of `type` with what `convert` makes of each child of `list`. Sets `length`. */
#define ARRAY_OF(type, convert, arena, list, length)                                                                   \
    ({                                                                                                                 \
        __typeof__(type) *items = HM_NEW(arena, type, (list)->count);                                                  \
        (length) = 0;                                                                                                  \
        for (const hm_node *item = (list)->first; items && item; item = item->next)                                    \
            items[(length)++] = convert(arena, item);                                                                  \
        items;                                                                                                         \
    })

static const char *text_of(hm_arena *arena, const hm_node *node) {
    (void)arena;
    return node->text;
}

static hm_answer answer(const hm_node *mapping, const char *key) {
    return !hm_node_find(mapping, key) ? HM_UNSAID : integer(mapping, key) ? HM_YES : HM_NO;
}

/* `marks` are in the order of the key's choices. */
static char mark(const hm_node *mapping, const char *key, const char *marks) {
    return (char)(hm_node_find(mapping, key) ? marks[integer(mapping, key)] : 0);
}

static hm_read_options read_options_of(hm_arena *arena, const hm_node *node) {
    hm_read_options options = {
        .format = text(node, "format"),
        .id = text(node, "id"),
        .names = text(node, "names"),
        .transpose = integer(node, "transpose"),
        .header = answer(node, "header"),
        .skip = integer(node, "skip"),
        .separator = mark(node, "separator", ",;\t |"),
        .decimal = mark(node, "decimal", ".,"),
        .width = integer(node, "width"),
        .zero_based = answer(node, "zero_based"),
        .alphabet = text(node, "alphabet"),
    };
    const hm_node *columns = hm_node_find(node, "columns");
    if (columns) options.columns.items = ARRAY_OF(const char *, text_of, arena, columns, options.columns.count);
    return options;
}

hm_source hm_fill_source(hm_arena *arena, const hm_node *node) {
    if (!node) return (hm_source){0};
    return (hm_source){text(node, "file"), text(node, "key"), hm_place_text(arena, node->place),
                       read_options_of(arena, node)};
}

static hm_source init_of(hm_arena *arena, const hm_node *layer, const char *parameter) {
    return hm_fill_source(arena, hm_node_find(hm_node_find(layer, "init"), parameter));
}

static hm_shape shape_of(const hm_node *mapping, const char *key) {
    hm_shape shape = {0};
    for (const hm_node *size = hm_node_at(hm_node_find(mapping, key), 0); size; size = size->next)
        shape.size[shape.axes++] = size->integer;
    return shape;
}

static hm_job_step step_of(hm_arena *arena, const hm_node *node) {
    const hm_node *keys = node->first;
    return (hm_job_step){
        .type = keys->name,
        .place = hm_place_text(arena, node->place),
        .divisor = number(hm_node_find(node, "scale"), "by"),
        .threshold = number(keys, "threshold"),
        .draws = integer(hm_node_find(node, "binarize"), "method"),
        .epsilon = number(keys, "epsilon"),
        .pools = integer(keys, "over"),
        .rounds = integer(keys, "round"),
        .divides = integer(keys, "divide"),
        .rotates_back = integer(hm_node_find(node, "whiten"), "method"),
        .size = shape_of(keys, hm_node_find(node, "downsample") ? "by" : "size"),
        .start = shape_of(keys, "start"),
        .count = integer(keys, hm_node_find(node, "whiten") ? "components" : "count"),
        .source = hm_fill_source(arena, hm_node_find(node, "mask")),
    };
}

static int states_of(const hm_node *layer) { return (int)(integer(layer, "states") + integer(layer, "trials")); }

static hm_job_lateral lateral_of(hm_arena *arena, const hm_node *layer) {
    return (hm_job_lateral){integer(layer, "lateral"), init_of(arena, layer, "lateral"),
                            text(hm_node_find(layer, "init"), "store")};
}

static hm_job_layer layer_of(hm_arena *arena, const hm_node *node, const hm_feed *below, int below_count) {
    return (hm_job_layer){
        .name = text(node, "name"),
        .units = text(node, "units"),
        .connect = text(hm_node_find(node, "connect"), "type"),
        .place = hm_place_text(arena, node->place),
        .size = integer(node, "size"),
        .states = states_of(node),
        .lateral = lateral_of(arena, node),
        .has_init = hm_node_find(node, "init"),
        .upward_bias = init_of(arena, node, "bias_up"),
        .below = below,
        .below_count = below_count,
        .bias = init_of(arena, node, "bias"),
        .threshold = init_of(arena, node, "threshold"),
        .asymmetry = init_of(arena, node, "asymmetry"),
    };
}

static hm_feed fused_weights_of(hm_arena *arena, const hm_node *from) {
    const hm_node *layer = from->parent->parent, *weights = hm_node_find(hm_node_find(layer, "init"), "weight");
    const char *lower = hm_top_layer(layer->parent->parent, from->text);
    return (hm_feed){lower, .source = hm_fill_source(arena, hm_node_find(weights, lower))};
}

static void fill_layers(hm_arena *arena, const hm_node *pathways, hm_job *job) {
    const hm_node *fusion = hm_node_find(pathways->parent, "fusion");
    int count = fusion->count;
    for (const hm_node *pathway = pathways->first; pathway; pathway = pathway->next)
        count += hm_node_find(pathway, "layers")->count;
    hm_job_layer *layers = HM_NEW(arena, hm_job_layer, count);
    hm_feed *below = HM_NEW(arena, hm_feed, count);
    if (!layers || !below) return;
    job->layers = layers;
    for (const hm_node *pathway = pathways->first; pathway; pathway = pathway->next) {
        const char *lower = pathway->name;
        for (const hm_node *layer = hm_node_find(pathway, "layers")->first; layer; layer = layer->next) {
            *below = (hm_feed){lower, .source = init_of(arena, layer, "weight")};
            layers[job->layer_count++] = layer_of(arena, layer, below++, 1);
            lower = text(layer, "name");
        }
    }
    for (const hm_node *layer = fusion->first; layer; layer = layer->next) {
        below = ARRAY_OF(hm_feed, fused_weights_of, arena, hm_node_find(layer, "from"), count);
        layers[job->layer_count++] = layer_of(arena, layer, below, count);
    }
}

static hm_job_pathway pathway_of(hm_arena *arena, const hm_node *node) {
    const hm_node *input = hm_node_find(node, "input");
    hm_job_pathway pathway = {
        .name = node->name,
        .units = text(input, "units"),
        .place = hm_place_text(arena, node->name_place),
        .shape = shape_of(input, "shape"),
        .states = states_of(input),
        .alphabet = text(input, "alphabet") ? hm_alphabet_letters(text(input, "alphabet")) : NULL,
        .learns_variance = integer(input, "variance"),
        .is_label = integer(input, "role"),
        .lateral = lateral_of(arena, input),
        .has_init = hm_node_find(input, "init"),
        .bias = init_of(arena, input, "bias"),
        .log_variance = init_of(arena, input, "log_variance"),
    };
    pathway.steps = ARRAY_OF(hm_job_step, step_of, arena, hm_node_find(input, "preprocess"), pathway.step_count);
    return pathway;
}

static hm_job_split split_of(hm_arena *arena, const hm_node *node, const hm_node *pathways) {
    if (!node) return (hm_job_split){0};
    const hm_node *folds = hm_node_find(node, "folds"), *share = folds ? folds : hm_node_find(node, "fraction");
    hm_job_split split = {.fraction = folds ? 1 / folds->number : number(node, "fraction"),
                          .folds = integer(node, "folds"),
                          .fold = integer(node, "fold"),
                          .weight = hm_fill_source(arena, hm_node_find(node, "weight")),
                          .stratify = hm_fill_source(arena, hm_node_find(node, "stratify")),
                          .group = hm_fill_source(arena, hm_node_find(node, "group")),
                          .place = hm_place_text(arena, share ? share->place : node->name_place)};
    hm_feed *feeds = split.fraction > 0 ? NULL : HM_NEW(arena, hm_feed, pathways->count);
    for (const hm_node *input = pathways->first; feeds && input; input = input->next)
        feeds[split.feed_count++] =
            (hm_feed){input->name, hm_fill_source(arena, hm_node_find(node, input->name)),
                      hm_fill_source(arena, hm_node_find(hm_node_find(node, "pair_by"), input->name))};
    split.feeds = feeds;
    return split;
}

static hm_schedule schedule_of(const hm_node *mapping, const char *key) {
    const hm_node *node = hm_node_find(mapping, key);
    return (hm_schedule){
        .from = number(node, "from"),
        .to = number(node, hm_node_find(node, "to") ? "to" : "from"),
        .over = integer(node, "over"),
        .shape = integer(node, "shape"),
    };
}

static hm_job_stage stage_of(hm_arena *arena, const hm_node *node) {
    const hm_node *sampler = hm_node_find(node, "sampler"), *optimizer = hm_node_find(node, "optimizer");
    const hm_node *track = hm_node_find(node, "track");
    return (hm_job_stage){
        .from_samples = integer(node, "input"),
        .place = hm_place_text(arena, node->place),
        .epochs = integer(node, "epochs"),
        .updates = integer(node, "updates"),
        .batch = integer(node, "batch"),
        .centering = integer(node, "centering"),
        .mean_field = integer(node, "mean_field"),
        .patience = integer(node, "patience"),
        .track = {track ? text(track, "method") : NULL, integer(track, "chains"), integer(track, "steps")},
        .sampler.method = text(sampler, "method"),
        .sampler.sweeps = schedule_of(sampler, "sweeps"),
        .sampler.chains = integer(sampler, "chains"),
        .sampler.scouts = hm_node_find(sampler, "scouts") ? integer(sampler, "scouts") : HM_DEFAULT_SCOUTS,
        .sampler.fast_rate =
            hm_node_find(sampler, "fast_rate") ? number(sampler, "fast_rate") : schedule_of(optimizer, "rate").from,
        .sampler.fast_decay = number(sampler, "fast_decay"),
        .sampler.temperatures = (int)integer(sampler, "temperatures"),
        .optimizer.method = integer(optimizer, "method"),
        .optimizer.rate = schedule_of(optimizer, "rate"),
        .optimizer.momentum = schedule_of(optimizer, "momentum"),
        .optimizer.beta2 = number(optimizer, "beta2"),
        .optimizer.epsilon = number(optimizer, "epsilon"),
        .dropout = number(node, "dropout"),
        .sparsity = {number(hm_node_find(node, "sparsity"), "target"), number(hm_node_find(node, "sparsity"), "cost")},
        .optimizer.l1 = number(optimizer, "l1"),
        .optimizer.l1_squared = number(optimizer, "l1_squared"),
        .optimizer.max_norm = number(optimizer, "max_norm"),
        .optimizer.weight_decay = number(optimizer, "weight_decay"),
    };
}

static hm_job_task task_of(hm_arena *arena, const hm_node *node) {
    hm_job_task task = {.target = text(node, "target"),
                        .metric = text(node, "metric"),
                        .layer = text(node, "layer"),
                        .top = integer(node, "top"),
                        .labels = hm_fill_source(arena, hm_node_find(node, "labels"))};
    const hm_node *given = hm_node_find(node, "given");
    if (given) task.given.items = ARRAY_OF(const char *, text_of, arena, given, task.given.count);
    return task;
}

static int number_of(const hm_job *job, const char *name) {
    for (int i = 0; i < job->pathway_count; i++)
        if (hm_is(job->pathways[i].name, name)) return i;
    int hidden = 0;
    while (!hm_is(job->layers[hidden].name, name)) hidden++;
    return job->pathway_count + hidden;
}

static const bool *frozen_of(hm_arena *arena, const hm_job *job, const hm_node *stage) {
    bool *frozen = HM_NEW(arena, bool, job->pathway_count + job->layer_count);
    for (const hm_node *item = hm_node_at(hm_node_find(stage, "freeze"), 0); frozen && item; item = item->next)
        frozen[number_of(job, hm_top_layer(hm_node_find(job->tree, "model"), item->text))] = true;
    for (int i = job->layer_count - 1; frozen && i >= 0; i--)
        for (int k = 0; frozen[job->pathway_count + i] && k < job->layers[i].below_count; k++)
            frozen[number_of(job, job->layers[i].below[k].layer)] = true;
    return frozen;
}

/* A pretraining stage that has no layer to train stays as one stage, to be refused with the graph in view. */
static void fill_stages(hm_arena *arena, const hm_node *list, hm_job *job) {
    hm_job_stage *stages = HM_NEW(arena, hm_job_stage, (list->count * hm_max(1, job->layer_count)));
    job->stages = stages;
    int written = 0;
    for (const hm_node *node = list->first; !arena->failed && node; node = node->next, written++) {
        const bool *frozen = frozen_of(arena, job, node), pretrains = hm_is(text(node, "objective"), "pretrain");
        const int first = job->stage_count;
        for (int i = 0; frozen && pretrains && i < job->layer_count; i++) {
            if (frozen[job->pathway_count + i]) continue;
            const hm_node *own = hm_node_find(hm_node_find(node, "layers"), job->layers[i].name);
            stages[job->stage_count] = stage_of(arena, own ? own : node);
            stages[job->stage_count++].layer = job->pathway_count + i;
        }
        if (job->stage_count == first) stages[job->stage_count++] = stage_of(arena, node);
        for (hm_job_stage *stage = stages + first; stage < stages + job->stage_count; stage++) {
            stage->objective = text(node, "objective");
            stage->written = written;
            stage->frozen = frozen;
        }
    }
}

static hm_job_evaluation evaluation_of(hm_arena *arena, const hm_node *node) {
    return (hm_job_evaluation){
        .task = task_of(arena, node),
        .method = text(node, "method"),
        .chains = integer(node, "chains"),
        .steps = integer(node, "steps"),
        .split = hm_node_find(node, "split") ? (hm_split)integer(node, "split") : HM_SPLITS,
        .place = hm_place_text(arena, node->place),
    };
}

void hm_fill_job(hm_arena *arena, const hm_node *root, hm_job *job) {
    const hm_node *pathways = hm_node_find(hm_node_find(root, "model"), "pathways"), *data = hm_node_find(root, "data");
    const hm_node *checkpoint = hm_node_find(root, "checkpoint"), *monitor = hm_node_find(root, "monitor");
    *job = (hm_job){
        .name = text(root, "name"),
        .output = text(root, "output"),
        .seed = integer(root, "seed"),
        .data_seed = data ? integer(data, "seed") : 1,
        .data_memory = integer(data, "memory"),
        .checkpoint.every = {.seconds = number(checkpoint, "every"), .updates = integer(checkpoint, "every")},
        .checkpoint.keep = integer(checkpoint, "keep"),
        .checkpoint.archive = integer(checkpoint, "archive"),
        .monitor.every = integer(monitor, "every"),
        .monitor.rows = integer(monitor, "rows"),
        .monitor.pseudo_likelihood = integer(monitor, "pseudo_likelihood"),
        .monitor.agreement = integer(monitor, "agreement"),
        .directed = integer(pathways->parent, "kind"),
        .recognises = integer(pathways->parent, "recognition"),
        .tree = root,
    };
    job->pathways = ARRAY_OF(hm_job_pathway, pathway_of, arena, pathways, job->pathway_count);
    const hm_node *from = hm_node_find(pathways->parent, "from");
    if (from) job->from = (hm_source){from->text, .place = hm_place_text(arena, from->place)};
    const hm_node *reweight = hm_node_find(data, "reweight");
    job->reweight.identity = number(reweight, "identity");
    job->reweight.place = reweight ? hm_place_text(arena, reweight->name_place) : NULL;
    fill_layers(arena, pathways, job);
    for (int split = 0; split < HM_SPLITS; split++)
        job->splits[split] = split_of(arena, hm_node_find(data, hm_split_names[split]), pathways);
    fill_stages(arena, hm_node_find(root, "stages"), job);
    job->evaluations =
        ARRAY_OF(hm_job_evaluation, evaluation_of, arena, hm_node_find(root, "evaluate"), job->evaluation_count);
}
