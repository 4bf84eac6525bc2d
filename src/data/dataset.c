#include "data/dataset.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

#include "data/survey.h"

static int64_t patches_of(const hm_dataset *data) { return hm_max(1, data->patches); }

int64_t hm_dataset_record(const hm_dataset *data, int64_t row) {
    if (data->patches > 1) row /= data->patches;
    return data->subset ? data->subset[row] : row;
}

static const int32_t *join_of(const hm_dataset *data, int layer) { return data->joins ? data->joins[layer] : NULL; }

int64_t hm_dataset_stored_row(const hm_dataset *data, int layer, int64_t row) {
    const int32_t *join = join_of(data, layer);
    const int64_t record = hm_dataset_record(data, row), source = join ? join[record] : record;
    const int64_t patches = data->matrices[layer]->patches;
    return source < 0 || patches <= 1 ? source : source * patches + row % patches_of(data);
}

const char *hm_dataset_id(const hm_dataset *data, int64_t row) {
    return data->ids.count ? data->ids.items[hm_dataset_record(data, row)] : NULL;
}

uint64_t hm_dataset_fingerprint(const hm_dataset *data) {
    const size_t records = (size_t)(data->rows / patches_of(data));
    uint64_t hash = data->subset ? XXH3_64bits(data->subset, records * sizeof *data->subset) : 0;
    for (int64_t row = 0; data->weights && row < data->rows; row += patches_of(data))
        hash = XXH3_64bits_withSeed(&data->weights[hm_dataset_record(data, row)], sizeof(float), hash);
    for (int layer = 0; data->rows && layer < data->layer_count; layer++) {
        if (!data->matrices[layer]) continue;
        hash = XXH3_64bits_withSeed(&data->matrices[layer]->fingerprint, sizeof hash, hash + (uint64_t)layer);
        if (join_of(data, layer))
            hash = XXH3_64bits_withSeed(join_of(data, layer), (size_t)data->records * sizeof(int32_t), hash);
    }
    return hash;
}

bool hm_dataset_is_binary(const hm_dataset *data, int layer) {
    return data->matrices[layer]->encoding.storage == HM_PACKED_BITS;
}

static bool may_have_gaps(const hm_dataset *data, int layer) {
    return data->matrices[layer]->encoding.has_gaps || join_of(data, layer);
}

static int64_t gap_count(const hm_dataset *data, int layer, int64_t row) {
    return hm_matrix_gap_count(data->matrices[layer], hm_dataset_stored_row(data, layer, row));
}

bool hm_dataset_has_gaps(const hm_dataset *data, int layer) {
    for (int64_t row = 0; may_have_gaps(data, layer) && row < data->rows; row++)
        if (gap_count(data, layer, row)) return true;
    return false;
}

static bool has_any(const hm_dataset *data, const bool *wanted, int64_t row) {
    for (int layer = 0; layer < data->layer_count; layer++)
        if (wanted[layer] && data->matrices[layer] &&
            (!may_have_gaps(data, layer) || gap_count(data, layer, row) < data->matrices[layer]->encoding.columns))
            return true;
    return false;
}

hm_dataset hm_dataset_having(hm_arena *arena, const hm_dataset *data, const bool *wanted) {
    const int64_t patches = patches_of(data);
    hm_dataset chosen = *data;
    chosen.rows = 0;
    for (int64_t row = 0; row < data->rows; row += patches) chosen.rows += has_any(data, wanted, row) * patches;
    if (chosen.rows == data->rows) return chosen;
    int64_t *subset = HM_NEW(arena, int64_t, chosen.rows / patches);
    double *before = data->weights_before ? HM_NEW(arena, double, chosen.rows + 1) : NULL;
    for (int64_t row = 0, at = 0; !arena->failed && row < data->rows; row++) {
        if (!has_any(data, wanted, row / patches * patches)) continue;
        subset[at / patches] = hm_dataset_record(data, row);
        if (before) before[at + 1] = before[at] + data->weights_before[row + 1] - data->weights_before[row];
        at++;
    }
    chosen.subset = subset;
    chosen.weights_before = before;
    return chosen;
}

