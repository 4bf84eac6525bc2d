/* Preloaded into the tests' jobs, so that a test, not the machine's speed, decides how long a run lasts. */
#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#pragma weak PMPI_Allreduce /* srun and the shell load this too */

enum { BRAKE_MICROSECONDS = 200000, NAP_MICROSECONDS = 1000 };

/* Ranks reduce several values once for each update, and at each pause of AIS. That is slow while the file exists,
 * and hangs while the file is not empty. */
int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    const char *brake = getenv("BRAKE_FILE");
    for (struct stat file; count > 1 && brake && stat(brake, &file) == 0;) {
        usleep(BRAKE_MICROSECONDS);
        if (file.st_size == 0) break;
    }
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

/* Dozens of ranks share a few cores, so one that waits must not spin. */
int sched_yield(void) { return usleep(NAP_MICROSECONDS); }
