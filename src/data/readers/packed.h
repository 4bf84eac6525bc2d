/* The rest of a format whose header is followed by bare numbers, up to the end of the file. */
#pragma once
#include "data/readers/format.h"
#include "store/element.h"

typedef struct {
    hm_shape shape;
    hm_element element;
    bool column_major; /* the first axis runs fastest, so the whole array is held while it is read */
} hm_packing;

/* Once the header has been read from the stream. */
HM_MUST_CHECK hm_status hm_packed_open(hm_reader *reader, const hm_packing *packing, hm_error *error);
HM_MUST_CHECK hm_status hm_packed_next(hm_reader *reader, float *values, int64_t rows, hm_error *error);
