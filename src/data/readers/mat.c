/* MATLAB's .mat, versions 5 to 7: a header of 128 bytes, then a record for each variable, which may be deflated.
 * Matio reads a variable. It trusts the file, so the records are checked here first. Version 7.3 is HDF5. */
#include <matio.h>
#include <string.h>

#include "base/word_list.h"
#include "data/readers/convert.h"
#include "data/readers/packed.h"
#include "data/readers/refusals.h"
#include "data/readers/sparse_parts.h"

enum { HEADER_BYTES = 128, ORDER_AT = 126, VERSION_5 = 0x0100, TAG_BYTES = 8, BLOCK_BYTES = 16 << 10 };

typedef struct {
    hm_packed packed;
    mat_t *file;
    matvar_t *variable;
} matlab;

/* A variable once unpacked: a tag, then its flags, sizes, name and values, each with a tag of its own. */
typedef struct {
    int64_t bytes;
    unsigned char head[512];
} record;

typedef struct {
    int64_t type, bytes, span; /* the span includes the tag and the padding */
} tag;

/* Matio's log takes no argument of ours. */
static _Thread_local bool matio_complained;

static void note_complaint(int level, const char *message) {
    (void)message;
    matio_complained |= level <= MATIO_LOG_LEVEL_CRITICAL;
}

static hm_element integers_of(const hm_stream *stream, unsigned size) {
    return (hm_element){HM_UNSIGNED, size, stream->head[ORDER_AT] == 'M'};
}

static bool recognises(const hm_stream *stream) {
    return (hm_stream_holds(stream, ORDER_AT, "IM") || hm_stream_holds(stream, ORDER_AT, "MI")) &&
           hm_integer_at(integers_of(stream, 2), stream->head + ORDER_AT - 2, 0) == VERSION_5;
}

/* Of size 0 for what is not a number. */
static hm_element element_of(int64_t type) {
    static const hm_element TYPES[] = {
        [MAT_T_INT8] = {HM_SIGNED, 1, false},  [MAT_T_UINT8] = {HM_UNSIGNED, 1, false},
        [MAT_T_INT16] = {HM_SIGNED, 2, false}, [MAT_T_UINT16] = {HM_UNSIGNED, 2, false},
        [MAT_T_INT32] = {HM_SIGNED, 4, false}, [MAT_T_UINT32] = {HM_UNSIGNED, 4, false},
        [MAT_T_INT64] = {HM_SIGNED, 8, false}, [MAT_T_UINT64] = {HM_UNSIGNED, 8, false},
        [MAT_T_SINGLE] = {HM_REAL, 4, false},  [MAT_T_DOUBLE] = {HM_REAL, 8, false},
    };
    return TYPES[type < (int64_t)HM_COUNT(TYPES) ? type : MAT_T_UNKNOWN];
}

static tag tag_at(const hm_stream *stream, const unsigned char *start) {
    const hm_element word = integers_of(stream, 4);
    const int64_t first = hm_integer_at(word, start, 0), second = hm_integer_at(word, start, 1);
    if (first >> 16) return (tag){first & 0xFFFF, first >> 16, TAG_BYTES}; /* the values are inside it */
    return (tag){first, second, TAG_BYTES * (1 + hm_divide_up(second, TAG_BYTES))};
}

/* Matio would make up the values that are lacking. */
static bool holds_values(const hm_stream *stream, const record *variable, int64_t count) {
    int64_t at = TAG_BYTES;
    for (int skipped = 0; skipped < 3; skipped++) {
        at += tag_at(stream, variable->head + at).span;
        if (at + TAG_BYTES > (int64_t)sizeof variable->head) return false;
    }
    const tag values = tag_at(stream, variable->head + at);
    return values.bytes > 0 && values.bytes == count * element_of(values.type).size &&
           at + values.span <= variable->bytes;
}

static hm_status damaged(const hm_reader *reader, hm_error *error) {
    return hm_reader_refuse(reader, error, "the MATLAB file is damaged");
}

/* Matio stops unpacking before the checksum. */
static hm_status measure_deflated(hm_reader *reader, int64_t size, record *unpacked, hm_error *error) {
    unsigned char in[BLOCK_BYTES], out[4 * BLOCK_BYTES];
    z_stream zlib = {0};
    int code = inflateInit(&zlib);
    hm_status status = code == Z_OK ? HM_OK : hm_out_of_memory(error);
    while (status == HM_OK && code == Z_OK) {
        if (zlib.avail_in == 0) {
            zlib.next_in = in;
            zlib.avail_in = (unsigned)hm_min(size, sizeof in);
            size -= zlib.avail_in;
            status = hm_stream_read(&reader->stream, in, zlib.avail_in, error);
        }
        const bool in_head = zlib.total_out < sizeof unpacked->head;
        zlib.next_out = in_head ? unpacked->head + zlib.total_out : out;
        zlib.avail_out = (unsigned)(in_head ? sizeof unpacked->head - zlib.total_out : sizeof out);
        if (status == HM_OK) code = inflate(&zlib, Z_NO_FLUSH);
    }
    unpacked->bytes = (int64_t)zlib.total_out;
    inflateEnd(&zlib);
    return status == HM_OK && code != Z_STREAM_END ? damaged(reader, error) : status;
}

