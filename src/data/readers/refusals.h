/* Checks and messages that several binary formats share. */
#pragma once
#include "data/readers/format.h"

/* Fails if the file is too small for this many bytes, stored as they are or deflated. */
HM_MUST_CHECK hm_status hm_reader_check_claim(const hm_reader *reader, double bytes, bool deflated, hm_error *error);

/* Sets the message for a key that is not among the file's, or is NULL. */
void hm_reader_explain_keys(hm_reader *reader, const char *key, hm_strings keys, hm_error *error);
#define hm_reader_refuse_key(reader, key, keys, error) (hm_reader_explain_keys(reader, key, keys, error), HM_BAD_INPUT)
