#include "job/description.h"

#include <math.h>
#include <string.h>

#include "base/duration.h"
#include "base/memory.h"
#include "job/job.h"
#include "job/rules.h"
#include "job/words.h"

#define MOST_ROWS (1 << 19) /* of a batch, or of chains */
#define MOST_UPDATES 1e12
#define MOST_LAYERS 64

#define KEYS(...) .type = HM_TYPE_MAPPING, .keys = ((const hm_setting[]){__VA_ARGS__, {0}})
#define ITEM(fewest, limit, ...) .least = (fewest), .most = (limit), .item = (&(const hm_setting){__VA_ARGS__})
#define LIST(...) .type = HM_TYPE_LIST, ITEM(__VA_ARGS__)
#define INTEGER(low, high) .type = HM_TYPE_INTEGER, .least = (low), .most = (high)
#define REAL(low, high) .type = HM_TYPE_REAL, .least = (low), .most = (high)
#define POSITIVE REAL(0, INFINITY), .above_least = true
#define BELOW_ONE REAL(0, 1), .below_most = true
#define WORD(...) .type = HM_TYPE_WORD, .choices = HM_WORDS(__VA_ARGS__)
#define TEXT .type = HM_TYPE_TEXT
#define COLUMN TEXT, .may_be_integer = true
#define FOR_METHOD(...) .needs = {"method", HM_WORDS(__VA_ARGS__)}
#define SHORT .short_form = HM_SHORT_FIRST_KEY
#define FREE .change = HM_CHANGE_FREELY
#define SOURCE .type = HM_TYPE_MAPPING, .keys = source_keys, .short_form = HM_SHORT_SOURCE

/* `end` is the default of `to`; without one, the value stays at `from`. The other arguments describe both ends. */
#define SCHEDULE(end, ...)                                                                                             \
    SHORT, .rule = hm_rule_schedule,                                                                                   \
           KEYS({"from", "The value at the stage's start.", __VA_ARGS__, .derive = default_start},                     \
                {"to", "The value at the end.", __VA_ARGS__, .fallback = (end)},                                       \
                {"over", "Updates until the end; by default the whole stage.", INTEGER(1, MOST_UPDATES),               \
                 .needs = {.key = "to"}},                                                                              \
                {"shape", "The curve between the ends.",                                                               \
                 WORD([HM_LINEAR] = "linear", [HM_COSINE] = "cosine", [HM_EXPONENTIAL] = "exponential"),               \
                 .fallback = "linear", .needs = {.key = "to"}})

#define SPLIT_NAMES [HM_TRAIN] = "train", [HM_VALID] = "valid", [HM_TEST] = "test"
const char *const hm_split_names[HM_SPLITS] = {SPLIT_NAMES};

#define METRIC_NAMES                                                                                                   \
    [HM_CLASSIFICATION] = "classification", [HM_PRECISION] = "precision", [HM_FILL_IN] = "fill_in",                    \
    [HM_RETRIEVAL] = "retrieval"
const char *const hm_metric_names[] = {METRIC_NAMES, NULL};

static const char *default_name(const hm_checker *checker, const hm_node *job) {
    (void)job;
    return checker->default_name;
}

static const char *default_output(const hm_checker *checker, const hm_node *job) {
    return hm_format(checker->arena, "runs/%s", hm_node_find(job, "name")->text);
}

static const char *default_chains(const hm_checker *checker, const hm_node *sampler) {
    (void)checker;
    return hm_node_find(sampler->parent, "batch")->text;
}

/* The largest rate at which SGD is stable depends on the data and on the layers' sizes, unless all states are 0 or 1
 * and no layer is lateral. */
static bool unsettles_sgd(const hm_node *node) {
    if (node->name && strcmp(node->name, "units") == 0 && node->kind == HM_NODE_SCALAR)
        return hm_word_index(HM_WORDS("bernoulli", "softmax"), node->text) < 0;
    if (node->name && strcmp(node->name, "lateral") == 0 && node->kind == HM_NODE_SCALAR) return node->integer;
    for (const hm_node *child = node->first; child; child = child->next)
        if (unsettles_sgd(child)) return true;
    return false;
}

