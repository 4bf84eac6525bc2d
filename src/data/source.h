/* From a job's source to a reader. */
#pragma once
#include "data/readers/reader.h"
#include "job/job.h"

/* `width` is that of hm_reading. The arena must outlive the reader. Messages start with the source's place. */
HM_MUST_CHECK hm_status hm_source_open(hm_arena *arena, const hm_source *source, int64_t width, hm_reader **reader,
                                       hm_error *error);
/* The same, with whatever `how` says that a source does not. */
HM_MUST_CHECK hm_status hm_source_open_as(hm_arena *arena, const hm_source *source, hm_reading how, hm_reader **reader,
                                          hm_error *error);
