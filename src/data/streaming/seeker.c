#include "data/streaming/seeker.h"

#include "data/readers/convert.h"
#include "data/streaming/transfer.h"
#include "store/dataset.h"

enum {
    RUN_BYTES = 480 << 10,
    LONGEST_GAP_BYTES = 32 << 10, /* between rows that are read together */
    MOST_BYTES_AHEAD = 64 << 20,
    MOST_BAND_BYTES = 256 << 20,
    BYTES_BETWEEN_EVICTIONS = 16 << 20,
};

/* Rows of the plan that are read at once. */
typedef struct {
    hm_transfer transfer;
    const hm_part *part;
    hm_range rows; /* of the part, from the first that is wanted to the last */
    int64_t end;   /* in the plan */
} run;

/* Whole chunks of a part that only HDF5 can read. */
typedef struct {
    hm_transfer watch; /* reads nothing, but has the file open */
    hm_dataset *dataset;
    hm_range rows;
    char *elements;
    int64_t bytes_cached;
} band;

struct hm_seeker {
    const hm_placement *placement;
    const int64_t *list;
    int64_t at, planned, end; /* in the plan: the next row to give, and the next to put in a run */
    hm_read_queue queue;
    run runs[HM_MOST_TRANSFERS];
    int64_t depth, runs_done, runs_begun;
    const char *elements; /* of the oldest run, once it has arrived */
    band band;
    float *wide_row;
};

static int64_t row_bytes(const hm_part *part) { return part->width * part->element.size; }
static int64_t run_rows(const hm_part *part) { return hm_max(1, RUN_BYTES / row_bytes(part)); }

static int64_t band_rows(const hm_part *part) {
    const int64_t whole_chunks = hm_divide_up(run_rows(part), part->chunk_rows) * part->chunk_rows;
    return hm_min(whole_chunks, hm_max(1, MOST_BAND_BYTES / row_bytes(part)));
}

hm_seeker *hm_seeker_new(hm_arena *arena, const hm_placement *placement) {
    hm_seeker *seeker = HM_NEW(arena, hm_seeker, 1);
    if (!seeker) return NULL;
    int64_t run_bytes = 1, band_bytes = 0, width = 0;
    for (const hm_part *part = placement->parts; part < placement->parts + placement->count; part++) {
        if (part->key) band_bytes = hm_max(band_bytes, band_rows(part) * row_bytes(part));
        if (!part->key) run_bytes = hm_max(run_bytes, run_rows(part) * row_bytes(part));
        if (part->columns) width = hm_max(width, part->width);
    }
    seeker->placement = placement;
    seeker->depth = hm_max(1, hm_min(HM_MOST_TRANSFERS, MOST_BYTES_AHEAD / run_bytes));
    for (int i = 0; i < seeker->depth; i++)
        seeker->runs[i].transfer = hm_transfer_new(arena, &seeker->queue, run_bytes);
    seeker->band.elements = HM_NEW(arena, char, band_bytes);
    seeker->wide_row = HM_NEW(arena, float, width);
    return seeker;
}

void hm_seeker_plan(hm_seeker *seeker, const int64_t *list, hm_range range) {
    seeker->list = list;
    seeker->at = seeker->planned = range.first;
    seeker->end = range.first + range.count;
    seeker->runs_done = seeker->runs_begun = 0;
    seeker->elements = NULL;
}

static int64_t planned_row(const hm_seeker *seeker, int64_t at) { return seeker->list ? seeker->list[at] : at; }

static const hm_part *part_with(const hm_placement *placement, int64_t row) {
    int low = 0;
    for (int high = placement->count; high - low > 1;) {
        const int middle = (low + high) / 2;
        *(placement->parts[middle].rows.first <= row ? &low : &high) = middle;
    }
    return &placement->parts[low];
}

static hm_status begin_run(hm_seeker *seeker, hm_error *error) {
    run *next = &seeker->runs[seeker->runs_begun++ % seeker->depth];
    const int64_t first = planned_row(seeker, seeker->planned);
    const hm_part *part = next->part = part_with(seeker->placement, first);
    const int64_t limit = hm_min(first + run_rows(part), part->rows.first + part->rows.count), bytes = row_bytes(part);
    int64_t last = first;
    while (++seeker->planned < seeker->end) {
        const int64_t row = planned_row(seeker, seeker->planned);
        if (row < last || row >= limit || (row - last - 1) * bytes > LONGEST_GAP_BYTES) break;
        last = row;
    }
    next->rows = (hm_range){first - part->rows.first, last + 1 - first};
    next->end = seeker->planned;
    if (part->key) return HM_OK;
    HM_TRY(hm_transfer_open(&next->transfer, part, error));
    hm_transfer_begin(&next->transfer, (hm_range){part->offset + next->rows.first * bytes, next->rows.count * bytes});
    return HM_OK;
}

