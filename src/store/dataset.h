/* One array of numbers, or one sparse matrix, in a user's HDF5 file, whoever wrote it. Every call is local. */
#pragma once
#include "base/arena.h"
#include "store/element.h"
#include "store/endings.h"
#include <harmonium/string_list.h>

typedef struct hm_dataset hm_dataset;

typedef struct {
    const char *name; /* absolute; valid until the dataset is closed */
    hm_shape shape;   /* as the file claims it: it may be empty or absurd */
    hm_element element;
    int64_t band;       /* reading this many rows at a time, from row 0, unpacks each chunk once in moderate memory */
    int64_t chunk_rows; /* 0 without chunks */
    int64_t offset;     /* in the file, if the elements lie there bare and in order; otherwise 0 */
    /* A sparse matrix is a group, with no element and no band. These name its datasets; a dense array has none. */
    const char *values, *indices, *starts;
    bool by_columns;
} hm_dataset_layout;

/* `key` may lack its leading slash, or be NULL if the file has one array. */
HM_MUST_CHECK hm_status hm_dataset_open(const char *path, const char *key, hm_dataset **dataset,
                                        hm_dataset_layout *layout, hm_error *error);
/* Row-major, as the layout's elements. */
HM_MUST_CHECK hm_status hm_dataset_read(hm_dataset *dataset, hm_range rows, void *elements, hm_error *error);
/* The list with this ending, which lasts until the dataset is closed. Empty if there is none. */
HM_MUST_CHECK hm_status hm_dataset_texts(hm_dataset *dataset, const char *ending, hm_strings *texts, hm_error *error);
/* Accepts NULL. */
void hm_dataset_close(hm_dataset *dataset);
