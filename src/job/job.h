/* A job: the checked, typed description of a run, with every default filled in. Everything lives in the caller's arena.
 * A `place` says where a value was written, for messages: "jobs/a.yaml:14:5", or the override that set it. */
#pragma once
#include "base/arena.h"
#include "base/shape.h"
#include "job/read_options.h"

/* An array in a file. `file` is NULL where an optional source is left out, and `key` where the file needs none. */
typedef struct {
    const char *file; /* may still hold ${VAR}: open hm_source_path() */
    const char *key;
    const char *place;
    hm_read_options options; /* `names` may also hold ${VAR} */
} hm_source;

/* An array for one layer. */
typedef struct {
    const char *layer;
    hm_source source;
    hm_source classes; /* of its rows, in a split that has `pair_by` */
} hm_feed;

typedef enum { HM_TRAIN, HM_VALID, HM_TEST, HM_SPLITS } hm_split;
extern const char *const hm_split_names[HM_SPLITS];

/* Files (one feed for each input, in the pathways' order), rows held out of the training files, or neither. */
typedef struct {
    const hm_feed *feeds;
    int feed_count;
    double fraction;     /* 1 / folds, where there are folds */
    int64_t folds, fold; /* 0 without */
    hm_source weight;
    hm_source stratify, group; /* a label for each training row */
    const char *place;
} hm_job_split;

enum { HM_MOST_STEPS = 16 };

/* A step of preprocessing. Whatever its type has no key for is 0. */
typedef struct {
    const char *type, *place;
    double divisor, threshold, epsilon;
    bool draws;        /* binarize by sampling */
    bool pools;        /* standardize over all */
    bool rounds;       /* log_counts */
    bool divides;      /* contrast */
    bool rotates_back; /* whiten by zca */
    hm_shape size;     /* of a crop, a patch, or downsample's blocks */
    hm_shape start;
    int64_t count;    /* of patches, components or states */
    int64_t down;     /* what a file has for the spin -1 */
    hm_source source; /* of a mask */
} hm_job_step;

typedef struct {
    bool joined;
    hm_source source; /* init */
    const char *rule; /* or, for an input, how to store the training rows in the weights; NULL for neither */
} hm_job_lateral;

typedef struct {
    const char *name, *units, *connect, *place;
    int64_t size;
    int states;           /* or trials; 0 where neither is given */
    const hm_feed *below; /* the layers that it joins, each with the `init` of its weights */
    int below_count;
    hm_job_lateral lateral;
    bool has_init;
    hm_source bias, upward_bias, threshold, asymmetry; /* init */
} hm_job_layer;

typedef struct {
    const char *name, *units, *place; /* of the input layer */
    hm_shape shape;                   /* no axes: taken from the data or the initial weights */
    const hm_job_step *steps;         /* only the last can draw */
    int step_count;
    int states;           /* or trials; 0 where neither is given */
    const char *alphabet; /* its letters; or NULL */
    bool learns_variance;
    bool is_label;
    hm_job_lateral lateral;
    bool has_init;
    hm_source bias, log_variance; /* init */
} hm_job_pathway;

typedef struct {
    double from, to;
    int64_t over; /* updates; 0 is the whole stage */
    enum { HM_LINEAR, HM_COSINE, HM_EXPONENTIAL } shape;
} hm_schedule;

enum { HM_DEFAULT_SCOUTS = -1 };

typedef struct {
    const char *method;
    hm_schedule sweeps;
    int64_t chains; /* 0 for cd, whose chains are the batch's rows */
    int64_t scouts; /* or HM_DEFAULT_SCOUTS, which is none for a model that they do not suit */
    double fast_rate, fast_decay;
    int temperatures; /* 0 unless it tempers; `chains` then counts ladders */
} hm_job_sampler;

typedef struct {
    enum { HM_SGD, HM_ADAM } method;
    hm_schedule rate, momentum; /* momentum is Adam's beta1 */
    double beta2, epsilon;      /* Adam only */
    double weight_decay, l1, l1_squared;
    double max_norm; /* 0 for none */
} hm_job_optimizer;

typedef struct {
    const char *method;    /* auto, exact or ais; NULL for no tracking */
    int64_t chains, steps; /* 0: the tracker chooses */
} hm_job_track;

typedef struct {
    const char *objective, *place;
    int written;        /* its number in the job's list, where one pretraining stage stands for one of these a layer */
    int layer;          /* the one that it pretrains, numbered after the inputs; or 0 */
    bool from_samples;  /* of the layers below that, in place of their means */
    const bool *frozen; /* by layer, inputs first */
    int64_t epochs, updates; /* exactly one is not 0 */
    int64_t batch;
    bool centering;
    int64_t mean_field; /* the most passes; 0 for the usual number */
    double dropout;
    struct {
        double target, cost; /* 0 for none */
    } sparsity;
    hm_job_sampler sampler;
    hm_job_optimizer optimizer;
    int64_t patience; /* measurements; 0 for no early stop */
    hm_job_track track;
} hm_job_stage;

