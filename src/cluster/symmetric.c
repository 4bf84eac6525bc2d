/* The layout is ScaLAPACK's: square blocks go in turn to the rows and columns of a grid of ranks. Only the upper
 * triangle counts. A process on its own has the whole matrix, and uses LAPACK. */
#include "cluster/symmetric.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#include "base/memory.h"
#include "cluster/algebra.h"
#include "cluster/link.h"

enum { BLOCK = 32, VECTORS_AT_ONCE = 64 };

/* This rank's rows, or its columns. */
typedef struct {
    int place, places; /* in the grid */
    int count, stride; /* the stride is the count, but at least 1 */
} side;

struct hm_symmetric {
    hm_arena arena;
    const hm_cluster *cluster;
    hm_lapack lapack;
    hm_scalapack scalapack;
    int callers_threads;
    int order, kept;
    side rows, columns;
    double *values, *vectors; /* [column][row]; one array for a process on its own */
    double *left, *right;     /* in `work`: the rows being added, at this rank's rows and at its columns */
    double *spectrum;         /* ascending */
    double *reduction;        /* four times the order: see decompose_together */
    double *probe, *image;    /* a fixed vector, and the matrix times it */
    double *measures;         /* see check */
    double *work;
    int *integers, work_size, integers_size;
};

/* How many of this rank's indices are below `end`. */
static int64_t local_below(side along, int64_t end) {
    const int64_t cycle = (int64_t)BLOCK * along.places;
    return end / cycle * BLOCK + hm_max(0, hm_min(BLOCK, end % cycle - BLOCK * along.place));
}

static int global_of(side along, int local) {
    return (local / BLOCK * along.places + along.place) * BLOCK + local % BLOCK;
}

static side side_of(int place, int places, int64_t order) {
    side along = {.place = place, .places = places};
    along.count = (int)local_below(along, order);
    along.stride = (int)hm_max(1, along.count);
    return along;
}

/* The grid is as square as it can be, and otherwise wide. */
static int grid_rows(int ranks) {
    int rows = (int)sqrt(ranks);
    while (ranks % rows != 0) rows--;
    return rows;
}

/* Sizes follow the first rank's part, which is the largest. The work array covers each routine's documented need. */
static hm_status allocate(hm_symmetric *m, int64_t most_rows, hm_error *error) {
    const int64_t order = m->order, rows = side_of(0, m->rows.places, order).count,
                  columns = side_of(0, m->columns.places, order).count, part = rows * columns;
    const int64_t work =
        hm_max(2 * part + 8 * order + 4 * BLOCK * (rows + columns + BLOCK), most_rows * (rows + columns));
    const bool alone = m->cluster->size == 1;
    const double each =
        (double)(part * (alone ? 1 : 2) + work) * sizeof(double) + (double)(m->kept * order) * sizeof(float);
    const double machine = (double)hm_usable_memory();
    if (work > INT_MAX)
        return hm_fail(error, HM_BAD_INPUT,
                       "the covariance of %d columns overflows LAPACK's 32-bit sizes; use at least %" PRId64
                       " ranks, or fewer columns",
                       m->order, hm_max(m->cluster->size + 1, order * order / (INT_MAX / 5 * 2) + 1));
    if (each * m->cluster->node_size > machine)
        return hm_fail(
            error, HM_BAD_INPUT,
            "the covariance of %d columns needs %.1f GB on a node where %.1f GB may be used; use ranks on more nodes, "
            "or fewer columns",
            m->order, each * m->cluster->node_size / 1e9, machine / 1e9);
    m->values = HM_NEW(&m->arena, double, part);
    m->vectors = alone ? m->values : HM_NEW(&m->arena, double, part);
    m->spectrum = HM_NEW(&m->arena, double, order);
    m->reduction = HM_NEW(&m->arena, double, 4 * order);
    m->probe = HM_NEW(&m->arena, double, order);
    m->image = HM_NEW(&m->arena, double, order);
    m->measures = HM_NEW(&m->arena, double, 2 * order);
    m->work_size = (int)work;
    m->work = HM_NEW(&m->arena, double, work);
    m->integers_size = 7 * m->order + 8 * m->columns.places + 2;
    m->integers = HM_NEW(&m->arena, int, m->integers_size);
    HM_TRY(hm_arena_check(&m->arena, error));
    m->left = m->work;
    m->right = alone ? m->left : m->left + most_rows * rows;
    return HM_OK;
}

static hm_status load_libraries(hm_symmetric *m, hm_error *error) {
    HM_TRY(hm_lapack_load(&m->lapack, m->cluster->threads, error));
    return m->cluster->size == 1 ? HM_OK : hm_scalapack_load(&m->scalapack, error);
}

