/* Exact sums of rows of a table times int16 values. Two neighbouring values are one int32, a pair, which multiplies
 * its two rows at once. */
#pragma once
#include "kernel/cpu/isa/by_factors.h"

enum { TILE_PAIRS = TILE / 2 };

HM_INLINE int run_units(const hm_plan *plan, int64_t run) {
    return (int)hm_min(RUN_UNITS, plan->from->columns - run * RUN_UNITS);
}

HM_INLINE int run_tiles(const hm_plan *plan, int64_t run) { return (int)hm_tiles(run_units(plan, run)); }

/* Returns what a 1 stands for. */
HM_INLINE float round_run(const hm_plan *plan, int64_t row, int64_t run) {
    const int tiles = run_tiles(plan, run);
    lanes squares[SUM_VECTORS] = {0};
    for (int t = 0; t < tiles; t++) {
        const lanes *values = hm_at(plan->from, run * RUN_TILES + t, row);
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) squares[v % SUM_VECTORS] += values[v] * values[v];
    }
    const float step = __builtin_sqrtf(add_16(squares) + 0x1p-100F) / RUN_NORM, scale = 1 / step;
    for (int t = 0; t < tiles; t++) {
        const lanes *values = hm_at(plan->from, run * RUN_TILES + t, row);
        short_lanes *out = hm_at(&plan->rounded, run * RUN_TILES + t, row);
        HM_UNROLL
        for (int v = 0; v < SHORT_VECTORS; v++)
            out[v] = round_to_shorts(values[2 * v] * scale, values[2 * v + 1] * scale);
    }
    return step;
}

HM_INLINE const hm_buffer *values_of(const hm_plan *plan) {
    return plan->from->form == HM_REALS ? &plan->rounded : plan->from;
}

HM_INLINE uint32_t add_words(word_lanes words) {
    uint32_t sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < LANES; i++) sum += ((const uint32_t *)&words)[i];
    return sum;
}

HM_INLINE void survey_run(const hm_plan *plan, int64_t row, int64_t index) {
    const hm_buffer *from = values_of(plan);
    const short_lanes *values = hm_at(from, index * RUN_TILES, row);
    const int tiles = run_tiles(plan, index);
    uint64_t used[RUN_TILES / 2] = {0};
    word_lanes crossed = {0};
    short_lanes wrapped = {0};
    HM_UNROLL
    for (int i = 0; i < RUN_TILES * SHORT_VECTORS; i++) {
        if (i / SHORT_VECTORS == tiles) break;
        const short_lanes x = values[i / SHORT_VECTORS * from->capacity * SHORT_VECTORS + i % SHORT_VECTORS];
        const lanes pairs = to_lanes((int_lanes)x);
        used[i * LANES / 64] |= less_bits(splat(0), pairs * pairs) << i * LANES % 64;
        crossed = add_pairs(crossed, x, (short_lanes)((long_lanes)x >> 32));
        wrapped |= (short_lanes)((wrapping_lanes)x + HM_ONE) & ~x; /* negative where x + an entry may not fit */
    }
    hm_run *run = hm_plan_run(plan, row, index);
    run->crossed = add_words(crossed);
    int pairs = 0;
    HM_UNROLL
    for (int i = 0; i < RUN_TILES / 2; i++) pairs += __builtin_popcountll(run->used[i] = used[i]);
    const bool fits = !less_bits(to_lanes((int_lanes)wrapped | (int_lanes)((word_lanes)wrapped << 16)), splat(0));
    run->dense = fits && 6 * pairs > run_units(plan, index); /* measured: from a third of the pairs */
}

