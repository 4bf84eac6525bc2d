/* Making buffers, and moving values between them and plain arrays. */
#include <math.h>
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
    if (hm_is_bits(form)) {
        uint64_t word = 0;
        for (int i = 0; i < count; i++) word |= (uint64_t)(values[i] > 0) << i;
        *(uint64_t *)to = word;
    } else if (form == HM_COUNTS) {
        for (int i = 0; i < count; i++) ((int16_t *)to)[i] = (int16_t)values[i];
    } else if (form == HM_FRACTIONS) {
        for (int i = 0; i < count; i++) ((int16_t *)to)[i] = (int16_t)(values[i] * HM_ONE + copysignf(0.5F, values[i]));
    } else if (form == HM_SUMS) {
        for (int i = 0; i < count; i++) ((int32_t *)to)[i] = (int32_t)values[i];
    } else {
        memcpy(to, values, count * sizeof *values);
    }
}

static void read_row(hm_form form, const void *from, float *values, int count) {
    if (form == HM_BITS)
        for (int i = 0; i < count; i++) values[i] = (float)(int)(*(const uint64_t *)from >> i & 1);
    else if (form == HM_SPINS)
        for (int i = 0; i < count; i++) values[i] = (float)(2 * (int)(*(const uint64_t *)from >> i & 1) - 1);
    else if (form == HM_COUNTS)
        for (int i = 0; i < count; i++) values[i] = ((const int16_t *)from)[i];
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

hm_buffer hm_buffer_rows(const hm_buffer *buffer, hm_range rows) {
    return (hm_buffer){buffer->form, rows.count, buffer->columns, buffer->capacity, hm_at(buffer, 0, rows.first)};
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

static int64_t ones_in(const hm_buffer *bits, int64_t row) {
    int64_t ones = 0;
    for (int64_t panel = 0; panel < hm_tiles(bits->columns); panel++)
        ones += __builtin_popcountll(*(const uint64_t *)hm_at(bits, panel, row));
    return ones;
}

bool hm_buffer_any_bit(const hm_buffer *bits, int64_t row) { return ones_in(bits, row) > 0; }

bool hm_buffer_all_bits(const hm_buffer *bits, int64_t row) { return ones_in(bits, row) == bits->columns; }

void hm_buffer_set(hm_buffer *row, int64_t column, float value) { ((float *)row->data)[column] = value; }

double hm_buffer_total(const hm_buffer *row) {
    double total = 0;
    for (int64_t i = 0; i < row->columns; i++) total += ((const float *)row->data)[i];
    return total;
}

void hm_buffer_copy(hm_buffer *to, const hm_buffer *from) {
    for (int64_t panel = 0; panel < hm_tiles(from->columns); panel++)
        memcpy(hm_at(to, panel, 0), hm_at(from, panel, 0), (size_t)from->rows * hm_row_bytes(from->form));
}

static void merge_row(hm_buffer *to, const hm_buffer *from, int64_t panel, int64_t row, uint64_t mask) {
    void *kept = hm_at(to, panel, row);
    const void *taken = hm_at(from, panel, row);
    if (hm_is_bits(to->form) && from->form == to->form) {
        *(uint64_t *)kept = (*(uint64_t *)kept & ~mask) | (*(const uint64_t *)taken & mask);
    } else if (mask) {
        float values[2][TILE];
        const int live = hm_live_columns(to->columns, panel);
        read_row(to->form, kept, values[0], live);
        read_row(from->form, taken, values[1], live);
        for (int i = 0; i < live; i++) values[0][i] = values[mask >> i & 1][i];
        write_row(to->form, kept, values[0], live);
    }
}

void hm_kernel_merge(hm_buffer *to, const hm_buffer *from, const hm_buffer *mask, bool where) {
    const hm_tasks tasks = hm_tasks_of(to->rows, to->columns, BAND_ROWS, hm_is_bits(to->form) ? 2 : 80);
    HM_FOR_EACH_TASK(task, tasks, {
        for (int64_t row = task.first; row < task.first + task.rows; row++)
            merge_row(to, from, task.panel, row,
                      *(const uint64_t *)hm_at(mask, task.panel, row) ^ (where ? 0 : UINT64_MAX));
    });
}
