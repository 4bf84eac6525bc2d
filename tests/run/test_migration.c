#include <stdio.h>

#include "run/graph.h"
#include "run/migration.h"
#include "run/splits.h"
#include "support/testing.h"

/* What a release that wrote format 1 saved for these rows, which it held as bits, as bytes and as floats. */
static const struct {
    const char *step, *valid;
    double last;
    uint64_t fingerprint;
} SAVED[] = {
    {"binarize", "null", 255, 0x228d254534251e6a},
    {"{scale: 255}", "{fraction: 0.2}", 255, 0x91d258ec9eb105d7},
    {"{scale: 255}", "null", 100.5, 0x8f1d5545f73c859b},
};

/* The first slab is black and white and the next ones grey. Only the last row can be between two greys. */
static void write_rows(double last) {
    FILE *file = fopen("a.csv", "w");
    ck_assert_ptr_nonnull(file);
    for (int r = 0; r < 1500; r++)
        for (int c = 0; c < 70; c++) {
            const int level = r >= 500 ? (r * 31 + c * 17) % 256 : (r + c) % 3 / 2 * 255;
            fprintf(file, "%g%c", r == 1499 && c == 0 ? last : level, c == 69 ? '\n' : ',');
        }
    fclose(file);
}

START_TEST(format_1_fingerprints_are_recognised) {
    const char *text = hm_format(&arena,
                                 "model: {pathways: {v: {input: {preprocess: [%s]}, layers: [{name: h, size: 2}]}}}\n"
                                 "data: {train: {v: a.csv}, valid: %s}\n",
                                 SAVED[_i].step, SAVED[_i].valid);
    hm_job job;
    assert_ok(hm_job_parse(&arena, text, "a.yaml", (hm_strings){0}, &job, &error));
    const hm_context context = {.cluster = hm_cluster_alone()};
    for (int changed = 0; changed < 2; changed++) {
        write_rows(changed ? 0 : SAVED[_i].last);
        hm_model model;
        assert_ok(hm_graph_of(&arena, &job, &model, &error));
        hm_inputs inputs = {&context, &arena, &job, .model = &model};
        assert_ok(hm_inputs_read_split(&inputs, HM_TRAIN, &error));
        const hm_snapshot saved = {.format = 1, .train_fingerprint = SAVED[_i].fingerprint};
        ck_assert(hm_is_trained_on(&saved, &inputs) == !changed);
        hm_inputs_free(&inputs);
    }
}
END_TEST

void add_tests(TCase *tests) { tcase_add_loop_test(tests, format_1_fingerprints_are_recognised, 0, HM_COUNT(SAVED)); }
