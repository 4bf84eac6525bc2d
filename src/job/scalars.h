/* Numbers, words and times as people type them. The caller sets the C locale. */
#pragma once
#include "job/description.h"

/* Reads `node` as the scalar that its setting describes, and gives its text the standard spelling. */
HM_MUST_CHECK hm_status hm_check_scalar(const hm_checker *checker, hm_node *node);