int hm_dataset_layer_of_probabilities(const hm_dataset *data) {
    for (int layer = 0; data->rows && layer < data->layer_count; layer++) {
        const hm_matrix *matrix = data->matrices[layer];
        if (matrix && hm_is_of_probabilities(matrix->domain) && !hm_dataset_is_binary(data, layer) && !matrix->draws)
            return layer;
    }
    return -1;
}

enum { DESCRIBED_VALUES = 1 << 26, VISITED_VALUES = 1 << 18, VISITED_RUNS = 1024 };

/* False if it needs no more rows. */
typedef bool visitor(void *self, hm_loader *loader, hm_encoding encoding, hm_row row);

/* The row that is number `index` of `count`, which lie in evenly spread runs so that a disk reads them quickly. */
static int64_t spread(int64_t index, int64_t count, int64_t rows) {
    const int64_t run = hm_divide_up(count, VISITED_RUNS), start = index / run * run;
    return start * rows / count + index - start;
}

/* Visits `count` spread rows of a layer, in order. */
static hm_status visit(hm_arena *scratch, const hm_dataset *data, int layer, int64_t count, visitor *see, void *self,
                       hm_error *error) {
    const hm_encoding encoding = data->matrices[layer]->encoding;
    const int64_t slab = hm_min(1024, hm_divide_up(VISITED_VALUES, encoding.columns));
    hm_loader loader = hm_loader_of_layer(scratch, data, layer, slab);
    HM_TRY(hm_arena_check(scratch, error));
    for (int64_t first = 0; first < count; first += slab) {
        const int64_t rows = hm_min(slab, count - first);
        for (int64_t r = 0; r < rows; r++) loader.rows[r] = spread(first + r, count, data->rows);
        HM_TRY(hm_loader_fetch(&loader, rows, error));
        for (int64_t r = 0; r < rows; r++)
            if (!see(self, &loader, encoding, loader.fetched[layer][r])) return HM_OK;
    }
    return HM_OK;
}

/* Zeros add nothing, so sparse and dense rows give the same bits. */
typedef struct {
    int64_t rows;
    double *sums, *squares, *gaps;
} sums;

static void add_value(sums *self, int64_t column, double value) {
    if (isnan(value)) {
        self->gaps[column]++;
    } else {
        self->sums[column] += value;
        self->squares[column] += value * value;
    }
}

HM_WIDELY_VECTORISED static void add_values(const float *values, int64_t count, double *restrict totals,
                                            double *restrict squares) {
    for (int64_t i = 0; i < count; i++) {
        totals[i] += values[i];
        squares[i] += (double)values[i] * values[i];
    }
}

static void add_where(sums *self, const uint64_t *words, int64_t columns, double value) {
    for (int64_t i = 0; i < columns; i += 64)
        for (uint64_t word = words[i / 64]; word; word &= word - 1) add_value(self, i + __builtin_ctzll(word), value);
}

static bool add_row(void *state, hm_loader *loader, hm_encoding encoding, hm_row row) {
    sums *self = state;
    self->rows += !hm_row_is_absent(row);
    for (int64_t i = 0; i < row.count; i++) add_value(self, row.indices[i], row.values ? row.values[i] : 1);
    if (!row.encoded) return true;
    if (encoding.has_gaps) add_where(self, hm_row_gaps(encoding, row, loader->words), encoding.columns, NAN);
    if (encoding.storage == HM_PACKED_BITS) {
        add_where(self, row.encoded, encoding.columns, 1);
    } else {
        hm_row_values(encoding, row, 0, loader->row);
        add_values(loader->row, encoding.columns, self->sums, self->squares);
    }
    return true;
}

hm_status hm_dataset_describe(const hm_dataset *data, int layer, hm_column *columns, hm_error *error) {
    const int64_t width = data->matrices[layer]->encoding.columns;
    hm_arena scratch = {0};
    sums self = {0, HM_NEW(&scratch, double, width), HM_NEW(&scratch, double, width), HM_NEW(&scratch, double, width)};
    const hm_status status =
        visit(&scratch, data, layer, hm_min(data->rows, DESCRIBED_VALUES / width), add_row, &self, error);
    for (int64_t i = 0; status == HM_OK && i < width; i++) {
        const double count = (double)self.rows - self.gaps[i], mean = self.sums[i] / fmax(count, 1);
        columns[i] = (hm_column){count, mean, fmax(0, self.squares[i] / fmax(count, 1) - mean * mean)};
    }
    hm_arena_free(&scratch);
    return status;
}

