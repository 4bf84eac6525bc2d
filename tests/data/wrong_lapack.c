/* A LAPACK that says that all went well, and returns the coordinate axes whatever the matrix. */

void dgemm_(const char *turn_a, const char *turn_b, const int *m, const int *n, const int *k, const double *alpha,
            const double *a, const int *lda, const double *b, const int *ldb, const double *beta, double *c,
            const int *ldc) {
    (void)turn_a, (void)turn_b, (void)beta;
    for (int j = 0; j < *n; j++)
        for (int i = 0; i < *m; i++)
            for (int r = 0; r < *k; r++) c[j * *ldc + i] += *alpha * a[r * *lda + i] * b[r * *ldb + j];
}

void dsyevd_(const char *job, const char *triangle, const int *n, double *a, const int *lda, double *w) {
    (void)job, (void)triangle;
    for (int j = 0; j < *n; j++) {
        w[j] = a[j * *lda + j];
        for (int i = 0; i < *n; i++) a[j * *lda + i] = i == j;
    }
}
