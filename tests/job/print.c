/* Prints the schema; or, given a job file and overrides, that job with its defaults filled in. */
#include <stdio.h>

#include "job/job.h"
#include "job/schema.h"

int main(int argc, char **argv) {
    hm_arena arena = {0};
    hm_error error;
    hm_job job = {0};
    const char *text = NULL;
    hm_status status = HM_OK;
    if (argc < 2) {
        status = hm_job_schema(&arena, &text, &error);
    } else {
        status = hm_job_load(&arena, argv[1], (hm_strings){(const char *const *)argv + 2, argc - 2}, &job, &error);
        text = job.yaml;
    }
    if (status == HM_OK)
        fputs(text, stdout);
    else
        fprintf(stderr, "%s\n", error.message);
    hm_arena_free(&arena);
    return (int)status;
}