/* The levels of hidden layers: in a pathway, and then as many more as there are fusion layers. */
static int depth_of(const hm_node *model) {
    int deepest = 0;
    for (const hm_node *pathway = hm_node_find(model, "pathways")->first; pathway; pathway = pathway->next)
        deepest = (int)hm_max(deepest, hm_node_find(pathway, "layers")->count);
    return deepest + hm_node_find(model, "fusion")->count;
}

/* Between wide hidden layers, many units learn the same direction at once. At the usual rates they overshoot together
 * and saturate, which leaves a mode that no chain visits. */
static bool trains_deep_machine(const hm_node *optimizer) {
    const hm_node *objective = hm_node_find(optimizer->parent, "objective");
    return objective && strcmp(objective->text, "likelihood") == 0 &&
           depth_of(hm_node_find(hm_node_root(optimizer), "model")) > 1;
}

static const char *default_optimizer(const hm_checker *checker, const hm_node *optimizer) {
    (void)checker;
    return trains_deep_machine(optimizer) || unsettles_sgd(hm_node_find(hm_node_root(optimizer), "model")) ? "adam"
                                                                                                           : "sgd";
}

static const char *default_rate(const hm_checker *checker, const hm_node *optimizer) {
    if (hm_node_find(optimizer, "method")->integer == HM_ADAM)
        return trains_deep_machine(optimizer) ? "0.001" : "0.003";
    return strcmp(default_optimizer(checker, optimizer), "sgd") == 0 ? "0.2" : "0.01";
}

static const char *default_rounding(const hm_checker *checker, const hm_node *step) {
    (void)checker;
    while (!hm_node_find(step, "units")) step = step->parent;
    return strcmp(hm_node_find(step, "units")->text, "replicated_softmax") == 0 ? "true" : "false";
}

static const char *default_start(const hm_checker *checker, const hm_node *schedule) {
    const hm_setting *setting = schedule->setting;
    return setting->derive ? setting->derive(checker, schedule->parent) : setting->fallback;
}

static const char *default_objective(const hm_checker *checker, const hm_node *stage) {
    (void)checker;
    return hm_node_find(hm_node_find(hm_node_root(stage), "model"), "kind")->integer ? "pretrain" : "likelihood";
}

/* From scratch, the upper layers of a deep machine hardly learn. */
static const char *default_stages(const hm_checker *checker, const hm_node *job) {
    (void)checker;
    const hm_node *model = hm_node_find(job, "model");
    return depth_of(model) > 1 && !hm_node_find(model, "kind")->integer ? "[{objective: pretrain}, {}]" : NULL;
}

/* A fully visible machine has nothing to carry its chains between phases, and would lose all but one of them. */
static const char *default_sampler(const hm_checker *checker, const hm_node *sampler) {
    (void)checker;
    return depth_of(hm_node_find(hm_node_root(sampler), "model")) ? NULL : "cd";
}

static const char *default_track(const hm_checker *checker, const hm_node *stage) {
    (void)checker;
    return hm_node_find(stage, "patience") ? "auto" : NULL;
}

static const char *default_split(const hm_checker *checker, const hm_node *evaluation) {
    (void)checker;
    const hm_node *data = hm_node_find(hm_node_root(evaluation), "data");
    for (int split = HM_TEST; split >= HM_TRAIN; split--)
        if (hm_node_find(data, hm_split_names[split])) return hm_split_names[split];
    return NULL;
}

