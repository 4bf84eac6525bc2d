/* NumPy's .npz: a zip archive of .npy files. The reader's stream is turned to one member at a time. */
#include <string.h>
#include <zip.h>

#include "base/files.h"
#include "base/word_list.h"
#include "data/readers/convert.h"
#include "data/readers/npy.h"
#include "data/readers/refusals.h"
#include "data/readers/sparse_parts.h"

typedef struct {
    hm_packed packed;
    zip_t *archive;
    zip_file_t *file;
    hm_member member;
} zipped;

static bool recognises(const hm_stream *stream) {
    return hm_stream_holds(stream, 0, "PK\3\4") || hm_stream_holds(stream, 0, "PK\5\6");
}

static hm_status failure(const hm_reader *reader, zip_error_t *cause, hm_error *error) {
    switch (zip_error_code_zip(cause)) {
    case ZIP_ER_MEMORY: return hm_out_of_memory(error);
    case ZIP_ER_OPEN:
    case ZIP_ER_READ: return hm_fail(error, HM_FAILED, "%s: %s", reader->place, zip_error_strerror(cause));
#ifdef ZIP_ER_TRUNCATED_ZIP /* from libzip 1.11 */
    case ZIP_ER_TRUNCATED_ZIP:
#endif
    case ZIP_ER_NOZIP: return hm_reader_refuse(reader, error, "the file is cut off: the archive's index is missing");
    default: return hm_reader_refuse(reader, error, "the archive is damaged or unusual: %s", zip_error_strerror(cause));
    }
}

static hm_status read_member(void *owner, void *bytes, size_t size, size_t *got, hm_error *error) {
    const hm_reader *reader = owner;
    zipped *state = reader->state;
    const zip_int64_t count = zip_fread(state->file, bytes, size);
    if (count < 0) return failure(reader, zip_file_get_error(state->file), error);
    *got = (size_t)count;
    state->member.left -= count;
    return HM_OK;
}

static zip_int64_t locate(hm_reader *reader, const char *key) {
    const zipped *state = reader->state;
    const char *name = hm_ends_with(key, ".npy") ? key : hm_format(&reader->arena, "%s.npy", key);
    return zip_name_locate(state->archive, name + (*name == '/'), 0);
}

static hm_strings list_keys(hm_reader *reader) {
    const zipped *state = reader->state;
    hm_words keys = {.arena = &reader->arena};
    for (zip_int64_t i = 0; i < zip_get_num_entries(state->archive, 0); i++) {
        const char *name = zip_get_name(state->archive, (zip_uint64_t)i, 0);
        if (name && hm_ends_with(name, ".npy"))
            hm_words_add(&keys, hm_format(keys.arena, "%.*s", (int)(strlen(name) - strlen(".npy")), name));
    }
    return (hm_strings){keys.items, keys.count};
}

static hm_status turn_to(hm_reader *reader, const char *key, hm_error *error) {
    zipped *state = reader->state;
    const zip_int64_t index = locate(reader, key);
    if (index < 0) return hm_reader_refuse_key(reader, key, list_keys(reader), error);
    reader->place = hm_format(&reader->arena, "%s:%s", reader->stream.path, key);
    if (state->file) zip_fclose(state->file);
    zip_stat_t entry;
    state->file = zip_fopen_index(state->archive, (zip_uint64_t)index, 0);
    if (!state->file || zip_stat_index(state->archive, (zip_uint64_t)index, 0, &entry) != 0)
        return failure(reader, zip_get_error(state->archive), error);
    HM_TRY(hm_reader_check_claim(reader, (double)entry.size, entry.comp_method != ZIP_CM_STORE, error));
    state->member = (hm_member){read_member, reader, (int64_t)entry.size};
    reader->stream.member = &state->member;
    return HM_OK;
}