static void survey_band(const hm_plan *plan, int64_t band) {
    const hm_plan copy = *plan; /* which no store can change */
    const hm_form form = plan->from->form;
    const int64_t first = band * BAND_ROWS, end = hm_min(first + BAND_ROWS, plan->from->rows);
    for (int64_t run = 0; run < copy.runs; run++) {
        for (int64_t row = first; row < end; row++)
            hm_plan_run(&copy, row, run)->step = form == HM_REALS    ? round_run(&copy, row, run)
                                                 : form == HM_COUNTS ? 1
                                                                     : 1.0F / HM_ONE;
        for (int64_t row = first; row < end; row++)
            if (hm_plan_skips(&copy, row))
                *hm_plan_run(&copy, row, run) = (hm_run){0};
            else
                survey_run(&copy, row, run);
    }
}

/* A run of a panel of the table, with neighbouring rows interleaved. It fits the first-level cache. */
typedef struct {
    short_lanes pairs[RUN_TILES * TILE_PAIRS][VECTORS];
    word_lanes crossed[VECTORS]; /* each even pair times the next */
    int count;                   /* of pairs: an even number */
} packed_run;

HM_INLINE void pack_run(packed_run *packed, const short_lanes *first, int units) {
    const int count = 2 * (int)hm_divide_up(units, 4);
    word_lanes crossed[VECTORS] = {0};
    for (int pair = 0; pair < count; pair += 2) {
        const short_lanes *rows = first + (2 * pair + pair / TILE_PAIRS) * SHORT_VECTORS;
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const short_lanes *column = rows + v / 2;
            const short_lanes even = zip_shorts(column[0], column[SHORT_VECTORS], v % 2),
                              odd = zip_shorts(column[2 * SHORT_VECTORS], column[3 * SHORT_VECTORS], v % 2);
            packed->pairs[pair][v] = even;
            packed->pairs[pair + 1][v] = odd;
            crossed[v] = add_pairs(crossed[v], even, odd);
        }
    }
    memcpy(packed->crossed, crossed, sizeof crossed);
    packed->count = count;
}

/* A task's part in one run. Its rows of output are int32 sums, or reals that gain `factor` times the sums. */
typedef struct {
    const int32_t *pairs; /* [row][TILE_PAIRS], in the run's first tile */
    size_t stride;        /* to the next tile */
    const hm_run *runs;   /* [row] */
    word_lanes *out;
    bool reals;
    float factor;
} run_task;

HM_INLINE void add_to_row(run_task task, int row, int v, word_lanes sum) {
    word_lanes *to = task.out + row * VECTORS + v;
    *to = task.reals ? (word_lanes)fused(to_lanes((int_lanes)sum), splat(task.factor * task.runs[row].step), (lanes)*to)
                     : *to + sum;
}

HM_INLINE short_lanes splat_pair(run_task task, int row, size_t pair, int next) {
    const int32_t *pairs = task.pairs + row * TILE_PAIRS + next;
    return (short_lanes)((int_lanes){0} + pairs[pair / TILE_PAIRS * task.stride + pair % TILE_PAIRS]);
}

HM_INLINE void multiply_sparse_row(const packed_run *packed, run_task task, int row) {
    word_lanes sum[VECTORS] = {0};
    HM_UNROLL
    for (int i = 0; i < RUN_TILES / 2; i++)
        for (uint64_t used = task.runs[row].used[i]; used; used &= used - 1) {
            const size_t pair = i * 2 * TILE_PAIRS + (size_t)__builtin_ctzll(used);
            const short_lanes x = splat_pair(task, row, pair, 0);
            HM_UNROLL
            for (int v = 0; v < VECTORS; v++) sum[v] += (word_lanes)multiply_pairs(x, packed->pairs[pair][v]);
        }
    HM_UNROLL
    for (int v = 0; v < VECTORS; v++) add_to_row(task, row, v, sum[v]);
}

/* By Winograd's (1968)  x w + y z = (x + z) (y + w) - x y - w z,  whose last two terms need only one side each.
 * It trades half of the multiplications for additions, for which a processor has more units.
 * The first row goes plainly, so that both kinds are busy. */
