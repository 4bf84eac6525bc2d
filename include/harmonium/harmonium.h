/* Harmonium's C interface: one function for each command, which docs/commands.md describes.
 * They are collective: every rank calls them with the same request, and gets the same status and message.
 * In a request, a field left at 0 or NULL takes its default. A process may have one context at a time. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include <harmonium/error.h>
#include <harmonium/listener.h>
#include <harmonium/string_list.h>

#ifdef __cplusplus
extern "C" {
#endif

HM_API const char *hm_version(void);

typedef struct hm_context hm_context;

/* Joins the ranks of MPI_COMM_WORLD, starting MPI if a launcher started this process and the caller has not.
 * The listener is copied, and may be NULL. Close `*context` even on failure. */
HM_API HM_MUST_CHECK hm_status hm_context_open(const hm_listener *listener, hm_context **context, hm_error *error);
/* Ends MPI if the context started it. Accepts NULL. */
HM_API void hm_context_close(hm_context *context);
/* Local. 0 for NULL. */
HM_API int hm_context_rank(const hm_context *context);

/* Local, and safe in a signal handler. One rank is enough: all save their progress and return HM_STOPPED. */
HM_API void hm_request_stop(void);

typedef struct {
    const char *path;     /* a job file; for hm_resume, a run */
    hm_strings overrides; /* "stages.0.batch=256" */
    int64_t stop_after;   /* save and return HM_STOPPED at this update */
} hm_job_request;

HM_API HM_MUST_CHECK hm_status hm_train(hm_context *context, const hm_job_request *request, hm_error *error);
HM_API HM_MUST_CHECK hm_status hm_resume(hm_context *context, const hm_job_request *request, hm_error *error);
HM_API HM_MUST_CHECK hm_status hm_check(hm_context *context, const hm_job_request *request, hm_error *error);

/* A saved model, and rows to show it. */
typedef struct {
    const char *run;   /* a run folder, or one HDF5 file */
    const char *at;    /* an archived update's number; for evaluations, also "all" */
    hm_strings data;   /* "NAME=FILE" */
    bool preprocessed; /* those files are already in the layers' own units */
    const char *split; /* in place of `data`: "train", "valid" or "test" */
} hm_query;

typedef struct {
    const char *method; /* "auto", "exact", "ais" or "path" */
    int64_t chains, steps;
    const int64_t *seed; /* NULL for the job's */
} hm_evaluate_options;

/* To predict one input from others: see docs/tasks.md. */
typedef struct {
    hm_strings given; /* at least one */
    const char *target;
    const char *metric;         /* "classification", "precision", "fill_in" or "retrieval" */
    int64_t top;                /* for precision */
    const char *layer, *labels; /* for retrieval: where rows are compared, and the "FILE" of their classes */
    const int64_t *seed;
} hm_task_options;

typedef struct {
    const char *layer;
    int64_t count; /* in all, or for each row given */
    int64_t sweeps;
    bool means; /* write the probabilities of the last draw, not the draw */
    const int64_t *seed;
    int64_t temperatures; /* rungs of parallel tempering, for free samples; 0 for none */
} hm_sample_options;

typedef struct {
    const char *layer;
    bool full; /* write each pair's couplings between states, not its score */
} hm_couplings_options;

/* `output` is a file name that ends in .npy, .h5, .csv, .png, .fasta or .txt. */
HM_API HM_MUST_CHECK hm_status hm_evaluate(hm_context *context, const hm_query *query,
                                           const hm_evaluate_options *options, hm_error *error);
HM_API HM_MUST_CHECK hm_status hm_evaluate_task(hm_context *context, const hm_query *query,
                                                const hm_task_options *options, hm_error *error);
HM_API HM_MUST_CHECK hm_status hm_infer(hm_context *context, const hm_query *query, const char *layer,
                                        const char *output, hm_error *error);
/* Writes each row's `top` likeliest units, in place of all their means. With 0 it is hm_infer. */
HM_API HM_MUST_CHECK hm_status hm_infer_top(hm_context *context, const hm_query *query, const char *layer, int64_t top,
                                            const char *output, hm_error *error);
HM_API HM_MUST_CHECK hm_status hm_score(hm_context *context, const hm_query *query, const char *output,
                                        hm_error *error);
HM_API HM_MUST_CHECK hm_status hm_sample(hm_context *context, const hm_query *query, const hm_sample_options *options,
                                         const char *output, hm_error *error);
/* For a model of one lateral layer. */
HM_API HM_MUST_CHECK hm_status hm_recall(hm_context *context, const hm_query *query, const char *output,
                                         hm_error *error);
/* These two are for a softmax input. Couplings take the training rows, if the query names none. */
HM_API HM_MUST_CHECK hm_status hm_score_mutants(hm_context *context, const hm_query *query, const char *layer,
                                                const char *output, hm_error *error);
HM_API HM_MUST_CHECK hm_status hm_write_couplings(hm_context *context, const hm_query *query,
                                                  const hm_couplings_options *options, const char *output,
                                                  hm_error *error);
/* Writes each source, "NAME=FILE", to /NAME in the HDF5 file `output`. */
HM_API HM_MUST_CHECK hm_status hm_convert_files(hm_context *context, hm_strings sources, const char *output,
                                                hm_error *error);
/* Reports what each file holds. HM_BAD_INPUT, after the report, if one is not sound. */
HM_API HM_MUST_CHECK hm_status hm_inspect(hm_context *context, const char *run, hm_error *error);

#ifdef __cplusplus
}
#endif
