/* An HDF5 file with the dataset /NAME, and /NAME.ids if the rows have ids. */
#include "data/writers/format.h"
#include "store/endings.h"
#include "store/store.h"

static hm_status open_hdf5(hm_writer *writer, hm_error *error) {
    const char *name = hm_format(&writer->arena, "/%s", writer->result.name);
    HM_TRY(hm_arena_check(&writer->arena, error));
    hm_store *store = NULL;
    HM_TRY(hm_store_create_plain(writer->path, &store, error));
    writer->state = store;
    return hm_store_begin(store, name, writer->result.type, &writer->result.shape, error);
}

static hm_status append(hm_writer *writer, const void *values, int64_t rows, hm_error *error) {
    return hm_store_append(writer->state, values, rows, error);
}

static hm_status put_ids(hm_writer *writer, hm_error *error) {
    const int rows = (int)writer->result.shape.size[0];
    const char *name = hm_format(&writer->arena, "/%s" HM_IDS_ENDING, writer->result.name);
    const char **ids = HM_NEW(&writer->arena, const char *, rows);
    HM_TRY(hm_arena_check(&writer->arena, error));
    for (int row = 0; row < rows; row++) ids[row] = hm_writer_id(writer, row);
    return hm_store_put_texts(writer->state, name, (hm_strings){ids, rows}, error);
}

static hm_status finish(hm_writer *writer, hm_error *error) {
    if (writer->result.ids.count) HM_TRY(put_ids(writer, error));
    return hm_store_commit(writer->state, error);
}

static void close_hdf5(hm_writer *writer) { hm_store_close(writer->state); }

const hm_writer_format hm_writer_hdf5 = {.open = open_hdf5, .append = append, .finish = finish, .close = close_hdf5};
