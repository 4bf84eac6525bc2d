#include "data/readers/placement.h"

#include <string.h>

#include "data/readers/format.h"

const hm_placement *hm_reader_placement(const hm_reader *reader) {
    const hm_placement *placement = &reader->placement;
    const bool is_whole =
        placement->rows == reader->shape.size[0] && placement->columns == hm_shape_product(&reader->shape, 1);
    return is_whole && !reader->arena.failed ? placement : NULL;
}

static void append(hm_reader *reader, hm_part part, int64_t columns) {
    hm_placement *placement = &reader->placement;
    if (placement->count == placement->capacity)
        placement->parts = hm_grow(&reader->arena, placement->parts, &placement->capacity, sizeof part);
    if (placement->count == placement->capacity) return;
    part.rows.first = placement->rows;
    placement->parts[placement->count++] = part;
    placement->rows += part.rows.count;
    placement->columns = columns;
}

void hm_place_rows(hm_reader *reader, hm_part part) {
    part.path = reader->stream.path;
    part.rows.count = reader->shape.size[0];
    part.width = hm_shape_product(&reader->shape, 1);
    part.chunk_rows = hm_max(1, part.chunk_rows);
    if (stat(part.path, &part.state) == 0) append(reader, part, part.width);
}

void hm_place_after(hm_reader *whole, const hm_reader *file) {
    const hm_placement *own = hm_reader_placement(file);
    const size_t row_sizes = (size_t)(file->shape.axes - 1) * sizeof *file->shape.size;
    if (!own || memcmp(file->shape.size + 1, whole->shape.size + 1, row_sizes) != 0) return;
    hm_part part = own->parts[0];
    part.path = hm_format(&whole->arena, "%s", part.path);
    if (part.key) part.key = hm_format(&whole->arena, "%s", part.key);
    int32_t *columns = part.columns ? HM_NEW(&whole->arena, int32_t, own->columns) : NULL;
    if (columns) part.columns = memcpy(columns, part.columns, (size_t)own->columns * sizeof *columns);
    append(whole, part, own->columns);
}