static const hm_setting source_keys[] = {
    {"file", "A path, relative to the job file. ${VAR} is expanded.", TEXT, .required = true, .rule = hm_rule_file,
     FREE},
    {"key", "The array inside the file, such as an HDF5 dataset.", TEXT, FREE},
    {"format", "Of a text file; by default from its content and name.",
     WORD("csv", "tsv", "svmlight", "ldac", "mtx", "fasta", "text"), FREE},
    {"columns", "The columns to read, in order; by default all.", .short_form = HM_SHORT_ITEM, FREE,
     LIST(1, 10000, .help = "A name, an index from 0, or a range such as 2-5 or age..height.", COLUMN)},
    {"id", "The name or index of a table's column of row ids.", COLUMN, FREE},
    {"names", "A file of words, one to a line, that names the classes or the columns.", TEXT, .rule = hm_rule_file,
     FREE},
    {"transpose", "Whether the file's columns are the rows, as in 10x's genes by cells.", .type = HM_TYPE_BOOLEAN,
     FREE},
    {"header", "Whether a table starts with the columns' names.", .type = HM_TYPE_BOOLEAN, FREE},
    {"skip", "Lines to pass over before a table.", INTEGER(0, 1e9), FREE},
    {"separator", "Between a table's cells.", WORD("comma", "semicolon", "tab", "space", "bar"), FREE},
    {"decimal", "A table's decimal mark.", WORD("point", "comma"), FREE},
    {"width", "The columns of an svmlight or LDA-C file, or how many of the commonest words of documents to keep.",
     INTEGER(1, HM_MAX_UNITS), FREE},
    {"zero_based", "Whether svmlight or LDA-C indices start at 0.", .type = HM_TYPE_BOOLEAN, FREE},
    {"alphabet", "Of a FASTA file: protein, dna, rna, or the letters in order; by default the input's, or protein.",
     TEXT, FREE},
    {0},
};

const hm_setting hm_source_description = {.help = "An array in a file.", SOURCE};

#define BY_AXIS(low) .short_form = HM_SHORT_ITEM, LIST(1, 4, .help = "Along one axis.", INTEGER(low, HM_MAX_UNITS))

static const hm_setting step_keys[] = {
    {"scale", "Divides every value.", SHORT, KEYS({"by", "The divisor.", POSITIVE, .required = true})},
    {"binarize", "Turns values into 0 and 1.", SHORT,
     KEYS({"method", "Cut at a threshold, or draw afresh each epoch.", WORD("threshold", "sample"),
           .fallback = "threshold"},
          {"threshold", "Values above it become 1.", REAL(-INFINITY, INFINITY), .fallback = "0.5",
           FOR_METHOD("threshold")})},
    {"standardize", "Takes away the training rows' mean, and divides by their deviation.", SHORT,
     KEYS({"over", "One mean and deviation for each value of a row, or one for all.", WORD("each", "all"),
           .fallback = "each"})},
    {"log_counts", "Turns n into ln(1 + n).",
     KEYS({"round", "Whether to round to whole numbers; by default only for replicated_softmax units.",
           .type = HM_TYPE_BOOLEAN, .derive = default_rounding})},
    {"square_root", "Takes the square root of every value.", .keys = (const hm_setting[]){{0}}},
    {"contrast", "Takes each row's own mean from it, and divides by its own deviation.",
     KEYS({"divide", "If false, only the mean is taken away.", .type = HM_TYPE_BOOLEAN, .fallback = "true"},
          {"epsilon", "Added to the variance.", REAL(0, INFINITY), .fallback = "0",
           .needs = {"divide", HM_WORDS("true")}})},
    {"mask", "Keeps the values where any of its volumes is not 0.", SOURCE},
    {"crop", "Keeps a box of each row.", SHORT,
     KEYS({"size", "The box's sizes, or one for every spatial axis.", BY_AXIS(1), .required = true},
          {"start", "The box's first indices, from 0; by default it is centred.", BY_AXIS(0)})},
    {"downsample", "Takes the mean of each block.", SHORT,
     KEYS({"by", "The block's sizes, or one for every spatial axis.", BY_AXIS(1), .required = true})},
    {"patches", "Turns each row into patches from random places.",
     KEYS({"size", "A patch's sizes, or one for every spatial axis.", BY_AXIS(1), .required = true},
          {"count", "Patches from each row.", INTEGER(1, HM_MAX_ROWS), .required = true})},
    {"whiten", "Gives the training rows a mean of 0 and the identity as covariance.", SHORT,
     KEYS({"method", "Leave the rows on their principal axes, or turn them back.", WORD("pca", "zca"),
           .fallback = "zca"},
          {"components", "The axes to keep, by variance; by default all.", INTEGER(1, HM_MAX_UNITS)},
          {"epsilon", "Added to each axis's variance.", REAL(0, INFINITY), .fallback = "0"})},
    {0},
};