typedef struct {
    uint64_t *seen; /* a bit for each column that has had a value */
    int64_t first_unseen;
} census;

static bool look_for_values(void *state, hm_loader *loader, hm_encoding encoding, hm_row row) {
    census *self = state;
    const uint64_t *gaps = hm_row_gaps(encoding, row, loader->words);
    for (int64_t i = 0; i < hm_words_for(encoding.columns); i++) self->seen[i] |= ~gaps[i];
    while (self->first_unseen < encoding.columns && self->seen[self->first_unseen / 64] >> self->first_unseen % 64 & 1)
        self->first_unseen++;
    return self->first_unseen < encoding.columns;
}

hm_status hm_dataset_count_gaps(const hm_dataset *data, int layer, hm_gap_count *count, hm_error *error) {
    *count = (hm_gap_count){.empty_column = -1};
    if (!may_have_gaps(data, layer)) return HM_OK;
    const int64_t columns = data->matrices[layer]->encoding.columns;
    for (int64_t row = 0; row < data->rows; row++) {
        const int64_t missing = gap_count(data, layer, row);
        count->rows += missing == columns;
        count->values += missing == columns ? 0 : missing;
    }
    hm_arena scratch = {0};
    census self = {HM_NEW(&scratch, uint64_t, hm_words_for(columns)), 0};
    const hm_status status = visit(&scratch, data, layer, data->rows, look_for_values, &self, error);
    if (self.first_unseen < columns) count->empty_column = self.first_unseen;
    hm_arena_free(&scratch);
    return status;
}

typedef struct {
    int32_t *by_row;
    int64_t *tally, rows;
    double length; /* of the last row; NaN if it lacks some counts */
} measuring;

static bool measure_row(void *state, hm_loader *loader, hm_encoding encoding, hm_row row) {
    measuring *self = state;
    const int64_t gaps = hm_row_gap_count(encoding, row);
    double length = gaps == encoding.columns ? -1 : gaps ? NAN : 0;
    if (!gaps && row.encoded) {
        hm_row_values(encoding, row, 0, loader->row);
#pragma omp simd reduction(+ : length)
        for (int64_t i = 0; i < encoding.columns; i++) length += loader->row[i];
    }
    for (int64_t i = 0; !gaps && i < row.count; i++) length += row.values ? row.values[i] : 1;
    self->length = length;
    if (!(length <= HM_LONGEST_ROW)) return false;
    if (self->by_row) self->by_row[self->rows] = (int32_t)length;
    if (self->tally && length >= 0) self->tally[(int32_t)length]++;
    self->rows++;
    return true;
}

hm_status hm_dataset_lengths(const hm_dataset *data, int layer, int32_t *by_row, int64_t *tally, hm_error *error) {
    hm_arena scratch = {0};
    measuring self = {0};
    self.by_row = by_row;
    self.tally = tally;
    const hm_status status = visit(&scratch, data, layer, data->rows, measure_row, &self, error);
    hm_arena_free(&scratch);
    if (status != HM_OK || self.rows == data->rows) return status;
    if (isnan(self.length))
        hm_error_set(error, HM_BAD_INPUT,
                     "some counts are missing, so its length is unknown; give all of them or none");
    else
        hm_error_set(error, HM_BAD_INPUT,
                     "the counts add up to %.0f, and the most is %d; `log_counts` in `preprocess` would shorten it",
                     self.length, HM_LONGEST_ROW);
    const hm_matrix *matrix = data->matrices[layer];
    hm_error_prefix(error, "%s: %s: row %" PRId64 " (counted from 0)", matrix->source.place, matrix->path,
                    hm_dataset_stored_row(data, layer, self.rows) / hm_max(1, matrix->patches));
    return HM_BAD_INPUT;
}
