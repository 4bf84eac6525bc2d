/* A libFuzzer target for lists of files, globs and patterns with {id}: the input is tried as each. It works one folder
 * down in a scratch folder, which it cannot leave, since slashes are taken out of the input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/readers/files_behind.h"
#include "data/readers/reader.h"

enum { LONGEST_PATTERN = 24 }; /* the C library takes exponential time over many wildcards */

static const char *const PICTURES[][2] = {
    {"a.pgm", "P2 1 1 9 1"}, {"a_b.pgm", "P2 1 1 9 2"}, {"b.pgm", "P2 2 1 9 3 4"}};
static char scratch[] = "/tmp/harmonium-fuzz-XXXXXX";

static const char *path_of(hm_arena *arena, const char *name) { return hm_format(arena, "%s/in/%s", scratch, name); }

static void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0) abort();
}

static void remove_scratch(void) {
    hm_arena arena = {0};
    for (size_t i = 0; i < HM_COUNT(PICTURES); i++) remove(path_of(&arena, PICTURES[i][0]));
    remove(path_of(&arena, "list"));
    remove(path_of(&arena, ""));
    remove(scratch);
    hm_arena_free(&arena);
}

static void make_scratch(hm_arena *arena) {
    if (!mkdtemp(scratch) || mkdir(path_of(arena, ""), 0700) != 0 || atexit(remove_scratch) != 0) abort();
    for (size_t i = 0; i < HM_COUNT(PICTURES); i++) write_text(path_of(arena, PICTURES[i][0]), PICTURES[i][1]);
}

static void try_path(hm_arena *arena, const char *path) {
    hm_add_files_behind(&(hm_words){.arena = arena}, path);
    const hm_reading reading = {.path = path, .any_shapes = true};
    hm_reader *reader = NULL;
    hm_error error;
    if (hm_reader_open(&reading, &reader, &error) != HM_OK) return;
    const int64_t rows = hm_reader_shape(reader)->size[0];
    if (hm_reader_ids(reader).count && hm_reader_ids(reader).count != rows) abort();
    const hm_shape first = hm_reader_row_shape(reader, 0);
    float values[2];
    if (first.axes == 3 && hm_shape_product(&first, 0) <= 2 && hm_reader_next(reader, values, 1, &error) == HM_FAILED)
        abort();
    hm_reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hm_arena arena = {0};
    if (strstr(scratch, "XXXXXX")) make_scratch(&arena);
    char *text = HM_NEW(&arena, char, size + 1);
    for (size_t i = 0; i < size; i++) text[i] = (char)(data[i] == '/' ? '_' : data[i]);
    write_text(path_of(&arena, "list"), text);
    try_path(&arena, path_of(&arena, "list"));
    if (size <= LONGEST_PATTERN) try_path(&arena, path_of(&arena, text));
    hm_arena_free(&arena);
    return 0;
}
