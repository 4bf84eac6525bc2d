#include "job/alphabet.h"

#include <string.h>

const char *hm_alphabet_letters(const char *alphabet) {
    if (strcmp(alphabet, "protein") == 0) return "-ACDEFGHIKLMNPQRSTVWY";
    if (strcmp(alphabet, "dna") == 0) return "-ACGT";
    if (strcmp(alphabet, "rna") == 0) return "-ACGU";
    for (const char *c = alphabet; *c; c++)
        if (*c <= ' ' || *c > '~' || (*c >= 'a' && *c <= 'z') || strchr(c + 1, *c)) return NULL;
    return alphabet;
}
