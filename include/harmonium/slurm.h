/* Queueing, running and watching work under SLURM, as docs/slurm.md describes. These run in one process, without MPI.
 * In a request, `program` is the absolute path of the `harmonium` command on the compute nodes. */
#pragma once
#include <harmonium/harmonium.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *program;
    hm_job_request job; /* an override with commas outside brackets and quotes makes a sweep */
    bool resumes;       /* the job's path is a run folder */
    bool evaluates;     /* evaluate afterwards, even if the job lists no evaluation */
    bool dry_run;       /* deliver the script, and write and queue nothing */
} hm_submit_training_request;

HM_API HM_MUST_CHECK hm_status hm_submit_training(const hm_listener *listener,
                                                  const hm_submit_training_request *request, hm_error *error);

typedef struct {
    const char *program;
    hm_strings words;     /* the command line, after the program */
    const char *run;      /* whose job has the `slurm` section */
    hm_strings overrides; /* of that section */
    bool dry_run;
    /* Makes the command's own call, in a context where that only checks its request. */
    hm_status (*rehearse)(hm_context *context, const void *user, hm_error *error);
    const void *user;
} hm_submit_command_request;

HM_API HM_MUST_CHECK hm_status hm_submit_command(const hm_listener *listener, const hm_submit_command_request *request,
                                                 hm_error *error);

typedef struct {
    const char *program;
    hm_strings words;
    const char *launcher; /* "srun" (the default) or "mpirun" */
    /* The batch script, to submit again where requeueing is forbidden. It gets the words after the first. */
    const char *script;
    /* Where the command saves its progress: in the output of `job`, or else in `runs`. With neither, it runs once. */
    const hm_job_request *job;
    hm_strings runs;
} hm_launch_request;

/* In a batch job: runs the command on the job's tasks, and queues the job again if there is more to do.
 * On HM_OK, `exit_status` is the command's. hm_request_stop() is passed on to it. */
HM_API HM_MUST_CHECK hm_status hm_launch(const hm_listener *listener, const hm_launch_request *request,
                                         int *exit_status, hm_error *error);

/* Delivers one result for all: an array with an object for each run. A sweep's folder stands for the runs in it. */
HM_API HM_MUST_CHECK hm_status hm_run_status(const hm_listener *listener, hm_strings runs, hm_error *error);

#ifdef __cplusplus
}
#endif
