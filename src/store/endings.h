/* Lists of strings that may lie beside an array in an HDF5 file, under its name and one of these endings. */
#pragma once

#define HM_IDS_ENDING ".ids"
#define HM_COLUMNS_ENDING ".columns"
#define HM_WORDS_ENDING ".words"