#define FOR_UNITS(...) .needs = {"units", HM_WORDS(__VA_ARGS__)}
#define UNITS                                                                                                          \
    "units", "The type of the units.",                                                                                 \
        WORD("bernoulli", "spin", "binomial", "softmax", "replicated_softmax", "gaussian", "relu", "drelu", "nrelu"),  \
        .fallback = "bernoulli"
#define STATES "states", "Of each site.", INTEGER(2, HM_MOST_STATES), FOR_UNITS("softmax")
#define TRIALS "trials", "The largest count.", INTEGER(1, HM_MOST_TRIALS), FOR_UNITS("binomial"), .required = true
#define INIT(...) "init", "Arrays to start from.", KEYS(__VA_ARGS__)
#define LATERAL "lateral", "Whether its units are also joined to each other.", .type = HM_TYPE_BOOLEAN
#define LATERAL_WEIGHT "lateral", "Units by units: symmetric, and 0 within a site.", SOURCE, .rule = hm_rule_is_lateral
#define UPWARD_BIAS                                                                                                    \
    "bias_up", "Of a middle layer of a dbn: the bias with which it recognises; by default the same.", SOURCE
#define BIAS "bias", "One value for each unit.", SOURCE

static const hm_setting input_keys[] = {
    {UNITS},
    {STATES},
    {"alphabet", "The states as letters: protein, dna, rna, or the letters in order.", TEXT, FOR_UNITS("softmax"),
     .rule = hm_rule_alphabet},
    {TRIALS},
    {"variance", "Whether the variances stay as they start, which is as those of the data.", WORD("fixed", "learned"),
     .fallback = "fixed", FOR_UNITS("gaussian", "relu")},
    {LATERAL},
    {"role", "A label is the usual target of a task, and gives retrieval its classes.", WORD("data", "label"), FREE},
    {"shape", "The sizes of one row before preprocessing; by default from the data.", .short_form = HM_SHORT_ITEM,
     .rule = hm_rule_shape, LIST(1, 4, .help = "A size.", INTEGER(1, HM_MAX_UNITS))},
    {"preprocess", "Steps applied to the data, in order.", .fallback = "[]", .rule = hm_rule_preprocess,
     LIST(0, HM_MOST_STEPS, .help = "One step.", .keys = step_keys, .short_form = HM_SHORT_STEP)},
    {INIT({BIAS}, {"log_variance", "One value for each Gaussian unit.", SOURCE, .rule = hm_rule_has_variance},
          {LATERAL_WEIGHT, .excludes = "store"},
          {"store", "Makes the training rows the memories of a Hopfield network, by this rule.",
           WORD("hebb", "projection"), .excludes = "lateral", .rule = hm_rule_is_lateral})},
    {0},
};

#define NAME                                                                                                           \
    "name", "Unique in the model.", TEXT, .required = true, .pattern = HM_LAYER_NAME_PATTERN, .rule = hm_rule_layer_name
#define SIZE "size", "The number of units, or of softmax sites.", INTEGER(1, HM_MAX_UNITS), .required = true
#define CONNECT                                                                                                        \
    "connect", "How it joins the layers below.",                                                                       \
        .fallback = "{}", SHORT, KEYS({"type", "The pattern of weights.", WORD("dense"), .fallback = "dense"})
#define HIDDEN_LAYER_KEYS                                                                                              \
    {NAME}, {SIZE}, {UNITS}, {STATES, .required = true}, {TRIALS}, {LATERAL}, { CONNECT }
#define OF_DRELU(name) name, "One value for each drelu unit.", SOURCE, .rule = hm_rule_is_drelu
#define WEIGHT "Lower units by upper units.", SOURCE

static const hm_setting layer_keys[] = {
    HIDDEN_LAYER_KEYS,
    {INIT({"weight", WEIGHT}, {BIAS}, {UPWARD_BIAS}, {OF_DRELU("threshold")}, {OF_DRELU("asymmetry")},
          {LATERAL_WEIGHT})},
    {0},
};

