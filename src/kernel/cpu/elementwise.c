/* Operations on one buffer at a time, with no weights in them. */
#include <math.h>

#include "base/numbers.h"
#include "kernel/cpu/routines.h"

void hm_kernel_draw(const hm_buffer *from, hm_noise noise, hm_buffer *bits) {
    const hm_tasks tasks = hm_tasks_of(from->rows, from->columns, BAND_ROWS, 40);
    HM_FOR_EACH_TASK(task, tasks, { hm_cpu->draw(from, noise, task, hm_at(bits, task.panel, task.first)); });
}

void hm_kernel_toss(float probability, hm_noise noise, hm_buffer *bits) {
    HM_FOR_EACH_TASK(task, hm_tasks_of(bits->rows, bits->columns, BAND_ROWS, 40),
                     hm_cpu->toss(probability, noise, task, bits));
}

void hm_kernel_fill_uniform(hm_buffer *reals, hm_key key, float deviation) {
    const float width = deviation * sqrtf(12);
    const hm_tasks tasks = hm_tasks_of(reals->rows, reals->columns, 1, 100);
    HM_FOR_EACH_TASK(task, tasks, {
        const int live = hm_live_columns(reals->columns, task.panel);
        float *values = hm_at(reals, task.panel, task.first);
        hm_cpu->uniforms((hm_noise){key, 0}, task, values);
        for (int at = 0; at < task.rows * TILE; at++) values[at] = at % TILE < live ? (values[at] - 0.5F) * width : 0;
    });
}

void hm_kernel_blend(hm_buffer *out, float keep, const hm_buffer *in, float factor) {
    float *to = out->data;
    const int64_t count = out->columns;
    if (in->form == HM_SUMS)
        for (int64_t i = 0; i < count; i++) to[i] = keep * to[i] + factor * (float)((const int32_t *)in->data)[i];
    else
        for (int64_t i = 0; i < count; i++) to[i] = keep * to[i] + factor * ((const float *)in->data)[i];
}

void hm_kernel_interpolate(hm_buffer *out, const hm_buffer *from, const hm_buffer *to, float share) {
    const hm_tasks tasks = hm_tasks_of(out->rows, out->columns, 1, 20);
    HM_FOR_EACH_TASK(task, tasks, {
        float *values = hm_at(out, task.panel, task.first);
        const float *first = hm_at(from, task.panel, task.first), *last = hm_at(to, task.panel, task.first);
        for (int i = 0; i < task.rows * TILE; i++) values[i] = (1 - share) * first[i] + share * last[i];
    });
}

bool hm_kernel_is_finite(const hm_buffer *reals) {
    enum { INFINITY_BITS = 0x7F800000 };
    return hm_cpu->largest(reals->data, hm_tiles(reals->columns) * reals->capacity) < INFINITY_BITS;
}

void hm_kernel_scale_columns(hm_buffer *reals, const hm_buffer *factors, bool divides) {
    const hm_tasks tasks = hm_tasks_of(reals->rows, reals->columns, 1, 30);
    HM_FOR_EACH_TASK(task, tasks, {
        const int live = hm_live_columns(reals->columns, task.panel);
        const float *restrict by = hm_at(factors, task.panel, 0);
        float *restrict values = hm_at(reals, task.panel, task.first);
        for (int r = 0; r < task.rows; r++, values += TILE)
            for (int i = 0; i < live; i++) values[i] = divides ? values[i] / by[i] : values[i] * by[i];
    });
}

void hm_kernel_clear(hm_buffer *values, const hm_buffer *mask) {
    const hm_tasks tasks = hm_tasks_of(values->rows, values->columns, BAND_ROWS, 6);
    HM_FOR_EACH_TASK(task, tasks, hm_cpu->clear(values, hm_at(mask, task.panel, task.first), task));
}

void hm_kernel_count_neighbours(const hm_likeness *asked, hm_range rows, int32_t *counts) {
    const hm_tasks tasks = hm_tasks_of(rows.count, TILE, 1, asked->bits->rows * hm_tiles(asked->bits->columns));
    HM_FOR_EACH_TASK(
        task, tasks,
        hm_cpu->count_neighbours(asked, (hm_range){rows.first + task.first, task.rows}, counts + task.first));
}