#define HM_AIS_MOST_CHAINS (INT64_C(1) << 22)
#define HM_AIS_MOST_STEPS INT64_C(10000000) /* beyond this, floats cannot tell the temperatures apart */

typedef enum { HM_CLASSIFICATION, HM_PRECISION, HM_FILL_IN, HM_RETRIEVAL } hm_metric;
extern const char *const hm_metric_names[]; /* ends with NULL */

/* To predict one input from others. What is 0 or NULL has a default that depends on the model. */
typedef struct {
    hm_strings given; /* none where it is no task */
    const char *target, *metric, *layer;
    int64_t top;
    hm_source labels;
} hm_job_task;

typedef struct {
    hm_job_task task;
    const char *method;    /* auto, exact, ais or path; NULL for a task */
    int64_t chains, steps; /* 0: the evaluator chooses */
    hm_split split;        /* HM_SPLITS: the job has no data, so log Z alone */
    const char *place;
} hm_job_evaluation;

/* A time or a number of updates; the other is 0. */
typedef struct {
    double seconds;
    int64_t updates;
} hm_interval;

typedef struct {
    const char *name, *output;
    int64_t seed, data_seed;
    int64_t data_memory; /* bytes; 0: chosen from the node's */
    const hm_job_pathway *pathways;
    int pathway_count;
    const hm_job_layer *layers; /* the hidden ones: those of each pathway, then the fusion layers */
    int layer_count;
    hm_source from; /* the run or file that it starts from */
    bool recognises;
    bool directed; /* its kind is dbn */
    hm_job_split splits[HM_SPLITS];
    struct {
        double identity; /* 0 for none */
        const char *place;
    } reweight;
    const hm_job_stage *stages;
    int stage_count;
    const hm_job_evaluation *evaluations;
    int evaluation_count;
    struct {
        hm_interval every;
        int64_t keep;
        int64_t archive; /* updates between archived models; 0 for none */
    } checkpoint;
    struct {
        int64_t every; /* updates; 0: chosen from the length of an epoch */
        int64_t rows;
        bool pseudo_likelihood, agreement;
    } monitor;
    const char *yaml;           /* the job with defaults filled in and absolute paths; it parses to an equal job */
    const struct hm_node *tree; /* private to job/ */
} hm_job;

/* Overrides look like "stages.0.batch=256". Neither function opens a data file or needs a variable to be set. */
HM_MUST_CHECK hm_status hm_job_load(hm_arena *arena, const char *path, hm_strings overrides, hm_job *job,
                                    hm_error *error);
/* `origin` names the text in messages. Relative paths start from the working folder. */
HM_MUST_CHECK hm_status hm_job_parse(hm_arena *arena, const char *text, const char *origin, hm_strings overrides,
                                     hm_job *job, hm_error *error);

/* Whether `job` can continue a run of `earlier` that has begun its first `stages_begun` stages. If not, HM_BAD_INPUT
 * names each key that differs, with both values. Free to differ: what never affects the model (name, output, evaluate,
 * checkpoint, monitor, the files' names, test and validation files), stages not begun, and the length of the last
 * stage begun, which the caller checks against the updates done. */
HM_MUST_CHECK hm_status hm_job_check_continues(const hm_job *job, const hm_job *earlier, int stages_begun,
                                               hm_error *error);

/* Whether `earlier` has an input of this name too. If so, HM_BAD_INPUT unless its units and preprocessing are the same.
 */
HM_MUST_CHECK hm_status hm_job_check_same_input(const hm_job *job, const hm_job *earlier, const char *name,
                                                bool *shared, hm_error *error);

/* Reads a command line's NAME=FILE, NAME=FILE:KEY or NAME={file: FILE, key: KEY}. Without "NAME=", `layer` is NULL. */
HM_MUST_CHECK hm_status hm_feed_parse(hm_arena *arena, const char *text, hm_feed *feed, hm_error *error);

/* The source's file with ${VAR} expanded. An unset variable is an error at the source's place. */
HM_MUST_CHECK hm_status hm_source_path(hm_arena *arena, const hm_source *source, const char **path, hm_error *error);
/* The path that stands for exactly this file name, even if that holds "${". */
const char *hm_path_literal(hm_arena *arena, const char *name);

/* As sbatch takes them; NULL where SLURM is left to choose. */
typedef struct {
    const char *nodes, *tasks_per_node, *cpus_per_task, *gpus, *memory, *time;
    const char *partition, *account, *qos, *constraint, *concurrent, *launcher, *mpi;
    hm_strings setup, options; /* the config file's, then the job's */
} hm_slurm_settings;

/* The job's `slurm` section over that of a config file, which may be NULL. Nothing in it points into the job. */
HM_MUST_CHECK hm_status hm_slurm_settings_load(hm_arena *arena, const char *config, const hm_job *job,
                                               hm_slurm_settings *settings, hm_error *error);
