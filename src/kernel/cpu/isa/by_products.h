/* Exact sums of rows of a table times int16 values. Two neighbouring values are one int32, a pair, which multiplies
 * its two rows at once. */
#pragma once
#include "kernel/cpu/isa/by_factors.h"

enum { TILE_PAIRS = TILE / 2 };

HM_INLINE int run_tiles(const hm_plan *plan, int64_t run) {
    return (int)hm_min(RUN_TILES, plan->tiles - run * RUN_TILES);
}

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
    run->pairs =
        less_bits(to_lanes((int_lanes)wrapped | (int_lanes)((word_lanes)wrapped << 16)), splat(0)) ? -8 * RUN_UNITS : 0;
    HM_UNROLL
    for (int i = 0; i < RUN_TILES / 2; i++) run->pairs += __builtin_popcountll(run->used[i] = used[i]);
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
        for (int64_t row = first; row < end; row++) survey_run(&copy, row, run);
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

/* Rows of a task, as int32 sums or as reals that gain `factor` times the sums. */
typedef struct {
    word_lanes *rows;
    bool reals;
    float factor;
} product_sink;

HM_INLINE void add_to_sink(product_sink sink, int at, word_lanes sum, const hm_run *run) {
    if (sink.reals)
        sink.rows[at] =
            (word_lanes)fused(to_lanes((int_lanes)sum), splat(sink.factor * run->step), (lanes)sink.rows[at]);
    else
        sink.rows[at] += sum;
}

HM_INLINE short_lanes splat_pair(const int32_t *pair) { return (short_lanes)((int_lanes){0} + *pair); }

/* `values` is the row in the run's first tile, and `stride` leads to the next. */
HM_INLINE void multiply_sparse_row(const packed_run *packed, const int32_t *values, int64_t stride, const hm_run *run,
                                   product_sink sink) {
    word_lanes sum[VECTORS] = {0};
    HM_UNROLL
    for (int i = 0; i < RUN_TILES / 2; i++)
        for (uint64_t used = run->used[i]; used; used &= used - 1) {
            const size_t pair = i * 2 * TILE_PAIRS + (size_t)__builtin_ctzll(used);
            const short_lanes x = splat_pair(values + pair / TILE_PAIRS * stride + pair % TILE_PAIRS);
            HM_UNROLL
            for (int v = 0; v < VECTORS; v++) sum[v] += (word_lanes)multiply_pairs(x, packed->pairs[pair][v]);
        }
    HM_UNROLL
    for (int v = 0; v < VECTORS; v++) add_to_sink(sink, v, sum[v], run);
}

/* By Winograd's (1968)  x w + y z = (x + z) (y + w) - x y - w z,  whose last two terms need only one side each.
 * It trades half of the multiplications for additions, for which a processor has more units.
 * The first row goes plainly, so that both kinds are busy. */
HM_INLINE void multiply_dense_strip(const packed_run *packed, const int32_t *values, int64_t stride,
                                    const hm_run runs[TEAM_ROWS], int strip, product_sink sink) {
    word_lanes sum[TEAM_ROWS * REAL_STRIP];
    HM_UNROLL
    for (int i = 0; i < TEAM_ROWS * REAL_STRIP; i++)
        sum[i] =
            i < REAL_STRIP ? (word_lanes){0} : -runs[i / REAL_STRIP].crossed - packed->crossed[strip + i % REAL_STRIP];
    for (size_t pair = 0; pair < (size_t)packed->count; pair += 2) {
        const int32_t *at = values + pair / TILE_PAIRS * stride + pair % TILE_PAIRS;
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
            const short_lanes x = splat_pair(at + r * TILE_PAIRS), y = splat_pair(at + r * TILE_PAIRS + 1);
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
        add_to_sink(sink, i / REAL_STRIP * VECTORS + strip + i % REAL_STRIP, sum[i], &runs[i / REAL_STRIP]);
}

/* Both ways give the same integers. The share of pairs in use at which they take equally long is measured. */
HM_INLINE bool is_dense(const hm_run runs[TEAM_ROWS], int pairs) {
    int used = 0;
    for (int r = 0; r < TEAM_ROWS; r++) used += runs[r].pairs;
    return 3 * used > TEAM_ROWS * pairs;
}

/* Each of the first teams asks for a few rows of the next run. */
HM_INLINE void fetch_ahead(const int16_t *run, int team) {
    enum { ROWS = 8, LINE = 32 };
    for (int at = 0; team * ROWS < RUN_TILES * TABLE_TILE_ROWS && at < ROWS * TILE; at += LINE)
        __builtin_prefetch(run + team * ROWS * TILE + at, 0, 2);
}

HM_INLINE void add_by_products(const hm_plan *plan, const hm_table *table, hm_task task, product_sink out) {
    const int64_t stride = values_of(plan)->capacity * TILE_PAIRS;
    packed_run packed;
    for (int64_t run = 0; run < plan->runs; run++) {
        const short_lanes *rows_of_run = (const short_lanes *)hm_table_tile(table, task.panel, run * RUN_TILES);
        pack_run(&packed, rows_of_run, (int)hm_min(RUN_UNITS, plan->from->columns - run * RUN_UNITS));
        const int16_t *next = hm_table_tile(table, task.panel, run * RUN_TILES + run_tiles(plan, run));
        for (int first = 0; first < task.rows; first += TEAM_ROWS) {
            const int32_t *values = hm_at(values_of(plan), run * RUN_TILES, task.first + first);
            const hm_run *runs = hm_plan_run(plan, task.first + first, run);
            const int rows = (int)hm_min(TEAM_ROWS, task.rows - first);
            product_sink sink = {out.rows + first * VECTORS, out.reals, out.factor};
            fetch_ahead(next, first / TEAM_ROWS);
            if (rows == TEAM_ROWS && is_dense(runs, packed.count))
                for (int strip = 0; strip < VECTORS; strip += REAL_STRIP)
                    multiply_dense_strip(&packed, values, stride, runs, strip, sink);
            else
                for (int r = 0; r < rows; r++, sink.rows += VECTORS)
                    multiply_sparse_row(&packed, values + r * TILE_PAIRS, stride, &runs[r], sink);
        }
    }
}

static void sum_by_products(const hm_plan *plan, const hm_table *table, hm_task task, bool adds, int_lanes *out) {
    if (!adds) memset(out, 0, task.rows * hm_row_bytes(HM_SUMS));
    add_by_products(plan, table, task, (product_sink){.rows = (word_lanes *)out});
}

static void multiply_table(const hm_plan *plan, const hm_table *table, hm_task task, float factor, float *out) {
    add_by_products(plan, table, task, (product_sink){(word_lanes *)out, true, factor});
}
