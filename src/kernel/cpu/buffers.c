/* Making buffers, and moving values between them and plain arrays. */
#include <string.h>

#include "kernel/cpu/routines.h"

static size_t size_in_bytes(const hm_buffer *buffer) {
    return (size_t)(hm_tiles(buffer->columns) * buffer->capacity) * hm_row_bytes(buffer->form);
}

hm_buffer hm_buffer_new(hm_arena *arena, hm_form form, int64_t rows, int64_t columns) {
    hm_buffer buffer = {.form = form, .rows = rows, .columns = columns, .capacity = rows};
    buffer.data = hm_alloc(arena, size_in_bytes(&buffer), 1);
    return buffer;
}

void *hm_buffers_join(hm_arena *arena, hm_buffer *const *buffers, int count, size_t *bytes) {
    *bytes = 0;
    for (int i = 0; i < count; i++) *bytes += size_in_bytes(buffers[i]);
    char *block = hm_alloc(arena, *bytes, 1);
    for (size_t i = 0, at = 0; block && i < (size_t)count; at += size_in_bytes(buffers[i++]))
        buffers[i]->data = block + at;
    return block;
}

static void write_row(hm_form form, void *to, const float *values, int count) {
    if (form == HM_BITS) {
        uint64_t word = 0;
        for (int i = 0; i < count; i++) word |= (uint64_t)(values[i] != 0) << i;
        *(uint64_t *)to = word;
    } else if (form == HM_FRACTIONS) {
        // NOLINTNEXTLINE(bugprone-incorrect-roundings): the values are not negative
        for (int i = 0; i < count; i++) ((int16_t *)to)[i] = (int16_t)(values[i] * HM_ONE + 0.5F);
    } else if (form == HM_SUMS) {
        for (int i = 0; i < count; i++) ((int32_t *)to)[i] = (int32_t)values[i];
    } else {
        memcpy(to, values, count * sizeof *values);
    }
}

static void read_row(hm_form form, const void *from, float *values, int count) {
    if (form == HM_BITS)
        for (int i = 0; i < count; i++) values[i] = (float)(int)(*(const uint64_t *)from >> i & 1);
    else if (form == HM_FRACTIONS)
        for (int i = 0; i < count; i++) values[i] = (float)((const int16_t *)from)[i] / HM_ONE;
    else if (form == HM_SUMS)
        for (int i = 0; i < count; i++) values[i] = (float)((const int32_t *)from)[i];
    else
        memcpy(values, from, count * sizeof *values);
}

void hm_buffer_write(hm_buffer *buffer, hm_range rows, const float *values) {
    for (int64_t r = 0; r < rows.count; r++, values += buffer->columns)
        for (int64_t panel = 0; panel < hm_tiles(buffer->columns); panel++)
            write_row(buffer->form, hm_at(buffer, panel, rows.first + r), values + panel * TILE,
                      hm_live_columns(buffer->columns, panel));
}

void hm_buffer_read(const hm_buffer *buffer, hm_range rows, float *values) {
    for (int64_t r = 0; r < rows.count; r++, values += buffer->columns)
        for (int64_t panel = 0; panel < hm_tiles(buffer->columns); panel++)
            read_row(buffer->form, hm_at(buffer, panel, rows.first + r), values + panel * TILE,
                     hm_live_columns(buffer->columns, panel));
}

void hm_buffer_write_bits(hm_buffer *bits, int64_t row, const uint64_t *words) {
    uint64_t *to = hm_at(bits, 0, row);
    const int64_t panels = hm_tiles(bits->columns), stride = bits->capacity;
    for (int64_t panel = 0; panel < panels; panel++) to[panel * stride] = words[panel];
}

void hm_buffer_fill(hm_buffer *buffer, float value) {
    float values[TILE];
    for (int i = 0; i < TILE; i++) values[i] = value;
    for (int64_t panel = 0; buffer->rows && panel < hm_tiles(buffer->columns); panel++) {
        write_row(buffer->form, hm_at(buffer, panel, 0), values, hm_live_columns(buffer->columns, panel));
        for (int64_t row = 1; row < buffer->rows; row++)
            memcpy(hm_at(buffer, panel, row), hm_at(buffer, panel, 0), hm_row_bytes(buffer->form));
    }
}

bool hm_buffer_any_bit(const hm_buffer *bits, int64_t row) {
    uint64_t any = 0;
    for (int64_t panel = 0; panel < hm_tiles(bits->columns); panel++) any |= *(const uint64_t *)hm_at(bits, panel, row);
    return any;
}
