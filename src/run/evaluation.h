/* log Z and likelihood of a model, or a task, kept in its run folder so that neither results nor progress are lost. */
#pragma once
#include "data/dataset.h"
#include "evaluate/ais.h"
#include "evaluate/lengths.h"
#include "run/context.h"

typedef struct {
    const hm_job *job;
    const hm_model *model;
    const hm_job_task *task; /* or NULL */
    const char *method;      /* without one: auto, exact, ais or path */
    hm_ais_settings ais;     /* a task has only the seed */
    const hm_dataset *data;  /* NULL for log Z alone */
    const char *data_name;
    bool preprocessed; /* its files were in the layers' own units */
    const char *file;  /* the model's */
    int64_t update;
    const char *directory; /* for results and progress; NULL to keep none */
    const char *archive;   /* with earlier models of its training; or NULL */
} hm_evaluation;

/* Entry `index` of the job's `evaluate`, without its last four fields. */
hm_evaluation hm_evaluation_of_job(const hm_job *job, int index, const hm_model *model, const hm_dataset *splits);
/* Local. Whether it can be done. */
HM_MUST_CHECK hm_status hm_evaluation_check(const hm_evaluation *evaluation, hm_error *error);
/* Local. Whether its directory has its result. */
bool hm_evaluation_is_kept(const hm_evaluation *evaluation);
/* Collective. Delivers the result of a checked evaluation, and on rank 0 replaces `*result` with it, unless it is
 * a task's. */
HM_MUST_CHECK hm_status hm_evaluation_run(const hm_context *context, const hm_evaluation *evaluation, json_t **result,
                                          hm_error *error);

/* Local. The best exact or converged log Z of this model that the directory holds; NaN if there is none, or if
 * an AIS run at least as long found a mode that annealing misses. A model of counts has one for each of its
 * `lengths`, which are NULL for any other. */
HM_MUST_CHECK hm_status hm_known_log_z(const char *directory, const hm_model *model, const hm_lengths *lengths,
                                       double *log_z, hm_error *error);
