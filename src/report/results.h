/* The commands' results, which are JSON objects, in words for people. */
#pragma once
#include <stdio.h>

#include "report/json.h"

typedef void hm_describer(FILE *out, const json_t *result);

hm_describer hm_describe_evaluation, hm_describe_task, hm_describe_job, hm_describe_file;
