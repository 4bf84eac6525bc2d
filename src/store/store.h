/* Harmonium's own HDF5 files: named, checksummed arrays in a file that appears whole or not at all.
 * Every call is local. Names are absolute ("/model/layers/v/bias"); groups are made as needed.
 * Arrays pass through in order, a slab of rows at a time, so none need be in memory whole. */
#pragma once
#include "base/arena.h"
#include "base/shape.h"
#include <harmonium/string_list.h>

typedef struct hm_store hm_store;

/* Accepts NULL. A new file that was not committed is removed. */
void hm_store_close(hm_store *store);

/* Writing. A failure of the disk is HM_FAILED, with the system's reason. */
HM_MUST_CHECK hm_status hm_store_create(const char *path, hm_store **store, hm_error *error);
/* The same for a user's results: with no checksums, and not marked as Harmonium's, so hm_store_open refuses it. */
HM_MUST_CHECK hm_status hm_store_create_plain(const char *path, hm_store **store, hm_error *error);
/* Starts an array of at least one axis. It is sealed with its checksum when its last row has been appended. */
HM_MUST_CHECK hm_status hm_store_begin(hm_store *store, const char *name, hm_scalar type, const hm_shape *shape,
                                       hm_error *error);
HM_MUST_CHECK hm_status hm_store_append(hm_store *store, const void *values, int64_t rows, hm_error *error);
HM_MUST_CHECK hm_status hm_store_put_text(hm_store *store, const char *name, const char *text, hm_error *error);
/* At least one text, as an array of fixed-length strings. */
HM_MUST_CHECK hm_status hm_store_put_texts(hm_store *store, const char *name, hm_strings texts, hm_error *error);
HM_MUST_CHECK hm_status hm_store_put_integer(hm_store *store, const char *name, int64_t value, hm_error *error);
/* Puts the file in place and on the disk. The store must still be closed. */
HM_MUST_CHECK hm_status hm_store_commit(hm_store *store, hm_error *error);

/* Reading. A missing, foreign or damaged file or array is HM_BAD_INPUT; a failure of the disk is HM_FAILED. */
HM_MUST_CHECK hm_status hm_store_open(const char *path, hm_store **store, hm_error *error);
HM_MUST_CHECK hm_status hm_store_has(hm_store *store, const char *name, bool *has, hm_error *error);
/* Goes to the first row of an array, which must have this type. */
HM_MUST_CHECK hm_status hm_store_seek(hm_store *store, const char *name, hm_scalar type, hm_shape *shape,
                                      hm_error *error);
/* The call that reads the last row checks the checksum: trust no value until then. */
HM_MUST_CHECK hm_status hm_store_next(hm_store *store, void *values, int64_t rows, hm_error *error);
HM_MUST_CHECK hm_status hm_store_get_text(hm_store *store, const char *name, hm_arena *arena, const char **text,
                                          hm_error *error);
HM_MUST_CHECK hm_status hm_store_get_integer(hm_store *store, const char *name, int64_t *value, hm_error *error);

typedef struct {
    const char *name;
    const char *type; /* "float32", "text", ... */
    hm_shape shape;   /* no axes for a text or an integer */
} hm_store_entry;

/* Reads everything in the file against its checksum, and lists it by name. */
HM_MUST_CHECK hm_status hm_store_verify(hm_store *store, hm_arena *arena, const hm_store_entry **entries, int *count,
                                        hm_error *error);
