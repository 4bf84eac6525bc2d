/* Starting and ending MPI. */
#include <omp.h>
#include <sched.h>
#include <stdlib.h>

#include "base/arena.h"
#include "cluster/link.h"

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

/* How many processes the launcher started: mpirun of Open MPI or MPICH, or srun. 0 if there is no launcher. */
static int launched(void) {
    static const char *const VARIABLES[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < HM_COUNT(VARIABLES); i++)
        if (number_in(VARIABLES[i]) > 0) return number_in(VARIABLES[i]);
    return 0;
}

/* Ranks that are not bound would otherwise each start a thread for every processor, and spin against each other. */
static void share_processors(hm_cluster *cluster) {
    MPI_Comm node = cluster->link->node->world;
    cpu_set_t processors = {0};
    MPI_Comm_size(node, &cluster->node_size);
    sched_getaffinity(0, sizeof processors, &processors);
    MPI_Allreduce(MPI_IN_PLACE, &processors, sizeof processors, MPI_BYTE, MPI_BOR, node);
    /* With OMP_PROC_BIND or OMP_PLACES the mask is that of one thread, and the user has chosen the layout. */
    if (getenv("OMP_NUM_THREADS") || omp_get_proc_bind() != omp_proc_bind_false) return;
    cluster->threads = (int)hm_max(1, hm_min(cluster->threads, CPU_COUNT(&processors) / cluster->node_size));
}

hm_status hm_cluster_open(hm_cluster *cluster, hm_error *error) {
    *cluster = hm_cluster_alone();
    cluster->threads = omp_get_max_threads();
    const int expected = launched();
    int started = 0, granted = 0, size = 0;
    MPI_Initialized(&started);
    if (!started && expected <= 1 && !(expected == 0 && getenv("PMIX_RANK"))) return HM_OK;

    if (!started) MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const size_t bytes = sizeof(struct hm_link) + 2 * (size_t)size * sizeof(int);
    struct hm_link *link = calloc(2, bytes);
    if (!link) return hm_out_of_memory(error);
    link->node = (struct hm_link *)((char *)link + bytes);
    link->node->node = link->node;
    link->owns_mpi = !started;
    MPI_Comm_dup(MPI_COMM_WORLD, &link->world);
    MPI_Comm_set_errhandler(link->world, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(link->world, &cluster->rank);
    MPI_Comm_split_type(link->world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &link->node->world);
    cluster->size = size;
    cluster->link = link;
    share_processors(cluster);
    MPI_Query_thread(&granted);
    if (granted < MPI_THREAD_FUNNELED) cluster->threads = 1;
    if (size == 1 && expected > 1)
        return hm_fail(error, HM_BAD_INPUT,
                       "%d processes were started, but MPI did not join them; use srun --mpi=pmix, or the mpirun of "
                       "the MPI that Harmonium was built with",
                       expected);
    return HM_OK;
}

void hm_cluster_close(hm_cluster *cluster) {
    if (!cluster->link) return;
    /* A launcher kills all ranks once one has exited with a failure: none may leave before rank 0 has said why. */
    MPI_Barrier(cluster->link->world);
    MPI_Comm_free(&cluster->link->node->world);
    MPI_Comm_free(&cluster->link->world);
    if (cluster->link->owns_mpi) MPI_Finalize();
    free(cluster->link);
    cluster->link = NULL;
}