static const hm_setting fusion_keys[] = {
    HIDDEN_LAYER_KEYS,
    {"from", "What it joins.", .required = true, .short_form = HM_SHORT_ITEM,
     LIST(1, MOST_LAYERS, .help = "A pathway, which stands for its top layer, or an earlier fusion layer.", TEXT)},
    {INIT({"weight", "By the name of each layer below.", ITEM(0, MOST_LAYERS, .help = WEIGHT)}, {BIAS}, {UPWARD_BIAS},
          {OF_DRELU("threshold")}, {OF_DRELU("asymmetry")}, {LATERAL_WEIGHT})},
    {0},
};

static const hm_setting pathway_keys[] = {
    {"input", "The layer that holds the data.", .keys = input_keys, .fallback = "{}"},
    {"layers", "The hidden layers, from the input up.", .fallback = "[]",
     LIST(0, MOST_LAYERS, .help = "A hidden layer.", .keys = layer_keys)},
    {0},
};

static const hm_setting model_keys[] = {
    {"kind", "dbm is undirected, and dbn directed beneath its top layer; at depth one both are an RBM.",
     WORD("dbm", "dbn"), .fallback = "dbm"},
    {"recognition", "Whether joint training also learns where mean field should start.", .type = HM_TYPE_BOOLEAN,
     .needs = {"kind", HM_WORDS("dbm")}},
    {"from", "A finished run or its file, whose layers of the same names start this model's.", TEXT,
     .rule = hm_rule_file, FREE},
    {"pathways", "Stacks of layers, each named after its input.", .required = true, .ordered = true,
     ITEM(1, MOST_LAYERS, .help = "An input and its layers.", .keys = pathway_keys)},
    {"fusion", "Hidden layers that join pathways.", .fallback = "[]", .rule = hm_rule_graph,
     LIST(0, MOST_LAYERS, .help = "A fusion layer.", .keys = fusion_keys)},
    {0},
};

#define FEEDS(...) .rule = hm_rule_split, ITEM(0, MOST_LAYERS, .help = "The rows of this input.", SOURCE, __VA_ARGS__)
#define HELD_OUT FEEDS(FREE), .keys = held_out_keys

#define ROW_WEIGHTS "weight", "A weight for each row of the files.", SOURCE
#define PAIR_BY                                                                                                        \
    "pair_by", "Pairs the inputs' rows by class.",                                                                     \
        .rule = hm_rule_pair_by, ITEM(0, MOST_LAYERS, .help = "A class for each row of this input.", SOURCE)

static const hm_setting held_out_keys[] = {
    {ROW_WEIGHTS, FREE},
    {PAIR_BY, FREE},
    {"fraction", "The share of the training rows to hold out.", BELOW_ONE, .above_least = true, .excludes = "folds"},
    {"folds", "Or the number of parts to cut them into.", INTEGER(2, 1e6), .excludes = "fraction"},
    {"fold", "The part to hold out, from 0.", INTEGER(0, 1e6), .fallback = "0", .needs = {.key = "folds"}},
    {"stratify", "A class for each training row; each is held out in proportion.", SOURCE},
    {"group", "A group for each training row; each stays whole.", SOURCE},
    {0},
};

static const hm_setting data_keys[] = {
    {"seed", "Draws the held-out rows, and the pairs.", INTEGER(0, INFINITY), .fallback = "1"},
    {"memory", "An input that could take more, such as 4G, stays on disk; by default a quarter of the node's.", TEXT,
     .pattern = HM_SIZE_PATTERN, .rule = hm_rule_size, FREE},
    {"train", "A source for each input.", .required = true, FEEDS(), KEYS({ROW_WEIGHTS}, {PAIR_BY})},
    {"reweight", "Weighs each training row by 1 / the number of rows like it.", SHORT,
     KEYS({"identity", "The share of sites in which rows that are alike agree.", REAL(0, 1), .above_least = true,
           .required = true})},
    {"valid", "Validation rows: a source for each input, or a fraction or fold.", HELD_OUT},
    {"test", "Test rows: a source for each input, or a fraction or fold.", HELD_OUT},
    {0},
};

