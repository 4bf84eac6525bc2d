/* The parts of .npy that .npz shares. Each starts at the first byte of an array in the reader's stream. */
#pragma once
#include "data/readers/packed.h"

HM_MUST_CHECK hm_status hm_npy_read_header(hm_reader *reader, hm_packing *packing, hm_error *error);
/* The start of a member of an archive that is one ASCII string. */
HM_MUST_CHECK hm_status hm_npy_read_word(hm_reader *reader, char *word, size_t size, hm_error *error);
