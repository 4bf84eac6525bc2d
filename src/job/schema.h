/* The description of jobs as a JSON Schema (draft 7), for editors and other checkers. */
#pragma once
#include "base/arena.h"

/* The text of schemas/job.schema.json. */
HM_MUST_CHECK hm_status hm_job_schema(hm_arena *arena, const char **text, hm_error *error);