static const hm_setting sampler_keys[] = {
    {"method", "Persistent chains, chains that start at the batch, fast weights, or parallel or trajectory tempering.",
     WORD("pcd", "cd", "fpcd", "pt", "ptt"), .fallback = "pcd", .derive = default_sampler},
    {"sweeps", "Gibbs sweeps in each update.", .fallback = "10", SCHEDULE(NULL, INTEGER(1, 100000))},
    {"chains", "Chains, or ladders, on all ranks together; by default the batch's size.", INTEGER(1, MOST_ROWS),
     .derive = default_chains, FOR_METHOD("pcd", "fpcd", "pt", "ptt")},
    {"scouts", "Rows that search a model of word counts for peaks which the chains miss; by default 64.",
     INTEGER(0, MOST_ROWS), FOR_METHOD("pcd", "fpcd")},
    {"temperatures", "The rungs of each ladder.", INTEGER(2, HM_MOST_RUNGS), .fallback = "16", FOR_METHOD("pt", "ptt")},
    {"fast_rate", "The fast weights' rate; by default that at which the optimiser starts.", POSITIVE,
     FOR_METHOD("fpcd")},
    {"fast_decay", "What each update leaves of the fast weights.", BELOW_ONE, .fallback = "0.95", FOR_METHOD("fpcd")},
    {0},
};

static const hm_setting optimizer_keys[] = {
    {"method",
     "The update rule; by default sgd, or adam for lateral layers, states other than 0 and 1, or a deep model trained "
     "jointly.",
     WORD([HM_SGD] = "sgd", [HM_ADAM] = "adam"), .derive = default_optimizer},
    {"rate",
     "The learning rate; by default 0.003 for adam (0.001 in deep joint training), and 0.2 for sgd (0.01 where adam is "
     "the default). A bare number falls to 0.",
     .derive = default_rate, SCHEDULE("0", REAL(0, INFINITY))},
    {"momentum", "Momentum, which is Adam's beta1.", .fallback = "0", SCHEDULE(NULL, BELOW_ONE)},
    {"beta2", "The decay of Adam's second moment.", BELOW_ONE, .fallback = "0.999", FOR_METHOD("adam")},
    {"epsilon", "Added to Adam's divisor.", POSITIVE, .fallback = "1e-8", FOR_METHOD("adam")},
    {"weight_decay", "The L2 penalty on weights.", REAL(0, INFINITY), .fallback = "2e-4"},
    {"l1", "The L1 penalty on weights.", REAL(0, INFINITY)},
    {"l1_squared", "The penalty on the square of each hidden unit's L1 norm.", REAL(0, INFINITY)},
    {"max_norm", "The largest L2 norm of a hidden unit's weights.", POSITIVE},
    {0},
};

static const hm_setting track_keys[] = {
    {"method", "auto sums exactly where that is instant, and otherwise anneals.", WORD("auto", "exact", "ais"),
     .fallback = "auto"},
    {"chains", "The tracker's own chains; by default 256.", INTEGER(32, MOST_ROWS), FOR_METHOD("auto", "ais")},
    {"steps", "Annealing steps for each measurement; by default 500.", INTEGER(1, 1e6), FOR_METHOD("auto", "ais")},
    {0},
};

// clang-format off
#define TRAINING_KEYS \
    {"epochs", "The length, in passes over the training rows.", INTEGER(1, 1e9), .fallback = "50", \
     .excludes = "updates", .change = HM_CHANGE_UNTIL_NEXT_BEGUN}, \
    {"updates", "The length, in updates.", INTEGER(1, MOST_UPDATES), .excludes = "epochs", \
     .change = HM_CHANGE_UNTIL_NEXT_BEGUN}, \
    {"batch", "Rows in each update, on all ranks together.", INTEGER(1, MOST_ROWS), .fallback = "128"}, \
    {"centering", "Whether to use the centred gradient.", .type = HM_TYPE_BOOLEAN, .fallback = "true"}, \
    {"sparsity", "Pulls the hidden units' mean activity toward a target.", SHORT, \
     KEYS({"target", "The mean activity.", POSITIVE, .required = true}, \
          {"cost", "The strength of the pull.", POSITIVE, .fallback = "1"})}, \
    {"sampler", "Draws the negative phase.", .keys = sampler_keys, .fallback = "{}", SHORT}, \
    {"dropout", "The chance that a hidden unit is left out of a row.", BELOW_ONE, .rule = hm_rule_dropout}, \
    {"optimizer", "Turns gradients into steps.", .keys = optimizer_keys, .fallback = "{}", SHORT}