hm_status hm_symmetric_open(const hm_cluster *cluster, int64_t order, int64_t count, int64_t most_rows,
                            hm_symmetric **out, hm_error *error) {
    hm_arena arena = {0};
    hm_symmetric *m = *out = HM_NEW(&arena, hm_symmetric, 1);
    if (!m) return hm_cluster_agree(cluster, hm_out_of_memory(error), error);
    const int down = grid_rows(cluster->size), across = cluster->size / down;
    *m = (hm_symmetric){.arena = arena,
                        .cluster = cluster,
                        .callers_threads = omp_get_max_threads(),
                        .order = (int)order,
                        .kept = (int)count,
                        .rows = side_of(cluster->rank / across, down, order),
                        .columns = side_of(cluster->rank % across, across, order)};
    hm_status status = allocate(m, most_rows, error);
    if (status == HM_OK) status = load_libraries(m, error);
    return hm_cluster_agree(cluster, status, error);
}

void hm_symmetric_close(hm_symmetric *m) {
    if (!m) return;
    omp_set_num_threads(m->callers_threads);
    hm_arena arena = m->arena;
    hm_arena_free(&arena);
}

/* How many of this rank's rows reach the triangle in its columns before `end`. */
static int rows_before(const hm_symmetric *m, int end) {
    return (int)local_below(m->rows, global_of(m->columns, end - 1) + 1);
}

/* Adds left right' to the rows from `top` of the columns [first, end). The triangle is a staircase: the rectangle over
 * its right half is one large product, and two smaller staircases remain. */
static void add_staircase(hm_symmetric *m, int top, int first, int end, int depth, double factor) {
    const int blocks = (int)hm_divide_up(end - first, BLOCK), middle = first + blocks / 2 * BLOCK;
    const int bottom = rows_before(m, blocks > 1 ? middle : end), height = bottom - top, width = end - middle;
    if (height > 0)
        m->lapack.dgemm("N", "T", &height, &width, &depth, &factor, m->left + top, &m->rows.stride, m->right + middle,
                        &m->columns.stride, &(double){1}, m->values + (int64_t)middle * m->rows.stride + top,
                        &m->rows.stride, 1, 1);
    if (blocks == 1) return;
    add_staircase(m, top, first, middle, depth, factor);
    add_staircase(m, bottom, middle, end, depth, factor);
}

static void add_products(hm_symmetric *m, int depth, double factor) {
    if (m->columns.count > 0) add_staircase(m, 0, 0, m->columns.count, depth, factor);
}

static void pick(side along, const float *row, const double *centre, double *picked) {
    for (int first = 0; first < along.count; first += BLOCK) {
        const int from = global_of(along, first), count = (int)hm_min(BLOCK, along.count - first);
        for (int i = 0; i < count; i++) picked[first + i] = row[from + i] - centre[from + i];
    }
}

void hm_symmetric_add_rows(hm_symmetric *m, const float *rows, int64_t count, const double *centre) {
#pragma omp parallel for
    for (int64_t r = 0; r < count; r++) {
        pick(m->rows, rows + r * m->order, centre, m->left + r * m->rows.stride);
        if (m->right != m->left) pick(m->columns, rows + r * m->order, centre, m->right + r * m->columns.stride);
    }
    add_products(m, (int)count, 1);
}

void hm_symmetric_add_square(hm_symmetric *m, const double *x, double factor) {
    for (int i = 0; i < m->rows.count; i++) m->left[i] = x[global_of(m->rows, i)];
    for (int j = 0; j < m->columns.count; j++) m->right[j] = x[global_of(m->columns, j)];
    add_products(m, 1, factor);
}

static void sum_over_ranks(const hm_cluster *cluster, double *values, int count) {
    if (cluster->size > 1) MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, cluster->link->world);
}

static void multiply_probe(hm_symmetric *m) {
    for (int i = 0; i < m->order; i++) m->probe[i] = sin((i + 1.0) * (i + 1.0));
    for (int j = 0; j < m->columns.count; j++) {
        const int column = global_of(m->columns, j), rows = rows_before(m, j + 1);
        for (int i = 0; i < rows; i++) {
            const int row = global_of(m->rows, i);
            const double value = m->values[(int64_t)j * m->rows.stride + i];
            m->image[row] += value * m->probe[column];
            if (row != column) m->image[column] += value * m->probe[row];
        }
    }
    sum_over_ranks(m->cluster, m->image, m->order);
}

static int decompose_alone(hm_symmetric *m) {
    int info = 0;
    m->lapack.dsyevd("V", "U", &m->order, m->values, &m->order, m->spectrum, m->work, &m->work_size, m->integers,
                     &m->integers_size, &info, 1, 1);
    return info;
}

