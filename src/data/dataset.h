/* Rows of data for some of a model's layers, and the way from them into kernel buffers. Every call is local. */
#pragma once
#include "base/column.h"
#include "data/matrix.h"
#include "kernel/kernel.h"

/* A record is a row of the files, once they are joined. Ids, labels and splits go by records. */
typedef struct {
    int64_t rows;                     /* 0 for a split that the job does not have */
    const hm_matrix *const *matrices; /* by layer; NULL where a layer has no data */
    int layer_count;
    const int64_t *subset; /* which records, ascending; NULL for all */
    int64_t patches;       /* rows made of each record; 0 stands for 1 */
    int64_t records;       /* in the files, whichever of them are held out */
    hm_strings ids;        /* of all records; none if the files have none */
    /* By layer, the row of its file for each record, or -1 where the file lacks it. NULL, as a whole or for a layer,
     * where record i is row i. */
    const int32_t *const *joins;
    bool is_paired_by_class;      /* so that the records are the rows of the longest input */
    const float *weights;         /* by record, from a file; or NULL */
    const double *weights_before; /* for drawing: each row, and then all; NULL where all are alike */

} hm_dataset;

int64_t hm_dataset_record(const hm_dataset *data, int64_t row);
/* Of the layer's matrix; -1 for a row that it lacks. */
int64_t hm_dataset_stored_row(const hm_dataset *data, int layer, int64_t row);
/* NULL if the rows have none. Patches have the id of what they were cut from. */
const char *hm_dataset_id(const hm_dataset *data, int64_t row);

static inline double hm_dataset_weight(const hm_dataset *data, int64_t row) {
    return data->weights ? data->weights[hm_dataset_record(data, row)] : 1;
}

/* Whether the layer has data that stays on disk. */
static inline bool hm_dataset_streams(const hm_dataset *data, int layer) {
    return data->matrices[layer] && data->matrices[layer]->disk;
}

/* Identifies the files' values and their order, wherever the files are and whatever their format. */
uint64_t hm_dataset_fingerprint(const hm_dataset *data);
/* Of a layer that has data: whether every value that is present is 0 or 1, and whether any value or row is missing. */
bool hm_dataset_is_binary(const hm_dataset *data, int layer);
bool hm_dataset_has_gaps(const hm_dataset *data, int layer);
/* The records that have a value in any of the layers that are `wanted`. Only allocates where some have none. */
hm_dataset hm_dataset_having(hm_arena *arena, const hm_dataset *data, const bool *wanted);
/* The first layer that takes 0 to 1, and whose rows are probabilities and stay so; or -1. */
int hm_dataset_layer_of_probabilities(const hm_dataset *data);

/* Describes each of a layer's columns, from evenly spread runs of rows that are worth at most 256 MB of floats. */
HM_MUST_CHECK hm_status hm_dataset_describe(const hm_dataset *data, int layer, hm_column *columns, hm_error *error);

typedef struct {
    int64_t rows;         /* that are missing whole */
    int64_t values;       /* that are missing from the other rows */
    int64_t empty_column; /* the first that is missing in every row, or -1 */
} hm_gap_count;

HM_MUST_CHECK hm_status hm_dataset_count_gaps(const hm_dataset *data, int layer, hm_gap_count *count, hm_error *error);

/* The lengths of a layer's rows of counts, which are their totals. `by_row` gets each, or -1 for a row that is missing.
 * `tally` counts the rows of each length up to HM_LONGEST_ROW. Either may be NULL. HM_BAD_INPUT for a longer row, or
 * one that lacks only some counts. */
HM_MUST_CHECK hm_status hm_dataset_lengths(const hm_dataset *data, int layer, int32_t *by_row, int64_t *tally,
                                           hm_error *error);

/* Fills buffers with chosen rows. */
typedef struct {
    const hm_dataset *data;
    int64_t *rows;    /* the caller sets these before a fetch */
    hm_row **fetched; /* by layer, then as `rows` */
    float *row;
    uint64_t *words;
    hm_buffer *probabilities; /* by layer */
    /* For the layers that stream: */
    char **encoded; /* by layer, room for the rows */
    struct hm_wanted_row *wanted;
    int64_t *rows_read, count_read; /* what that room holds, so that a monitor reads its rows only once */
} hm_loader;

hm_loader hm_loader_new(hm_arena *arena, const hm_dataset *data, int64_t capacity);
/* For the rows of one layer alone. */
hm_loader hm_loader_of_layer(hm_arena *arena, const hm_dataset *data, int layer, int64_t capacity);
/* Makes the first `count` of `rows` ready to load. */
HM_MUST_CHECK hm_status hm_loader_fetch(hm_loader *loader, int64_t count, hm_error *error);
/* The same where the caller has put those that stream in `encoded`, each at its place. */
void hm_loader_locate(hm_loader *loader, int64_t count, const int64_t *places);
/* Loads as many ready rows as `out` has. Where it is bits and the data is not, the bits are drawn. A value that is
 * missing is loaded as 0, and is a 1 in the bits `gaps`, which may be NULL. */
void hm_loader_load(hm_loader *loader, int layer, hm_noise noise, hm_buffer *out, hm_buffer *gaps);
