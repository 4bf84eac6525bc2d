/* The letters of aligned sequences. A letter's class is its place among them. */
#pragma once

#define HM_ALPHABETS "protein, dna, rna, or distinct capitals and signs"

/* Those of a name, or the text itself. NULL if it is none of HM_ALPHABETS. */
const char *hm_alphabet_letters(const char *alphabet);