// clang-format on
#define PRETRAINING .needs = {"objective", HM_WORDS("pretrain")}
#define JOINTLY .needs = {"objective", HM_WORDS("likelihood")}
#define INPUT                                                                                                          \
    "input", "What a layer learns from the hidden layers below it.", WORD("means", "samples"), .fallback = "means"

static const hm_setting layerwise_keys[] = {TRAINING_KEYS, {INPUT}, {0}};

static const hm_setting stage_keys[] = {
    {"objective", "What is optimised; by default likelihood, or pretrain for a dbn.", WORD("likelihood", "pretrain"),
     .derive = default_objective, .rule = hm_rule_objective},
    TRAINING_KEYS,
    {INPUT, PRETRAINING},
    {"layers", "Settings for single layers, over those of the stage.", PRETRAINING, .rule = hm_rule_names_layers,
     ITEM(0, MOST_LAYERS *MOST_LAYERS, .help = "Those of this layer.", .keys = layerwise_keys)},
    {"freeze", "What the stage leaves as it is.", .short_form = HM_SHORT_ITEM, .rule = hm_rule_names_layers,
     LIST(0, MOST_LAYERS, .help = "A pathway, or a layer with all that is beneath it.", TEXT)},
    {"mean_field", "The most passes for each row, where hidden units are joined to each other; by default 10.",
     INTEGER(1, 10000), JOINTLY},
    {"patience", "Ends the stage with its best model after this many worse validation likelihoods.", INTEGER(1, 1e9),
     JOINTLY},
    {"track", "Follows log Z, and so the likelihood, at each measurement; implied by patience.", .keys = track_keys,
     .derive = default_track, SHORT, JOINTLY},
    {0},
};

#define OF_TASK .needs = {.key = "given"}

static const hm_setting evaluation_keys[] = {
    {"method", "auto sums exactly where it can, and otherwise runs AIS: plain, then along the archived models.",
     WORD("auto", "exact", "ais", "path"), .fallback = "auto", .excludes = "given"},
    {"chains", "AIS chains; by default the evaluator chooses.", INTEGER(2, HM_AIS_MOST_CHAINS),
     FOR_METHOD("auto", "ais", "path")},
    {"steps", "AIS steps; by default the evaluator chooses.", INTEGER(1, HM_AIS_MOST_STEPS),
     FOR_METHOD("auto", "ais", "path")},
    {"given", "In place of a likelihood, measures a task: to predict the target from these inputs alone.",
     .short_form = HM_SHORT_ITEM, LIST(1, MOST_LAYERS, .help = "An input.", TEXT)},
    {"target", "The input to predict; by default the label.", TEXT, OF_TASK},
    {"metric", "By default classification for softmax units, precision for bits and words, and else fill_in.",
     WORD(METRIC_NAMES), OF_TASK},
    {"top", "How many of the likeliest units precision takes; by default 5.", INTEGER(1, HM_MAX_UNITS), OF_TASK},
    {"layer", "In which retrieval compares rows; by default the top one.", TEXT, OF_TASK},
    {"labels", "For retrieval, a class for each row of the split's files; by default the label input.", SOURCE,
     OF_TASK},
    {"split", "The rows to score; by default test, else valid, else train.", WORD(SPLIT_NAMES), .derive = default_split,
     .rule = hm_rule_split_exists},
    {0},
};

static const hm_setting checkpoint_keys[] = {
    {"every", "A time such as 90s, 10m or 2h, or a number of updates.", .type = HM_TYPE_INTERVAL, .least = 1,
     .most = MOST_UPDATES, .fallback = "10m"},
    {"keep", "How many of the newest checkpoints stay.", INTEGER(1, 1e6), .fallback = "3"},
    {"archive", "Updates between models that are kept for good.", INTEGER(1, MOST_UPDATES)},
    {0},
};

static const hm_setting monitor_keys[] = {
    {"every", "Updates between measurements; by default from the length of an epoch.", INTEGER(1, MOST_UPDATES)},
    {"rows", "Rows in each measurement.", INTEGER(1, MOST_ROWS), .fallback = "512"},
    {"pseudo_likelihood", "Whether to measure that of the discrete inputs.", .type = HM_TYPE_BOOLEAN,
     .fallback = "false"},
    {"agreement", "Whether to compare the chains' means and pair correlations with the data's.",
     .type = HM_TYPE_BOOLEAN, .fallback = "false"},
    {0},
};

