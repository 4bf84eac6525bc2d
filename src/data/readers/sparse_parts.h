/* A sparse matrix as the three arrays that SciPy and MATLAB save. */
#pragma once
#include "data/readers/held.h"
#include "store/element.h"

typedef struct {
    hm_shape shape;
    enum { HM_BY_ROWS, HM_BY_COLUMNS, HM_BY_ENTRIES } order; /* CSR, CSC, COO */
    hm_raw_array values;
    hm_raw_array indices; /* each entry's column; by columns, its row */
    hm_raw_array lines;   /* where each row or column starts, and the last ends; by entries, each entry's row */
} hm_sparse_parts;

/* Checks the parts, and holds a copy. They may have spare room after the last entry. */
HM_MUST_CHECK hm_status hm_hold_sparse_parts(hm_reader *reader, const hm_sparse_parts *parts, hm_error *error);