static hm_status read_part(hm_reader *reader, hm_arena *arena, const char *key, hm_raw_array *part, hm_error *error) {
    hm_packing packing;
    HM_TRY(turn_to(reader, key, error));
    HM_TRY(hm_npy_read_header(reader, &packing, error));
    int64_t bytes = 0;
    if (packing.shape.axes != 1 || __builtin_mul_overflow(packing.shape.size[0], packing.element.size, &bytes))
        return hm_reader_refuse(reader, error, "it is not a list of numbers, as a sparse matrix needs");
    HM_TRY(hm_stream_expect(&reader->stream, bytes, error));
    void *elements = hm_alloc(arena, (size_t)bytes, 1);
    if (!elements) return hm_out_of_memory(error);
    *part = (hm_raw_array){packing.shape, packing.element, elements};
    HM_TRY(hm_stream_read(&reader->stream, elements, (size_t)bytes, error));
    return hm_stream_end(&reader->stream, error);
}

/* As scipy.sparse.save_npz writes it. */
static hm_status hold_sparse(hm_reader *reader, hm_arena *scratch, hm_error *error) {
    static const char *const ORDERS[] = {[HM_BY_ROWS] = "csr", [HM_BY_COLUMNS] = "csc", [HM_BY_ENTRIES] = "coo"};
    char order[8];
    HM_TRY(turn_to(reader, "format", error));
    HM_TRY(hm_npy_read_word(reader, order, sizeof order, error));
    hm_sparse_parts parts = {0};
    while (strcmp(order, ORDERS[parts.order]) != 0)
        if (++parts.order == HM_COUNT(ORDERS))
            return hm_reader_refuse(reader, error, "a sparse matrix in %s format is not read; save .tocsr()", order);
    hm_raw_array shape;
    HM_TRY(read_part(reader, scratch, "shape", &shape, error));
    if (shape.shape.size[0] == 2 && shape.element.kind != HM_REAL)
        for (int64_t i = 0; i < 2; i++)
            parts.shape.size[parts.shape.axes++] = hm_integer_at(shape.element, shape.elements, i);
    const bool by_entries = parts.order == HM_BY_ENTRIES;
    HM_TRY(read_part(reader, scratch, "data", &parts.values, error));
    HM_TRY(read_part(reader, scratch, by_entries ? "col" : "indices", &parts.indices, error));
    HM_TRY(read_part(reader, scratch, by_entries ? "row" : "indptr", &parts.lines, error));
    reader->place = reader->stream.path;
    return hm_hold_sparse_parts(reader, &parts, error);
}

static hm_status open_archive(hm_reader *reader, hm_error *error) {
    if (reader->stream.gzipped) return hm_reader_refuse(reader, error, "it is a gzipped archive; gunzip it first");
    zipped *state = reader->state = HM_NEW(&reader->arena, zipped, 1);
    if (!state) return hm_out_of_memory(error);
    int code = ZIP_ER_OK;
    state->archive = zip_open(reader->stream.path, ZIP_RDONLY, &code);
    if (state->archive) return HM_OK;
    zip_error_t cause;
    zip_error_init_with_code(&cause, code);
    const hm_status status = failure(reader, &cause, error);
    zip_error_fini(&cause);
    return status;
}

static hm_status open_npz(hm_reader *reader, const char *key, hm_error *error) {
    HM_TRY(open_archive(reader, error));
    if (!key && locate(reader, "format") >= 0 && locate(reader, "shape") >= 0 && locate(reader, "data") >= 0) {
        hm_arena scratch = {0};
        const hm_status status = hold_sparse(reader, &scratch, error);
        hm_arena_free(&scratch);
        return status;
    }
    if (!key) {
        const hm_strings keys = list_keys(reader);
        if (keys.count == 0)
            return hm_reader_refuse(reader, error, "it is a zip archive with no .npy arrays; unzip it, or save as CSV");
        if (keys.count > 1) return hm_reader_refuse_key(reader, NULL, keys, error);
        key = keys.items[0];
    }
    HM_TRY(turn_to(reader, key, error));
    return hm_reader_npy.open(reader, NULL, error);
}

static void close_npz(hm_reader *reader) {
    const zipped *state = reader->state;
    if (state && state->file) zip_fclose(state->file);
    if (state && state->archive) zip_discard(state->archive);
}

const hm_reader_format hm_reader_npz = {.name = ".npz",
                                        .has_keys = true,
                                        .recognises = recognises,
                                        .open = open_npz,
                                        .next = hm_packed_next,
                                        .close = close_npz};
