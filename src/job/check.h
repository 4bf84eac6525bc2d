/* Holds a tree to its description. */
#pragma once
#include "job/description.h"

/* Checks `node` in place. Afterwards short forms are spelt out, nulls are gone, defaults are filled in, and keys are
 * in the description's order, after any named items. */
HM_MUST_CHECK hm_status hm_check_node(const hm_checker *checker, hm_node *node, const hm_setting *setting);

/* Makes `node` the mapping or list that `setting` describes, spelling out a short form. It looks no deeper. */
HM_MUST_CHECK hm_status hm_check_container(const hm_checker *checker, hm_node *node, const hm_setting *setting);

/* Finds what describes the key `name` of a mapping. If nothing does, the error says what may have been meant. */
HM_MUST_CHECK hm_status hm_check_key(const hm_checker *checker, const hm_setting *mapping, const char *name,
                                     hm_place place, const hm_setting **key);