/* Checks that the records fill the file. With a `wanted` one, counted from 0, also describes that. */
static hm_status check_records(hm_reader *reader, int wanted, record *unpacked, hm_error *error) {
    hm_stream *stream = &reader->stream;
    for (int64_t at = HEADER_BYTES, index = 0; at < stream->file_bytes; index++) {
        if (gzseek(stream->file, at, SEEK_SET) < 0) return damaged(reader, error);
        HM_TRY(hm_stream_read(stream, unpacked->head, TAG_BYTES, error));
        const tag whole = tag_at(stream, unpacked->head);
        if (whole.type != MAT_T_MATRIX && whole.type != MAT_T_COMPRESSED) return damaged(reader, error);
        unpacked->bytes = TAG_BYTES + whole.bytes;
        at += unpacked->bytes;
        if (at > stream->file_bytes) return hm_reader_refuse(reader, error, "the file is cut off");
        if (index != wanted) continue;
        if (whole.type == MAT_T_COMPRESSED) return measure_deflated(reader, whole.bytes, unpacked, error);
        const size_t rest = (size_t)hm_min(whole.bytes, sizeof unpacked->head - TAG_BYTES);
        return hm_stream_read(stream, unpacked->head + TAG_BYTES, rest, error);
    }
    return wanted < 0 ? HM_OK : damaged(reader, error);
}

/* Leaves the variable's description in the state. */
static hm_status find_variable(hm_reader *reader, const char *key, int *position, hm_error *error) {
    matlab *state = reader->state;
    hm_words names = {.arena = &reader->arena};
    matvar_t *each = NULL;
    for (int index = 0; !(key && state->variable) && (each = Mat_VarReadNextInfo(state->file)); index++) {
        const bool named = each->name && *each->name;
        if (named) hm_words_add(&names, hm_format(names.arena, "%s", each->name));
        if (named && !state->variable && (!key || strcmp(each->name, key + (*key == '/')) == 0)) {
            state->variable = each;
            *position = index;
        } else {
            Mat_VarFree(each);
        }
    }
    if (state->variable && (key || names.count == 1)) return HM_OK;
    if (matio_complained) return damaged(reader, error);
    return hm_reader_refuse_key(reader, key, ((hm_strings){names.items, names.count}), error);
}

static hm_status check_kind(const hm_reader *reader, const matvar_t *variable, hm_error *error) {
    const enum matio_classes kind = variable->class_type;
    const char *other = kind == MAT_C_CELL                           ? "a cell array"
                        : kind == MAT_C_STRUCT                       ? "a struct (save its fields with save -struct)"
                        : kind == MAT_C_CHAR                         ? "text"
                        : kind < MAT_C_SPARSE || kind > MAT_C_UINT64 ? "an object"
                        : variable->isComplex                        ? "complex"
                                                                     : NULL;
    return other ? hm_reader_refuse(reader, error, "it is %s, not plain numbers", other) : HM_OK;
}

static hm_status hold(hm_reader *reader, const matvar_t *variable, hm_error *error) {
    const hm_element element = element_of(variable->data_type), index = element_of(MAT_T_UINT32);
    if (element.size == 0 || !variable->data) return damaged(reader, error);
    if (variable->class_type != MAT_C_SPARSE)
        return hm_packed_hold(reader, &(hm_raw_array){reader->shape, element, variable->data}, error);
    const mat_sparse_t *sparse = variable->data;
    const hm_sparse_parts parts = {reader->shape,
                                   HM_BY_COLUMNS,
                                   {{1, {sparse->data ? sparse->ndata : 0}}, element, sparse->data},
                                   {{1, {sparse->ir ? sparse->nir : 0}}, index, sparse->ir},
                                   {{1, {sparse->jc ? sparse->njc : 0}}, index, sparse->jc}};
    return hm_hold_sparse_parts(reader, &parts, error);
}

static hm_status open_mat(hm_reader *reader, const char *key, hm_error *error) {
    if (reader->stream.gzipped) return hm_reader_refuse(reader, error, "it is a gzipped MATLAB file; gunzip it first");
    matlab *state = reader->state = HM_NEW(&reader->arena, matlab, 1);
    if (!state) return hm_out_of_memory(error);
    record unpacked = {0};
    HM_TRY(check_records(reader, -1, &unpacked, error));
    Mat_LogInitFunc("harmonium", (void *)note_complaint); /* Matio's versions differ on the message's const */
    matio_complained = false;
    state->file = Mat_Open(reader->stream.path, MAT_ACC_RDONLY);
    if (!state->file) return damaged(reader, error);
    int position = 0;
    HM_TRY(find_variable(reader, key, &position, error));
    matvar_t *variable = state->variable;
    reader->place = hm_format(&reader->arena, "%s:%s", reader->stream.path, variable->name);
    HM_TRY(check_kind(reader, variable, error));
    hm_shape shape = {.axes = variable->dims ? variable->rank : 0};
    for (int i = 0; i < shape.axes && i < HM_MAX_AXES; i++) shape.size[i] = (uint32_t)variable->dims[i];
    HM_TRY(hm_reader_set_shape(reader, &shape, error));
    HM_TRY(check_records(reader, position, &unpacked, error));
    if (variable->class_type != MAT_C_SPARSE && !holds_values(&reader->stream, &unpacked, hm_shape_product(&shape, 0)))
        return hm_reader_refuse(reader, error, "its header does not match the values that the file holds");
    matio_complained = false;
    if (Mat_VarReadDataAll(state->file, variable) != 0 || matio_complained) return damaged(reader, error);
    return hold(reader, variable, error);
}

static void close_mat(hm_reader *reader) {
    const matlab *state = reader->state;
    if (state && state->variable) Mat_VarFree(state->variable);
    if (state && state->file) Mat_Close(state->file);
}

const hm_reader_format hm_reader_mat = {.name = "MATLAB",
                                        .has_keys = true,
                                        .recognises = recognises,
                                        .open = open_mat,
                                        .next = hm_packed_next,
                                        .close = close_mat};
