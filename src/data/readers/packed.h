/* The rest of a format whose header is followed by bare numbers, up to the end of the file. */
#pragma once
#include "data/readers/format.h"
#include "store/element.h"

typedef struct {
    hm_shape shape;
    hm_element element;
    bool column_major; /* the first axis runs fastest, so the whole array is held while it is read */
} hm_packing;

/* The reader's state. A format that has more to keep makes this the first member of its own; otherwise it is made here.
 */
typedef struct {
    hm_packing packing;
    const char *whole; /* a column-major array, once it has been read */
    char *block;
} hm_packed;

/* Once the header has been read from the stream. */
HM_MUST_CHECK hm_status hm_packed_open(hm_reader *reader, const hm_packing *packing, hm_error *error);
/* In its place, for a column-major array that is in memory, and stays there as long as the reader. */
HM_MUST_CHECK hm_status hm_packed_hold(hm_reader *reader, const hm_raw_array *array, hm_error *error);
/* Also serves a file that turned out to be sparse, and is held. */
HM_MUST_CHECK hm_status hm_packed_next(hm_reader *reader, float *values, int64_t rows, hm_error *error);