#define LINES(...) .short_form = HM_SHORT_ITEM, LIST(0, 256, TEXT, __VA_ARGS__)

/* Without defaults, so that a config file shows through where the job is silent. */
static const hm_setting slurm_keys[] = {
    {"nodes", "By default 1.", INTEGER(1, 1e6)},
    {"tasks_per_node", "Ranks on each node; by default 1.", INTEGER(1, 1e4)},
    {"cpus_per_task", "Threads in each rank; by default 1.", INTEGER(1, 1e4)},
    {"gpus", "On each node, such as 2 or a100:2.", TEXT},
    {"memory", "On each node, such as 16G.", TEXT},
    {"time", "The limit of each attempt, such as 4:00:00 or 2-00.", TEXT, .pattern = HM_DURATION_PATTERN,
     .rule = hm_rule_duration},
    {"partition", "As for sbatch.", TEXT},
    {"account", "As for sbatch.", TEXT},
    {"qos", "As for sbatch.", TEXT},
    {"constraint", "As for sbatch.", TEXT},
    {"concurrent", "The most runs of a sweep at a time.", INTEGER(1, 1e6)},
    {"launcher", "What starts the ranks; by default srun.", WORD("srun", "mpirun")},
    {"mpi", "srun's --mpi; by default pmix.",
     WORD("pmix", "pmix_v3", "pmix_v4", "pmix_v5", "pmi2", "cray_shasta", "none")},
    {"setup", "Shell lines to run first, such as module load.", LINES(.help = "A line.")},
    {"options", "Further options for sbatch.",
     LINES(.help = "--NAME or --NAME=VALUE.", .pattern = "^--[a-z][a-z-]*(=.*)?$", .rule = hm_rule_sbatch_option)},
    {0},
};

#define SLURM "slurm", "What `harmonium submit` asks SLURM for.", .keys = slurm_keys, FREE

const hm_setting hm_config_description = {.help = "A user's settings for a site.", KEYS({SLURM})};

static const hm_setting job_keys[] = {
    {"name", "By default the job file's name, without its ending.", TEXT, .derive = default_name,
     .pattern = "^(?!\\.\\.?$)(?!.*\\$\\{)[^/]+$", .rule = hm_rule_run_name, FREE},
    {"output", "The run folder, relative to the working folder; by default runs/NAME.", TEXT, .derive = default_output,
     FREE},
    {"seed", "Decides every random draw in training.", INTEGER(0, INFINITY), .fallback = "1"},
    {"device", "Where to compute.", WORD("auto", "cpu"), .fallback = "auto", FREE},
    {"model", "The layers and their connections.", .keys = model_keys, .required = true},
    {"data", "The rows to train and evaluate on.", .keys = data_keys, .rule = hm_rule_fractions,
     .change = HM_CHANGE_IF_ABSENT},
    {"stages", "The phases of training, in order; [] only writes the initial model.", .fallback = "[{}]",
     .derive = default_stages, .rule = hm_rule_stages_have_data,
     LIST(0, 256, .help = "A stage.", .keys = stage_keys, .prepare = hm_rule_inherit_settings,
          .change = HM_CHANGE_UNTIL_BEGUN)},
    {"evaluate", "Evaluations to run after training.", .fallback = "[]", FREE,
     LIST(0, 64, .help = "log Z and the likelihood of a split, or a task on it.", .keys = evaluation_keys, SHORT)},
    {"checkpoint", "When to save, and what to keep.", .keys = checkpoint_keys, .fallback = "{}", FREE},
    {"monitor", "Measurements during training.", .keys = monitor_keys, .fallback = "{}", FREE},
    {SLURM},
    {0},
};

const hm_setting hm_job_description = {.help = "A Harmonium job.", .keys = job_keys};

const hm_setting *hm_setting_find(const hm_setting *mapping, const char *name) {
    for (const hm_setting *key = mapping->keys; key && key->name; key++)
        if (strcmp(key->name, name) == 0) return key;
    return NULL;
}
