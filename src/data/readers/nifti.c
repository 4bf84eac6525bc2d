/* NIfTI-1 and NIfTI-2: a header, extensions, and voxels with x running fastest, in one file or as .hdr and .img.
 * The library describes the headers. Its own reading goes by the file's name, and prints its complaints. */
#include <math.h>
#include <nifti2_io.h>
#include <string.h>

#include "data/readers/file_set.h"
#include "data/readers/packed.h"

enum { EXTENSION_FLAG_BYTES = 4 };

typedef struct {
    hm_packed packed;
    double slope, intercept;
    bool is_pair;
    int64_t header_bytes;
    double voxels_at;
} volume;

/* 0 unless the stream starts with a header. */
static int version_of(const hm_stream *stream) {
    const char *first = (const char *)stream->head + offsetof(nifti_1_header, magic);
    const char *second = (const char *)stream->head + offsetof(nifti_2_header, magic);
    if (strcmp(first, "n+1") == 0 || strcmp(first, "ni1") == 0) return 1;
    return strcmp(second, "n+2") == 0 || strcmp(second, "ni2") == 0 ? 2 : 0;
}

static bool recognises(const hm_stream *stream) {
    hm_arena scratch = {0};
    const bool found = version_of(stream) || hm_partner_file(&scratch, stream->path, ".img", ".hdr");
    hm_arena_free(&scratch);
    return found;
}

static hm_status turn_to(hm_reader *reader, const char *path, hm_error *error) {
    hm_stream_close(&reader->stream);
    reader->stream = (hm_stream){0};
    return hm_stream_open(&reader->stream, path, error);
}

static hm_status element_of(const hm_reader *reader, int type, hm_element *element, hm_error *error) {
    int size = 0;
    nifti_datatype_sizes(type, &size, NULL);
    element->size = (unsigned)size;
    if (type == DT_FLOAT32 || type == DT_FLOAT64)
        element->kind = HM_REAL;
    else if (type == DT_INT8 || type == DT_INT16 || type == DT_INT32 || type == DT_INT64)
        element->kind = HM_SIGNED;
    else if (type == DT_UINT8 || type == DT_UINT16 || type == DT_UINT32 || type == DT_UINT64)
        element->kind = HM_UNSIGNED;
    else
        return hm_reader_refuse(reader, error, "its voxels are %s, not plain numbers", nifti_datatype_string(type));
    return HM_OK;
}

/* Gives the fields that are used in the second version's form, and in this machine's byte order. */
static hm_status read_header(hm_reader *reader, volume *state, nifti_2_header *header, bool *swapped, hm_error *error) {
    const int version = version_of(&reader->stream);
    if (!version) return hm_reader_refuse(reader, error, "its header is not NIfTI; Analyze files are not read");
    union {
        nifti_1_header first;
        nifti_2_header second;
    } stored;
    state->header_bytes = version == 1 ? sizeof stored.first : sizeof stored.second;
    HM_TRY(hm_stream_read(&reader->stream, &stored, (size_t)state->header_bytes, error));
    *swapped = stored.first.sizeof_hdr != state->header_bytes;
    if (*swapped) swap_nifti_header(&stored, version);
    if (stored.first.sizeof_hdr != state->header_bytes)
        return hm_reader_refuse(reader, error, "the NIfTI header is damaged: its length is wrong");
    const nifti_1_header *first = &stored.first;
    *header = version == 2 ? stored.second
                           : (nifti_2_header){.datatype = first->datatype,
                                              .scl_slope = first->scl_slope,
                                              .scl_inter = first->scl_inter};
    for (size_t i = 0; version == 1 && i < HM_COUNT(first->dim); i++) header->dim[i] = first->dim[i];
    state->voxels_at = version == 1 ? first->vox_offset : (double)header->vox_offset;
    state->is_pair = (version == 1 ? first->magic : header->magic)[1] == 'i';
    return HM_OK;
}

static hm_status go_to_voxels(hm_reader *reader, const volume *state, hm_error *error) {
    int64_t at = state->header_bytes;
    if (state->is_pair) {
        const char *voxels = hm_partner_file(&reader->arena, reader->stream.path, ".hdr", ".img");
        if (!voxels) return hm_reader_refuse(reader, error, "it is a header, and the .img beside it is missing");
        HM_TRY(turn_to(reader, voxels, error));
        at = 0;
    }
    const int64_t earliest = state->is_pair ? 0 : at + EXTENSION_FLAG_BYTES;
    const int64_t start = (int64_t)fmin(fmax(state->voxels_at, (double)earliest), 0x1p62);
    for (char skipped[4096]; at < start; at += (int64_t)sizeof skipped)
        HM_TRY(hm_stream_read(&reader->stream, skipped, (size_t)hm_min(sizeof skipped, start - at), error));
    return HM_OK;
}

static hm_status open_nifti(hm_reader *reader, const char *key, hm_error *error) {
    (void)key;
    volume *state = reader->state = HM_NEW(&reader->arena, volume, 1);
    if (!state) return hm_out_of_memory(error);
    const char *header_file = hm_partner_file(&reader->arena, reader->stream.path, ".img", ".hdr");
    if (header_file) HM_TRY(turn_to(reader, header_file, error));
    nifti_2_header header;
    hm_packing packing = {.shape = {1, {1}}, .column_major = true};
    HM_TRY(read_header(reader, state, &header, &packing.element.big_endian, error));
    HM_TRY(element_of(reader, header.datatype, &packing.element, error));
    bool sound = header.dim[0] >= 1 && header.dim[0] < (int64_t)HM_COUNT(header.dim);
    for (int i = 1; sound && i <= header.dim[0]; i++, packing.shape.axes++) {
        sound = header.dim[i] >= 0;
        if (i < HM_MAX_AXES) packing.shape.size[i] = header.dim[i];
    }
    const bool scales = isfinite(header.scl_slope) && header.scl_slope != 0;
    state->slope = scales ? header.scl_slope : 1;
    state->intercept = scales ? header.scl_inter : 0;
    if (!sound || !isfinite(state->intercept))
        return hm_reader_refuse(reader, error, "the NIfTI header is damaged: its sizes or its scaling make no sense");
    HM_TRY(go_to_voxels(reader, state, error));
    return hm_packed_open(reader, &packing, error);
}

static hm_status next(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    const volume *state = reader->state;
    HM_TRY(hm_packed_next(reader, values, rows, error));
    if (state->slope == 1 && state->intercept == 0) return HM_OK;
    reader->rounded_integers = false; /* they stand for real values */
    for (int64_t i = 0, count = hm_shape_product(&reader->shape, 1); i < count; i++)
        values[i] = (float)(values[i] * state->slope + state->intercept);
    return HM_OK;
}

const hm_reader_format hm_reader_nifti = {
    .name = "NIfTI", .is_one_row = true, .recognises = recognises, .open = open_nifti, .next = next};
