/* NumPy's .npy, version 1, in C order. */
#include <inttypes.h>
#include <string.h>

#include "data/writers/format.h"

enum { PREAMBLE = 10, ALIGNMENT = 64 }; /* the values start at a multiple of ALIGNMENT */

static hm_status open_npy(hm_writer *writer, hm_error *error) {
    const hm_shape *shape = &writer->result.shape;
    const char *sizes = "";
    for (int i = 0; i < shape->axes; i++) sizes = hm_format(&writer->arena, "%s%" PRId64 ", ", sizes, shape->size[i]);
    const char *header = hm_format(&writer->arena, "{'descr': '<f%zu', 'fortran_order': False, 'shape': (%s), }",
                                   hm_scalar_size(writer->result.type), sizes);
    HM_TRY(hm_arena_check(&writer->arena, error));
    HM_TRY(hm_writer_create_file(writer, error));
    const int length = (int)hm_divide_up(PREAMBLE + (int64_t)strlen(header) + 1, ALIGNMENT) * ALIGNMENT - PREAMBLE;
    fprintf(writer->file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length % 256, length / 256, length - 1, header);
    return HM_OK;
}

static hm_status append(hm_writer *writer, const void *values, int64_t rows, hm_error *error) {
    (void)error;
    fwrite(values, hm_scalar_size(writer->result.type), (size_t)(rows * writer->columns), writer->file);
    return HM_OK;
}

const hm_writer_format hm_writer_npy = {.open = open_npy, .append = append};