static void close_band(band *self) {
    hm_dataset_close(self->dataset);
    hm_transfer_evict(&self->watch);
    hm_transfer_close(&self->watch);
    *self = (band){.elements = self->elements};
}

static hm_status open_band(band *self, const hm_part *part, hm_error *error) {
    if (self->dataset && self->watch.part == part) return HM_OK;
    close_band(self);
    HM_TRY(hm_transfer_open(&self->watch, part, error));
    hm_dataset_layout layout;
    return hm_dataset_open(part->path, part->key, &self->dataset, &layout, error);
}

/* Leaves `row` in the band, with as much of the rest of its run as fits. */
static hm_status read_band(band *self, const run *wanted, int64_t row, hm_error *error) {
    const hm_part *part = wanted->part;
    HM_TRY(open_band(self, part, error));
    const bool is_held = row >= self->rows.first && row < self->rows.first + self->rows.count;
    if (!is_held || row == wanted->rows.first) HM_TRY(hm_transfer_check_unchanged(&self->watch, error));
    if (is_held) return HM_OK;
    const int64_t step = hm_min(part->chunk_rows, band_rows(part)), first = row / step * step;
    const int64_t end = hm_min(hm_divide_up(wanted->rows.first + wanted->rows.count, step) * step, part->rows.count);
    const hm_range rows = {first, hm_min(end - first, band_rows(part))};
    self->rows.count = 0;
    const hm_status status = hm_dataset_read(self->dataset, rows, self->elements, error);
    HM_TRY(hm_transfer_check_unchanged(&self->watch, error)); /* the better reason for a failure */
    HM_TRY(status);
    self->rows = rows;
    self->bytes_cached += rows.count * row_bytes(part);
    if (self->bytes_cached < BYTES_BETWEEN_EVICTIONS) return HM_OK;
    hm_transfer_evict(&self->watch);
    self->bytes_cached = 0;
    return HM_OK;
}

static void convert(const hm_seeker *seeker, const hm_part *part, const char *elements, int64_t rows, float *values) {
    const int64_t columns = seeker->placement->columns;
    if (!part->columns) hm_to_floats(part->element, elements, (size_t)(rows * columns), values);
    for (int64_t row = 0; part->columns && row < rows; row++) {
        hm_to_floats(part->element, elements + row * row_bytes(part), (size_t)part->width, seeker->wide_row);
        for (int64_t i = 0; i < columns; i++) *values++ = seeker->wide_row[part->columns[i]];
    }
}

/* Gives some consecutive rows of the oldest run. */
static hm_status give(hm_seeker *seeker, float *values, int64_t most, int64_t *given, hm_error *error) {
    while (seeker->planned < seeker->end && seeker->runs_begun - seeker->runs_done < seeker->depth)
        HM_TRY(begin_run(seeker, error));
    run *oldest = &seeker->runs[seeker->runs_done % seeker->depth];
    const hm_part *part = oldest->part;
    const int64_t first = planned_row(seeker, seeker->at), row = first - part->rows.first;
    if (part->key) HM_TRY(read_band(&seeker->band, oldest, row, error));
    if (!part->key && !seeker->elements) HM_TRY(hm_transfer_finish(&oldest->transfer, &seeker->elements, error));
    const hm_range held = part->key ? seeker->band.rows : oldest->rows;
    const char *elements = part->key ? seeker->band.elements : seeker->elements;

    most = hm_min(most, hm_min(oldest->end - seeker->at, held.first + held.count - row));
    for (*given = 1; *given < most && planned_row(seeker, seeker->at + *given) == first + *given;) ++*given;
    convert(seeker, part, elements + (row - held.first) * row_bytes(part), *given, values);
    seeker->at += *given;
    if (seeker->at < oldest->end) return HM_OK;
    seeker->runs_done++;
    seeker->elements = NULL;
    return HM_OK;
}

hm_status hm_seeker_next(hm_seeker *seeker, float *values, int64_t rows, hm_error *error) {
    for (int64_t done = 0, given = 0; done < rows; done += given)
        HM_TRY(give(seeker, values + done * seeker->placement->columns, rows - done, &given, error));
    return HM_OK;
}

void hm_seeker_close(hm_seeker *seeker) {
    if (!seeker) return;
    for (int i = 0; i < seeker->depth; i++) hm_transfer_close(&seeker->runs[i].transfer);
    hm_read_queue_close(&seeker->queue);
    close_band(&seeker->band);
}
