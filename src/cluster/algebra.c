#include "cluster/algebra.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/shape.h"

typedef struct {
    const char *name;
    void *pointer; /* to a function pointer */
} routine;

typedef struct {
    const char *title, *variable, *package;
    const char *files[5]; /* tried in order, up to a NULL */
} library;

static const library LAPACK = {
    "OpenBLAS", "HARMONIUM_LAPACK", "libopenblas0-openmp", {"libopenblas.so.0", "libopenblas.so"}};
static const library SCALAPACK = {
    "ScaLAPACK",
    "HARMONIUM_SCALAPACK",
    "libscalapack-openmpi-dev",
    {"libscalapack-openmpi.so.2.2", "libscalapack-openmpi.so", "libscalapack.so.2.2", "libscalapack.so"}};

static void *open_file(const char *file) { return dlopen(file, RTLD_NOW | RTLD_GLOBAL); }

static bool look_up(void *handle, routine wanted) {
    void *address = dlsym(handle, wanted.name);
    memcpy(wanted.pointer, (const void *)&address, sizeof address);
    return address;
}

/* The routines end with a NULL name. */
static hm_status load(const library *wanted, const routine *routines, void **handle, hm_error *error) {
    const char *chosen = getenv(wanted->variable);
    const char *first = chosen && *chosen ? chosen : wanted->files[0];
    *handle = open_file(first);
    if (!*handle)
        hm_error_set(error, HM_FAILED, "whitening needs %s (%s); install %s, or set %s to the library's path",
                     wanted->title, dlerror(), wanted->package, wanted->variable);
    for (int i = 1; !*handle && first != chosen && wanted->files[i]; i++) *handle = open_file(wanted->files[i]);
    if (!*handle) return HM_FAILED;
    for (; routines->name; routines++)
        if (!look_up(*handle, *routines))
            return hm_fail(error, HM_FAILED, "%s; set %s to the path of %s", dlerror(), wanted->variable,
                           wanted->title);
    return HM_OK;
}

/* OpenBLAS maps 128 MB for each thread that OpenMP offers and for its caller, and if it cannot, it tries for ever. One
 * more such share covers the libraries themselves. */
static hm_status check_address_space(int threads, hm_error *error) {
    const size_t bytes = (size_t)(hm_max(threads, omp_get_max_threads()) + 2) << 27;
    void *trial = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return hm_fail(error, HM_FAILED,
                       "OpenBLAS needs %zu MB more address space; raise `ulimit -v`, or lower OMP_NUM_THREADS",
                       bytes >> 20);
    munmap(trial, bytes);
    return HM_OK;
}

hm_status hm_lapack_load(hm_lapack *lapack, int threads, hm_error *error) {
    HM_TRY(check_address_space(threads, error));
    void (*set_threads)(int) = NULL;
    void *handle = NULL;
    const routine routines[] = {{"dgemm_", (void *)&lapack->dgemm}, {"dsyevd_", (void *)&lapack->dsyevd}, {0}};
    HM_TRY(load(&LAPACK, routines, &handle, error));
    omp_set_num_threads(threads);
    if (look_up(handle, (routine){"openblas_set_num_threads", (void *)&set_threads})) set_threads(threads);
    return HM_OK;
}

hm_status hm_scalapack_load(hm_scalapack *scalapack, hm_error *error) {
    void *handle = NULL;
    const routine routines[] = {{"Csys2blacs_handle", (void *)&scalapack->handle_of},
                                {"Cfree_blacs_system_handle", (void *)&scalapack->free_handle},
                                {"Cblacs_gridinit", (void *)&scalapack->open_grid},
                                {"Cblacs_gridexit", (void *)&scalapack->close_grid},
                                {"pdsytrd_", (void *)&scalapack->pdsytrd},
                                {"pdlared1d_", (void *)&scalapack->pdlared1d},
                                {"pdstedc_", (void *)&scalapack->pdstedc},
                                {"pdormtr_", (void *)&scalapack->pdormtr},
                                {0}};
    return load(&SCALAPACK, routines, &handle, error);
}