HM_INLINE void multiply_dense_strip(const packed_run *packed, run_task task, const int *rows, int count, int strip) {
    int team[TEAM_ROWS];
    HM_UNROLL
    for (int r = 0; r < TEAM_ROWS; r++) team[r] = rows[r < count ? r : 0];
    word_lanes sum[TEAM_ROWS * REAL_STRIP];
    HM_UNROLL
    for (int i = 0; i < TEAM_ROWS * REAL_STRIP; i++)
        sum[i] = i < REAL_STRIP ? (word_lanes){0}
                                : -task.runs[team[i / REAL_STRIP]].crossed - packed->crossed[strip + i % REAL_STRIP];
    for (size_t pair = 0; pair < (size_t)packed->count; pair += 2) {
        short_lanes w[REAL_STRIP], z[REAL_STRIP];
        HM_UNROLL
        for (int v = 0; v < REAL_STRIP; v++) {
            w[v] = packed->pairs[pair][strip + v];
            z[v] = packed->pairs[pair + 1][strip + v];
            HM_KEEP(w[v]);
            HM_KEEP(z[v]);
        }
        HM_UNROLL
        for (int r = 0; r < TEAM_ROWS; r++) {
            const short_lanes x = splat_pair(task, team[r], pair, 0), y = splat_pair(task, team[r], pair, 1);
            HM_UNROLL
            for (int v = 0; v < REAL_STRIP; v++) {
                word_lanes *to = &sum[r * REAL_STRIP + v];
                *to = r == 0 ? add_pairs(add_pairs(*to, x, w[v]), y, z[v]) : add_pairs(*to, x + z[v], y + w[v]);
                HM_KEEP(*to);
            }
        }
    }
    HM_UNROLL
    for (int i = 0; i < TEAM_ROWS * REAL_STRIP; i++)
        if (i / REAL_STRIP < count) add_to_row(task, team[i / REAL_STRIP], strip + i % REAL_STRIP, sum[i]);
}

/* Each of the first teams asks for a few rows of the next run. */
HM_INLINE void fetch_ahead(const int16_t *run, int team) {
    enum { ROWS = 8, LINE = 32 };
    for (int at = 0; team * ROWS < RUN_TILES * TABLE_TILE_ROWS && at < ROWS * TILE; at += LINE)
        __builtin_prefetch(run + team * ROWS * TILE + at, 0, 2);
}

/* Sparse rows go alone, and dense ones in teams. Both ways give the same integers. */
HM_INLINE void add_by_products(const hm_plan *plan, const hm_table *table, hm_task rows, run_task task) {
    task.stride = (size_t)values_of(plan)->capacity * TILE_PAIRS;
    packed_run packed;
    for (int64_t run = 0; run < plan->runs; run++) {
        task.pairs = hm_at(values_of(plan), run * RUN_TILES, rows.first);
        task.runs = hm_plan_run(plan, rows.first, run);
        pack_run(&packed, (const short_lanes *)hm_table_tile(table, rows.panel, run * RUN_TILES), run_units(plan, run));
        int dense[CHUNK_ROWS], count = 0;
        for (int r = 0; r < rows.rows; r++)
            if (task.runs[r].dense)
                dense[count++] = r;
            else if (task.runs[r].used[0] | task.runs[r].used[1])
                multiply_sparse_row(&packed, task, r);
        for (int first = 0; first < count; first += TEAM_ROWS) {
            fetch_ahead(hm_table_tile(table, rows.panel, run * RUN_TILES + run_tiles(plan, run)), first / TEAM_ROWS);
            for (int strip = 0; strip < VECTORS; strip += REAL_STRIP)
                multiply_dense_strip(&packed, task, dense + first, count - first, strip);
        }
    }
}

static void sum_by_products(const hm_plan *plan, const hm_table *table, hm_task task, bool adds, int_lanes *out) {
    if (!adds) memset(out, 0, task.rows * hm_row_bytes(HM_SUMS));
    add_by_products(plan, table, task, (run_task){.out = (word_lanes *)out});
}

static void multiply_table(const hm_plan *plan, const hm_table *table, hm_task task, float factor, float *out) {
    add_by_products(plan, table, task, (run_task){.out = (word_lanes *)out, .reals = true, .factor = factor});
}
