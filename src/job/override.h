/* Changes to a job from the command line. */
#pragma once
#include "job/description.h"

/* Applies "stages.0.batch=256" to a tree that is not yet checked. The value is checked later, with the rest. */
HM_MUST_CHECK hm_status hm_override_apply(const hm_checker *checker, hm_node *root, const char *text);
