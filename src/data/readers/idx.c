/* IDX, the format of MNIST: two zero bytes, the type, the number of axes, their sizes, the values. All big-endian. */
#include <endian.h>

#include "data/readers/packed.h"

static const hm_element TYPES[] = {
    [0x08] = {HM_UNSIGNED, 1, true}, [0x09] = {HM_SIGNED, 1, true}, [0x0B] = {HM_SIGNED, 2, true},
    [0x0C] = {HM_SIGNED, 4, true},   [0x0D] = {HM_REAL, 4, true},   [0x0E] = {HM_REAL, 8, true},
};

static bool recognises(const hm_stream *stream) {
    const unsigned char *magic = stream->head;
    return magic[0] == 0 && magic[1] == 0 && magic[2] < HM_COUNT(TYPES) && TYPES[magic[2]].size > 0;
}

static hm_status open_idx(hm_reader *reader, const char *key, hm_error *error) {
    (void)key;
    unsigned char magic[4];
    HM_TRY(hm_stream_read(&reader->stream, magic, sizeof magic, error));
    hm_packing packing = {.shape.axes = magic[3], .element = TYPES[reader->stream.head[2]]};
    for (int i = 0; i < packing.shape.axes && i < HM_MAX_AXES; i++) {
        uint32_t size = 0;
        HM_TRY(hm_stream_read(&reader->stream, &size, sizeof size, error));
        packing.shape.size[i] = be32toh(size);
    }
    return hm_packed_open(reader, &packing, error);
}

const hm_reader_format hm_reader_idx = {
    .name = "IDX", .recognises = recognises, .open = open_idx, .next = hm_packed_next};
