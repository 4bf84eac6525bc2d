/* A kind of step is one file, and one row of the table in step.c. */
#pragma once
#include <math.h>

#include "base/random.h"
#include "cluster/cluster.h"
#include "data/preprocess/supply.h"
#include "job/job.h"

/* For loops that see every value of a file. Their results must not depend on the width of vectors. */
#ifdef __x86_64__
#define HM_STEP_LOOP __attribute__((target_clones("avx2", "default")))
#else
#define HM_STEP_LOOP
#endif

enum { HM_STEP_ARRAYS = 4 };

/* What a step has learnt or read, and a model file keeps. */
typedef struct {
    const char *name;
    hm_scalar type;
    hm_shape shape;
    void *values;
} hm_step_array;

typedef struct {
    const struct hm_step_type *type;
    const hm_job_step *job;
    hm_shape in, out; /* of a row */
    hm_shape along;   /* a number for each axis: where a crop starts, or the size of a block */
    hm_step_array arrays[HM_STEP_ARRAYS];
    void *derived; /* from the arrays, by `finish` */
} hm_step;

/* Rows on their way through a step, forward or back. */
typedef struct {
    const float *from;
    float *to;
    int64_t rows, values;   /* `values` in all of `from` */
    void *room, *workspace; /* as the step's type asks for them */
} hm_step_rows;

typedef struct hm_step_type {
    const char *name;
    bool by_value;   /* it treats each value alone and alike, so it needs no shape and can work in place */
    bool moves;      /* it only picks or merges values, so a mask can follow them */
    bool multiplies; /* by a matrix, which is faster on many rows at once */

    /* All but `apply` or `cut` may be NULL. Messages need not name the step. */
    /* Sets `out`, which starts as `in`, and `along`. */
    hm_status (*plan)(hm_step *step, hm_error *error);
    /* Adds the arrays. They are filled by `read`, by `fit` or from a model file, and then comes `finish`. */
    void (*allocate)(hm_arena *arena, hm_step *step);
    hm_status (*read)(hm_step *step, const hm_step *first, hm_error *error);
    hm_status (*fit)(hm_step *step, const hm_cluster *cluster, hm_supply *rows, hm_error *error); /* collective */
    hm_status (*finish)(hm_arena *arena, hm_step *step, hm_error *error);

    /* One thread's scratch: bytes that follow from the shapes and hold nothing between calls, or anything else. */
    size_t (*room)(const hm_step *step);
    void *(*workspace_new)(hm_arena *arena, const hm_step *step, int64_t rows, bool backward, bool threaded);

    /* The index of the first value that the step cannot take, with the reason; or -1. */
    int64_t (*refuse)(const hm_step *step, const float *values, int64_t count, hm_error *error);
    void (*apply)(const hm_step *step, const hm_step_rows *rows);
    void (*cut)(const hm_step *step, const float *row, hm_key key, hm_range patches, float *out);
    bool (*keeps_zeros)(const hm_step *step);

    void (*undo)(const hm_step *step, const hm_step_rows *rows);
    /* Sets `in` for an `out` that is only a patch. Without it or `by_value`, the step is not undone on patches. */
    void (*plan_back)(hm_step *step);
    /* log |det d out / d in|, over the values of `out` where `kept` is 1. Without it, NaN. */
    double (*log_jacobian)(const hm_step *step, const float *kept);
} hm_step_type;

extern const hm_step_type *const hm_step_types[];
extern const hm_step_type hm_step_scale, hm_step_binarize, hm_step_standardize, hm_step_log_counts, hm_step_contrast,
    hm_step_mask, hm_step_crop, hm_step_downsample, hm_step_patches, hm_step_whiten, hm_step_square_root;
/* Not in the table: from class indices to one-hot sites, a check of such sites, and from spins to bits. */
extern const hm_step_type hm_step_classes, hm_step_one_hot, hm_step_spins;

static inline int64_t hm_step_inputs(const hm_step *step) { return hm_shape_product(&step->in, 0); }
static inline int64_t hm_step_outputs(const hm_step *step) { return hm_shape_product(&step->out, 0); }
static inline size_t hm_step_room(const hm_step *step) { return step->type->room ? step->type->room(step) : 0; }

/* By bits, because the compiler does not vectorise a choice that arithmetic follows. */
static inline float hm_only_if(bool condition, float value) {
    union {
        float value;
        int32_t bits;
    } both = {value};
    both.bits &= -(int32_t)condition;
    return both.value;
}

static inline float hm_or_zero(float value) { return hm_only_if(!isnan(value), value); }
static inline float hm_presence(float value) { return hm_only_if(!isnan(value), 1); }

/* The log Jacobian of a step that leaves the values it keeps as they are. */
double hm_step_only_picks(const hm_step *step, const float *kept);
void hm_step_add_array(hm_arena *arena, hm_step *step, int index, hm_step_array array);
/* Puts the step's place and name before the message, and has the error's status. */
hm_status hm_step_blame(const hm_step *step, hm_error *error);
/* Sets `in`, and what follows from it. */
HM_MUST_CHECK hm_status hm_step_plan(hm_step *step, const hm_shape *in, hm_error *error);

/* For messages: "1 x 28 x 28". */
typedef struct {
    char text[HM_MAX_AXES * 24];
} hm_sizes_text;
hm_sizes_text hm_show_sizes(const hm_shape *shape);
/* Whether they are equal but for axes of size 1. */
bool hm_same_sizes(const hm_shape *a, const hm_shape *b);