/* The three steps of pdsyevd, which itself would rotate the vectors that are not kept too, and lose that step's
 * verdict. All ranks take every step, whatever one of them makes of the last. */
static int decompose_together(hm_symmetric *m) {
    const hm_scalapack *s = &m->scalapack;
    const int handle = s->handle_of(m->cluster->link->world), one = 1, first_kept = m->order - m->kept + 1;
    int grid = handle, info[3] = {0};
    s->open_grid(&grid, "R", m->rows.places, m->columns.places);
    const int layout[] = {1, grid, m->order, m->order, BLOCK, BLOCK, 0, 0, m->rows.stride};
    double *diagonal = m->reduction, *beside = diagonal + m->order, *tau = beside + m->order,
           *all_beside = tau + m->order;
    s->pdsytrd("U", &m->order, m->values, &one, &one, layout, diagonal, beside, tau, m->work, &m->work_size, &info[0],
               1);
    s->pdlared1d(&m->order, &one, &one, layout, diagonal, m->spectrum, m->work, &m->work_size);
    s->pdlared1d(&m->order, &one, &one, layout, beside, all_beside, m->work, &m->work_size);
    s->pdstedc("I", &m->order, m->spectrum, all_beside + 1, m->vectors, &one, &one, layout, m->work, &m->work_size,
               m->integers, &m->integers_size, &info[1], 1);
    s->pdormtr("L", "U", "N", &m->order, &m->kept, m->values, &one, &one, layout, tau, m->vectors, &one, &first_kept,
               layout, m->work, &m->work_size, &info[2], 1, 1, 1);
    s->close_grid(grid);
    s->free_handle(handle);
    hm_cluster_broadcast(m->cluster, m->spectrum, m->order * sizeof *m->spectrum);
    return info[0] ? info[0] : info[1] ? info[1] : info[2];
}

/* A library can return wrong vectors and no error. If A z = w z, then z (A p - w p) = 0 for the probe p, and z z = 1.
 */
static hm_status check(hm_symmetric *m, hm_error *error) {
    double *residuals = m->measures, *squares = residuals + m->order;
    for (int j = (int)local_below(m->columns, m->order - m->kept); j < m->columns.count; j++) {
        const int column = global_of(m->columns, j);
        for (int i = 0; i < m->rows.count; i++) {
            const int row = global_of(m->rows, i);
            const double z = m->vectors[(int64_t)j * m->rows.stride + i];
            residuals[column] += z * (m->image[row] - m->spectrum[column] * m->probe[row]);
            squares[column] += z * z;
        }
    }
    sum_over_ranks(m->cluster, m->measures, 2 * m->order);
    const double tolerance = 1e-9, norm = fmax(-m->spectrum[0], m->spectrum[m->order - 1]);
    for (int k = m->order - m->kept; k < m->order; k++)
        if (!(fabs(residuals[k]) <= tolerance * norm && fabs(squares[k] - 1) <= tolerance))
            return hm_fail(error, HM_FAILED, "the linear algebra library gave a wrong eigenvector (number %d of %d)",
                           m->order - k, m->order);
    return HM_OK;
}

/* Each entry is zero on all ranks but one, so a sum of the bits spreads it. */
static void collect(const hm_symmetric *m, float *vectors) {
    memset(vectors, 0, (size_t)m->kept * m->order * sizeof *vectors);
    for (int j = (int)local_below(m->columns, m->order - m->kept); j < m->columns.count; j++) {
        float *vector = vectors + (int64_t)(m->order - 1 - global_of(m->columns, j)) * m->order;
        for (int i = 0; i < m->rows.count; i++)
            vector[global_of(m->rows, i)] = (float)m->vectors[(int64_t)j * m->rows.stride + i];
    }
    for (int64_t k = 0; k < m->kept; k += VECTORS_AT_ONCE) /* MPI copies what it sums */
        hm_cluster_sum(m->cluster, (int32_t *)vectors + k * m->order, hm_min(VECTORS_AT_ONCE, m->kept - k) * m->order);
}

hm_status hm_symmetric_decompose(hm_symmetric *m, double *values, float *vectors, hm_error *error) {
    multiply_probe(m);
    const int info = m->cluster->size == 1 ? decompose_alone(m) : decompose_together(m);
    hm_status status = check(m, error);
    if (info != 0)
        status = hm_fail(error, HM_FAILED, "the linear algebra library found no eigenvectors (info %d)", info);
    HM_TRY(hm_cluster_agree(m->cluster, status, error));
    for (int k = 0; k < m->kept; k++) values[k] = m->spectrum[m->order - 1 - k];
    collect(m, vectors);
    return HM_OK;
}
