/* Where an array's rows lie on disk, for the formats in which any row can be read without those before it: .npy in C
 * order, dense HDF5, and several of those. */
#pragma once
#include <sys/stat.h>

#include "data/readers/reader.h"
#include "store/element.h"

/* The rows in one file. */
typedef struct {
    const char *path;
    struct stat state; /* when it was opened */
    hm_range rows;     /* of the whole array */
    hm_element element;
    int64_t width;          /* the values of a row in the file */
    const int32_t *columns; /* those that are chosen; NULL for all */
    int64_t offset;         /* of the first row, if the rows lie bare, one after another */
    const char *key;        /* otherwise, the HDF5 dataset to ask */
    int64_t chunk_rows;     /* reading one row costs as much as reading this many */
} hm_part;

typedef struct {
    hm_part *parts;
    int count, capacity;
    int64_t rows, columns;
} hm_placement;

/* NULL if the array can only be read in order. It lasts as long as the reader. */
const hm_placement *hm_reader_placement(const hm_reader *reader);

/* For a format, once it has set the shape. The part needs its element, and its offset or its key and chunks. */
void hm_place_rows(hm_reader *reader, hm_part part);
/* For several files: those of `file` follow those that are placed. */
void hm_place_after(hm_reader *whole, const hm_reader *file);
