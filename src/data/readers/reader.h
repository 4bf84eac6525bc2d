/* Arrays from users' files, in order, a slab of rows at a time. The format is known by content, not by name.
 * Messages start with the file's name. Every call is local. */
#pragma once
#include "base/error.h"
#include "base/shape.h"

typedef struct hm_reader hm_reader;

/* `key` names a dataset of an HDF5 file. It may be NULL where the file holds one array. */
HM_MUST_CHECK hm_status hm_reader_open(const char *path, const char *key, hm_reader **reader, hm_error *error);
/* At least one axis and one row; at most HM_MAX_ROWS rows of HM_MAX_UNITS values. */
const hm_shape *hm_reader_shape(const hm_reader *reader);
/* The next rows, row-major. The call that reads the last row also checks that the file ends soundly there. */
HM_MUST_CHECK hm_status hm_reader_next(hm_reader *reader, float *values, int64_t rows, hm_error *error);
/* Accepts NULL. */
void hm_reader_close(hm_reader *reader);
