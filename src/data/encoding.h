/* Rows of floats in the smallest form that holds them. A missing value is NaN as a float; in an encoded row it is a 0,
 * and a 1 in a plane of bits after the values. Every call is safe from any thread. */
#pragma once
#include "base/sparse.h"

/* For loops that see every value of a file. */
#ifdef __x86_64__
#define HM_WIDELY_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define HM_WIDELY_VECTORISED
#endif

/* Each holds what those before it do. */
typedef enum {
    HM_PACKED_BITS, /* whole 64-bit words */
    HM_BYTES,       /* probabilities that are multiples of 1 / 255, to within a float's last bit */
    HM_FLOATS,
} hm_storage;

typedef struct {
    int64_t columns;
    hm_storage storage;
    bool has_gaps;
} hm_encoding;

/* Of one row. */
size_t hm_encoded_bytes(hm_encoding encoding);
/* The values must fit the encoding: see survey.h. */
void hm_encode(hm_encoding encoding, const float *values, int64_t rows, void *encoded);

/* For values from 0 to 2^22. */
static inline float hm_nearest_integer(float small) { return small + 0x1p23F - 0x1p23F; }
static inline float hm_value_of_byte(float byte) { return byte * (1.0F / 255); }

/* One row, wherever it is kept: encoded, or sparse, or with neither if all of it is missing. */
typedef struct {
    const void *encoded;
    const int32_t *indices;
    const float *values; /* at those indices, NaN where missing; NULL if all are 1 */
    int64_t count;
} hm_row;

static inline hm_row hm_sparse_row(const hm_sparse *matrix, int64_t row) {
    const int64_t first = matrix->starts[row];
    return (hm_row){NULL, matrix->indices + first, matrix->values ? matrix->values + first : NULL,
                    matrix->starts[row + 1] - first};
}

static inline bool hm_row_is_absent(hm_row row) { return !row.encoded && !row.indices; }
/* `missing` is what a missing value becomes. */
void hm_row_values(hm_encoding encoding, hm_row row, float missing, float *values);
/* These return a bit for each column, either in the row itself or in `words`. The first is for packed bits only. */
const uint64_t *hm_row_bits(hm_encoding encoding, hm_row row, uint64_t *words);
const uint64_t *hm_row_gaps(hm_encoding encoding, hm_row row, uint64_t *words);
int64_t hm_row_gap_count(hm_encoding encoding, hm_row row);

static inline int64_t hm_words_for(int64_t columns) { return hm_divide_up(columns, 64); }
