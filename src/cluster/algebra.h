/* BLAS, LAPACK and ScaLAPACK. They are loaded on demand: linked, they would cost every command 5 ms and, for each
 * processor, 128 MB of address space. Matrices are column-major, and each string adds its length as a last argument. */
#pragma once
#include <mpi.h>

#include "base/error.h"

typedef struct {
    void (*dgemm)(const char *turn_a, const char *turn_b, const int *m, const int *n, const int *k, const double *alpha,
                  const double *a, const int *lda, const double *b, const int *ldb, const double *beta, double *c,
                  const int *ldc, size_t, size_t);
    void (*dsyevd)(const char *job, const char *triangle, const int *n, double *a, const int *lda, double *w,
                   double *work, const int *lwork, int *iwork, const int *liwork, int *info, size_t, size_t);
} hm_lapack;

/* A distributed matrix is four arguments: the local part, the first row and column from 1, and a descriptor. */
#define HM_SPREAD(name) double *name, const int *, const int *, const int *

typedef struct {
    int (*handle_of)(MPI_Comm ranks);
    void (*free_handle)(int handle);
    void (*open_grid)(int *handle_to_grid, const char *order, int rows, int columns);
    void (*close_grid)(int grid);
    void (*pdsytrd)(const char *triangle, const int *n, HM_SPREAD(a), double *d, double *e, double *tau, double *work,
                    const int *lwork, int *info, size_t);
    void (*pdlared1d)(const int *n, const int *ia, const int *ja, const int *descriptor, const double *by_column,
                      double *whole, double *work, const int *lwork);
    void (*pdstedc)(const char *job, const int *n, double *d, double *e, HM_SPREAD(q), double *work, const int *lwork,
                    int *iwork, const int *liwork, int *info, size_t);
    void (*pdormtr)(const char *side, const char *triangle, const char *turn, const int *m, const int *n, HM_SPREAD(a),
                    const double *tau, HM_SPREAD(c), double *work, const int *lwork, int *info, size_t, size_t, size_t);
} hm_scalapack;

/* Local. The libraries stay loaded. The first also sets OpenMP's default number of threads. */
HM_MUST_CHECK hm_status hm_lapack_load(hm_lapack *lapack, int threads, hm_error *error);
HM_MUST_CHECK hm_status hm_scalapack_load(hm_scalapack *scalapack, hm_error *error);
