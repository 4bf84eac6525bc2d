/* What the store's writing and reading share. An item is an array, a text or an integer: one contiguous dataset.
 * Its attribute "xxh3" is the 64-bit XXH3 of a line with its type and sizes ("float32 784 500\n"), then its bytes.
 * A text is a fixed-length string that ends in a zero byte: HDF5 keeps variable-length ones with no checksum. */
#pragma once
#include <xxhash.h>

#include "base/files.h"
#include "store/file.h"
#include "store/store.h"

/* The root's attribute that marks a file as Harmonium's, and holds the version of the scheme above. */
#define HM_STORE_MARK "harmonium_store"
#define HM_CHECKSUM "xxh3"

enum { HM_STORE_VERSION = 1 };
enum { HM_TEXT = HM_FLOAT64 + 1 }; /* follows the values of hm_scalar */

/* Starts as {0}. */
typedef struct {
    hid_t dataset; /* positive while rows remain */
    int type;      /* an hm_scalar, or HM_TEXT */
    size_t value_size;
    hm_shape shape;
    int64_t rows_done;
    XXH3_state_t *hash;
    char name[PATH_MAX];
} hm_item;

struct hm_store {
    hm_h5_file file;
    hm_draft draft;
    bool plain;    /* no mark and no checksums */
    bool failed;   /* a write did, so the file must not be committed */
    hm_item array; /* the one that is passing through */
};

const char *hm_item_type_name(int type);
/* Its type in the file and in memory, good until the task finishes. */
hid_t hm_item_h5_type(hm_h5_task *task, const hm_item *item);

/* Goes to the first row of the task's name, once the item has its type and shape. */
void hm_item_rewind(hm_h5_task *task, hm_item *item);
int64_t hm_item_rows_left(const hm_item *item);
size_t hm_item_row_bytes(const hm_item *item);
/* Selects the next rows, or fails the task if there are not that many. */
hm_h5_slab hm_item_select(hm_h5_task *task, const hm_item *item, int64_t rows);
/* Adds rows that were moved to the checksum. True after the last. */
bool hm_item_advance(hm_item *item, const void *values, int64_t rows);
/* Leaves the item ready for another use. */
void hm_item_close(hm_h5_task *task, hm_item *item);