void hm_kernel_average(hm_buffer *mean, const hm_buffer *next, int64_t count) {
    const float share = 1 / (float)count;
    const hm_tasks tasks = hm_tasks_of(next->rows, next->columns, 1, 20);
    HM_FOR_EACH_TASK(task, tasks, {
        float *restrict to = hm_at(mean, task.panel, task.first);
        const float *restrict from = hm_at(next, task.panel, task.first);
        for (int i = 0; i < task.rows * TILE; i++) to[i] = count == 1 ? from[i] : to[i] + (from[i] - to[i]) * share;
    });
}

void hm_kernel_sum_columns(const hm_column_sum *asked, hm_buffer *sums) {
    const hm_tasks tasks = hm_tasks_of(1, asked->states->columns, 1, 4 * asked->states->rows);
    HM_FOR_EACH_TASK(task, tasks, {
        if (asked->states->form == HM_REALS)
            hm_cpu->sum_features(asked, task.panel, hm_at(sums, task.panel, 0));
        else
            hm_cpu->sum_columns(asked, task.panel, hm_at(sums, task.panel, 0));
    });
}

void hm_kernel_sum_rows(const hm_buffer *counts, const hm_buffer *gaps, float otherwise, hm_buffer *lengths) {
    for (int64_t row = 0; row < counts->rows; row++) {
        int64_t length = 0;
        for (int64_t panel = 0; panel < hm_tiles(counts->columns); panel++) {
            const int16_t *values = hm_at(counts, panel, row);
            int32_t part = 0;
            for (int i = 0; i < TILE; i++) part += values[i];
            length += part;
        }
        ((float *)lengths->data)[row] = gaps && hm_buffer_any_bit(gaps, row) ? otherwise : (float)length;
    }
}

hm_totals *hm_totals_new(hm_arena *arena, int64_t rows, int64_t widest_layer) {
    hm_totals *totals = HM_NEW(arena, hm_totals, 1);
    const int64_t panels = hm_tiles(widest_layer);
    if (totals) *totals = (hm_totals){HM_NEW(arena, double, panels *rows), panels, rows};
    return totals;
}

void hm_totals_add_own(hm_totals *totals, hm_formula formula, const hm_buffer *states, const hm_buffer *terms,
                       double factor) {
    const hm_tasks tasks = hm_tasks_of(states->rows, states->columns, BAND_ROWS, 8);
    HM_FOR_EACH_TASK(task, tasks, {
        double *part = totals->data + task.panel * totals->capacity + task.first;
        if (hm_formula_terms(formula) > 1)
            hm_cpu->add_real_terms(formula, states, terms, factor, task, part);
        else
            hm_cpu->add_dot(states, hm_at(terms, task.panel, 0), factor, task, part);
    });
}

void hm_totals_add_ways(hm_totals *totals, const hm_buffer *counts, int trials, double factor) {
    double log_ways[HM_MOST_TRIALS + 1] = {0};
    for (int k = 0; k < trials; k++) log_ways[k + 1] = log_ways[k] + hm_log((double)(trials - k) / (k + 1));
    for (int64_t panel = 0; panel < hm_tiles(counts->columns); panel++)
        for (int64_t row = 0; row < counts->rows; row++) {
            const void *values = hm_at(counts, panel, row);
            double sum = 0;
            for (int i = 0; i < TILE; i++)
                sum += log_ways[counts->form == HM_COUNTS ? ((const int16_t *)values)[i]
                                                          : (int)((const float *)values)[i]];
            totals->data[panel * totals->capacity + row] += factor * sum;
        }
}

void hm_totals_drain(hm_totals *totals, int64_t rows, double *values) {
    for (int64_t panel = 0; panel < totals->panels; panel++) {
        double *part = totals->data + panel * totals->capacity;
        for (int64_t r = 0; r < rows; r++) {
            values[r] += part[r];
            part[r] = 0;
        }
    }
}
