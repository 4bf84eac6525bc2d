/* One pass finds each column's range. A second maps it into [-1, 1] and cuts each term into two parts on fixed grids,
 * coarse enough that doubles add them with no rounding, and so in any order. */
#include "data/preprocess/moments.h"

#include <math.h>

#include "data/preprocess/step.h"

enum { JOINED_AT_ONCE = 1 << 12, DOUBLE_BITS = 52 };

typedef struct {
    int64_t columns;
    double *count, *highest, *lowest;
    double *middle, *shrink;
    double *sums[2], *squares[2];
    double coarse, fine; /* adding one of these and taking it away again rounds to a grid */
    double *joined;      /* room for a piece from each rank */
} tally;

HM_STEP_LOOP static void add_range(tally *self, const float *row) {
    double *count = self->count, *highest = self->highest, *lowest = self->lowest;
#pragma omp simd
    for (int64_t i = 0; i < self->columns; i++) {
        const double value = row[i];
        count[i] += hm_presence(row[i]);
        highest[i] = value > highest[i] ? value : highest[i];
        lowest[i] = value < lowest[i] ? value : lowest[i];
    }
}

HM_STEP_LOOP static void add_terms(tally *self, const float *row) {
    const tally at = *self;
#pragma omp simd
    for (int64_t i = 0; i < at.columns; i++) {
        const double present = hm_presence(row[i]);
        const double term = (hm_or_zero(row[i]) - present * at.middle[i]) * at.shrink[i], square = term * term;
        const double most_of_term = term + at.coarse - at.coarse, most_of_square = square + at.coarse - at.coarse;
        at.sums[0][i] += most_of_term;
        at.sums[1][i] += term - most_of_term + at.fine - at.fine;
        at.squares[0][i] += most_of_square;
        at.squares[1][i] += square - most_of_square + at.fine - at.fine;
    }
}

static hm_status pass(tally *self, hm_supply *supply, void (*add)(tally *, const float *), hm_error *error) {
    for (int64_t index = 0;; index++) {
        const float *values = NULL;
        int64_t rows = 0;
        HM_TRY(supply->slab(supply, index, &values, &rows, error));
        if (!rows) return HM_OK;
        for (int64_t r = 0; r < rows; r++) add(self, values + r * self->columns);
    }
}

static double sum_of(double a, double b) { return a + b; }

static void merge_ranks(const tally *self, const hm_cluster *cluster, double *values, double (*merge)(double, double)) {
    for (int64_t first = 0; cluster->size > 1 && first < self->columns; first += JOINED_AT_ONCE) {
        const int64_t count = hm_min(JOINED_AT_ONCE, self->columns - first);
        hm_cluster_join(cluster, values + first, self->joined, cluster->size, (size_t)count * sizeof *values);
        for (int64_t i = 0; i < count; i++) values[first + i] = self->joined[i];
        for (int rank = 1; rank < cluster->size; rank++)
            for (int64_t i = 0; i < count; i++)
                values[first + i] = merge(values[first + i], self->joined[rank * count + i]);
    }
}

static hm_status choose_grids(tally *self, hm_error *error) {
    double most = 1;
    for (int64_t i = 0; i < self->columns; i++) {
        const double half = self->count[i] > 0 ? (self->highest[i] - self->lowest[i]) / 2 : 0;
        if (!isfinite(half)) return hm_fail(error, HM_BAD_INPUT, "a value is infinite by the time it gets here");
        int twos = 0;
        frexp(half, &twos);
        self->middle[i] = self->count[i] > 0 ? self->lowest[i] + half : 0;
        self->shrink[i] = ldexp(1, -twos);
        most = fmax(most, self->count[i]);
    }
    const int bits = DOUBLE_BITS - 2 - ilogb(most); /* of each part */
    self->coarse = ldexp(1.5, DOUBLE_BITS - bits);
    self->fine = ldexp(1.5, DOUBLE_BITS - 2 * bits);
    return HM_OK;
}

hm_status hm_measure_moments(hm_arena *arena, const hm_cluster *cluster, hm_supply *supply, hm_moments *moments,
                             hm_error *error) {
    tally self = {supply->columns, .joined = HM_NEW(arena, double, (int64_t)cluster->size *JOINED_AT_ONCE)};
    double **arrays[] = {self.sums,     self.sums + 1, self.squares, self.squares + 1, &self.count,
                         &self.highest, &self.lowest,  &self.middle, &self.shrink};
    for (size_t i = 0; i < HM_COUNT(arrays); i++) *arrays[i] = HM_NEW(arena, double, self.columns);
    HM_TRY(hm_cluster_agree(cluster, hm_arena_check(arena, error), error));

    for (int64_t i = 0; i < self.columns; i++) self.highest[i] = -INFINITY, self.lowest[i] = INFINITY;
    HM_TRY(hm_cluster_agree(cluster, pass(&self, supply, add_range, error), error));
    merge_ranks(&self, cluster, self.count, sum_of);
    merge_ranks(&self, cluster, self.highest, fmax);
    merge_ranks(&self, cluster, self.lowest, fmin);
    HM_TRY(choose_grids(&self, error));

    HM_TRY(hm_cluster_agree(cluster, pass(&self, supply, add_terms, error), error));
    for (int part = 0; part < 2; part++) {
        merge_ranks(&self, cluster, self.sums[part], sum_of);
        merge_ranks(&self, cluster, self.squares[part], sum_of);
    }
    *moments = (hm_moments){self.count, .mean = self.sums[0], .variance = self.squares[0]};
    for (int64_t i = 0; i < self.columns; i++) {
        const double count = fmax(1, self.count[i]), shrink = self.shrink[i];
        const double mean = (self.sums[0][i] + self.sums[1][i]) / count;
        moments->variance[i] = ((self.squares[0][i] + self.squares[1][i]) / count - mean * mean) / (shrink * shrink);
        moments->mean[i] = self.middle[i] + mean / shrink;
    }
    return HM_OK;
}
