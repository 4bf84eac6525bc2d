/* Every key, its default, and what is refused. */
#include <string.h>

#include "job/jobs.h"
#include "job/schema.h"

static void assert_schedule(hm_schedule got, hm_schedule wanted) {
    ck_assert_msg(got.from == wanted.from && got.to == wanted.to && got.over == wanted.over &&
                      got.shape == wanted.shape,
                  "got %g to %g over %ld", got.from, got.to, (long)got.over);
}

START_TEST(defaults_are_filled_in) {
    const hm_job job = parse(SMALLEST, NO_OVERRIDES);
    ck_assert_str_eq(job.yaml, "name: job\noutput: runs/job\nseed: 1\ndevice: auto\n"
                               "model:\n  kind: dbm\n  pathways:\n    v:\n"
                               "      input:\n        units: bernoulli\n        preprocess: []\n"
                               "      layers:\n      - name: h\n        size: 5\n        units: bernoulli\n"
                               "        connect: {type: dense}\n"
                               "  fusion: []\ndata:\n  seed: 1\n  train:\n    v: {file: /d/train.npy}\n"
                               "stages:\n- objective: likelihood\n  epochs: 50\n  batch: 128\n  centering: true\n"
                               "  sampler: {method: pcd, sweeps: 10, chains: 128}\n"
                               "  optimizer:\n    method: sgd\n    rate: {from: 0.2, to: 0, shape: linear}\n"
                               "    momentum: 0\n    weight_decay: 0.0002\n"
                               "evaluate: []\ncheckpoint: {every: 10m, keep: 3}\nmonitor: {rows: 512, "
                               "pseudo_likelihood: false, agreement: false}\n");
    ck_assert(job.stage_count == 1 && job.stages->updates == 0 && job.evaluation_count == 0);
    assert_schedule(job.stages->sampler.sweeps, (hm_schedule){.from = 10, .to = 10});
    assert_schedule(job.stages->optimizer.rate, (hm_schedule){.from = 0.2});
    ck_assert(job.checkpoint.every.seconds == 600 && job.checkpoint.every.updates == 0 && job.checkpoint.archive == 0);
    ck_assert(job.pathways->shape.axes == 0 && !job.pathways->bias.file && !job.layers->below->source.file);
    ck_assert(job.splits[HM_TEST].feed_count == 0 && job.splits[HM_TEST].fraction == 0 && job.monitor.every == 0);
}
END_TEST

START_TEST(model_and_data_reach_the_structs) {
    const hm_job job =
        parse("model:\n"
              "  pathways:\n"
              "    v:\n"
              "      input: {shape: [1, 28, 28], init: {bias: /w.h5:/a},\n"
              "              preprocess: [{scale: 255}, {scale: {by: 2}}, binarize, binarize: sample]}\n"
              "      layers: [{name: h, size: 500, init: {weight: /w.npy, bias: /b.npy}}, {name: g, size: 2}]\n"
              "    tag: {input: {shape: 10, preprocess: [{binarize: {threshold: -7}}]}}\n"
              "data:\n"
              "  seed: 4\n"
              "  train: {tag: /t.npy, v: {file: '/a.b:c', key: x}}\n"
              "  valid: {fraction: 0.25}\n",
              NO_OVERRIDES);
    ck_assert_int_eq(job.pathway_count, 2);
    const hm_job_pathway *v = job.pathways, *tag = job.pathways + 1;
    ck_assert(v->shape.axes == 3 && hm_shape_product(&v->shape, 0) == 784 && tag->shape.size[0] == 10);
    ck_assert(v->step_count == 4 && v->steps[0].divisor == 255 && v->steps[1].divisor == 2);
    ck_assert(!v->steps[2].draws && v->steps[2].threshold == 0.5 && v->steps[3].draws);
    ck_assert(tag->steps->threshold == -7 && job.layer_count == 2 && job.layers->size == 500);
    ck_assert_str_eq(v->place, "a.yaml:3:5");
    ck_assert_str_eq(v->bias.key, "/a");
    ck_assert_str_eq(job.layers->below->source.file, "/w.npy");
    ck_assert_str_eq(job.layers->bias.file, "/b.npy");
    ck_assert_str_eq(job.layers[1].connect, "dense");
    const hm_feed *feeds = job.splits[HM_TRAIN].feeds;
    ck_assert_str_eq(feeds[0].source.file, "/a.b:c");
    ck_assert_str_eq(feeds[1].layer, "tag");
    ck_assert_str_eq(feeds[1].source.place, "a.yaml:10:16");
    ck_assert(job.data_seed == 4 && job.splits[HM_VALID].fraction == 0.25 && job.splits[HM_VALID].feed_count == 0);
}
END_TEST

START_TEST(training_keys_reach_the_structs) {
    const hm_job job =
        parse(SMALLEST "seed: 9223372036854775807\n"
                       "stages:\n"
                       "- {updates: 50_000, batch: 1e2, centering: No, optimizer: adam}\n"
                       "- sampler: {method: cd, sweeps: {from: 1, to: 25, over: 9, shape: cosine}}\n"
                       "  optimizer: {rate: {to: 1e-3, shape: exponential}, momentum: .5, weight_decay: 0}\n"
                       "evaluate: [exact, {chains: 64, steps: 1.5e3}]\n"
                       "checkpoint: {every: 200, keep: 1, archive: 5000}\n"
                       "monitor: {every: 7, rows: 8}\n",
              NO_OVERRIDES);
    const hm_job_stage *first = job.stages, *second = job.stages + 1;
    ck_assert(job.seed == INT64_MAX && first->updates == 50000 && first->epochs == 0 && !first->centering);
    ck_assert(first->batch == 100 && first->sampler.chains == 100 && second->sampler.chains == 0);
    ck_assert(first->optimizer.method == HM_ADAM && first->optimizer.beta2 == 0.999 &&
              first->optimizer.epsilon == 1e-8);
    ck_assert(first->optimizer.weight_decay == 2e-4 && second->optimizer.weight_decay == 0);
    assert_schedule(first->optimizer.rate, (hm_schedule){.from = 0.003});
    assert_schedule(second->sampler.sweeps, (hm_schedule){1, 25, 9, HM_COSINE});
    assert_schedule(second->optimizer.rate, (hm_schedule){0.2, 1e-3, 0, HM_EXPONENTIAL});
    assert_schedule(second->optimizer.momentum, (hm_schedule){.from = 0.5, .to = 0.5});
    ck_assert_str_eq(job.evaluations[0].method, "exact");
    ck_assert(job.evaluations[0].chains == 0 && job.evaluations[1].chains == 64 && job.evaluations[1].steps == 1500);
    ck_assert(job.checkpoint.every.updates == 200 && job.checkpoint.every.seconds == 0 && job.checkpoint.keep == 1);
    ck_assert(job.checkpoint.archive == 5000 && job.monitor.every == 7 && job.monitor.rows == 8);
    ck_assert(parse(SMALLEST "checkpoint: {every: 1.5 h}", NO_OVERRIDES).checkpoint.every.seconds == 5400);
}
END_TEST

START_TEST(evaluation_takes_the_last_split_there_is) {
    const char *text = SMALLEST "evaluate: [ais]";
    ck_assert_int_eq(parse(text, NO_OVERRIDES).evaluations->split, HM_TRAIN);
    ck_assert_int_eq(parse(text, OVERRIDES("data.valid.v=x")).evaluations->split, HM_VALID);
    ck_assert_int_eq(parse(text, OVERRIDES("data.valid.v=x", "data.test.fraction=.1")).evaluations->split, HM_TEST);
    ck_assert_int_eq(parse(text, OVERRIDES("data=null", "stages=[]")).evaluations->split, HM_SPLITS);
}
END_TEST

START_TEST(text_and_numbers_survive_being_written) {
    const char *names[] = {"null", "1e3", "yes", "a: b #c", "it's \"é\"", " ", "*x", "2027-01-04", "~"};
    for (size_t i = 0; i < HM_COUNT(names); i++) {
        const char *quoted = hm_format(&arena, SMALLEST "name: |2-\n  %s\n", names[i]);
        ck_assert_str_eq(parse(parse(quoted, NO_OVERRIDES).yaml, NO_OVERRIDES).name, names[i]);
    }
    const hm_job job = parse(SMALLEST, OVERRIDES("stages.0.optimizer={method: adam, rate: 0.30000000000000004}"));
    ck_assert(parse(job.yaml, NO_OVERRIDES).stages->optimizer.rate.from == 0.1 + 0.2);
    ck_assert_ptr_nonnull(strstr(job.yaml, "epsilon: 1.0e-08"));
}
END_TEST

#define STAGE(keys) SMALLEST "stages: [{" keys "}]"
#define PATHWAY(keys) "stages: []\nmodel: {pathways: {v: {" keys "}}}"
#define DATA(keys) MODEL "data: {train: {v: a.npy}, " keys "}"

static const refusal refusals[] = {
    {STAGE("epocs: 3"), "a.yaml:3:11: unknown key \"epocs\"; did you mean \"epochs\"?"},
    {STAGE("EPOCHS: 3"), "did you mean \"epochs\"?"},
    {STAGE("optimiser: adam"), "did you mean \"optimizer\"?"},
    {STAGE("optimizer: Adam"), "stages.0.optimizer must be sgd or adam, not \"Adam\"; did you mean \"adam\"?"},
    {STAGE("rate: 0.1"), "it belongs at optimizer.rate"},
    {STAGE("device: cpu"), "it belongs at the top"},
    {SMALLEST "batch: 3", "it belongs at stages.N.batch"},
    {STAGE("optimizer: {lr: 3}"), "expected method, rate,"},
    {STAGE("epochs: 3, updates: 4"), "\"epochs\" and \"updates\" cannot both be given"},
    {STAGE("epochs: 0"), "a.yaml:3:19: stages.0.epochs must be a whole number from 1 to"},
    {STAGE("epochs: 2.5"), "not \"2.5\""},
    {STAGE("epochs: 010"), "leading zero"},
    {STAGE("epochs: 0x10"), "whole number"},
    {STAGE("epochs: [1]"), "not a list"},
    {STAGE("epochs: "), "stages.0.epochs has no value"},
    {STAGE("batch: 524289"), "from 1 to 524288"},
    {STAGE("centering: 2"), "true or false"},
    {STAGE("sampler: {method: cd, chains: 4}"), "\"chains\" has no effect with method cd"},
    {STAGE("sampler: {sweeps: 0}"), "sampler.sweeps must be a whole number from 1 to 100000"},
    {STAGE("sampler: {sweeps: {from: 1, over: 9}}"), "\"over\" has no effect without \"to\""},
    {STAGE("optimizer: {beta2: 0.9}"), "no effect with method sgd"},
    {STAGE("optimizer: {momentum: 1}"), "at least 0 and below 1"},
    {STAGE("optimizer: {rate: nan}"), "must be a number"},
    {STAGE("optimizer: {rate: 1e999}"), "must be a number"},
    {STAGE("optimizer: {rate: -1}"), "at least 0"},
    {STAGE("optimizer: {rate: 0,1}"), "\"0,1\" has a comma"},
    {STAGE("optimizer: {rate: '0,1'}"), "without a comma"},
    {STAGE("optimizer: {rate: {from: 1, shape: exponential}}"), "above 0"},
    {SMALLEST "stages: {epochs: 1}", "stages must be a list"},
    {SMALLEST "seed: 9223372036854775808", "whole number"},
    {SMALLEST "name: ../x", "inside runs/"},
    {SMALLEST "name: ..", "inside runs/"},
    {SMALLEST "output: ''", "one line of text"},
    {SMALLEST "checkpoint: {every: 0s}", "a time such as"},
    {SMALLEST "checkpoint: {every: 1h30m}", "a time such as"},
    {SMALLEST "evaluate: [{method: exact, steps: 5}]", "no effect with method exact"},
    {SMALLEST "evaluate: [{chains: 1}]", "from 2 to"},
    {SMALLEST "evaluate: [{split: test}]", "has no data.test"},
    {"name: x", "the job needs \"model\""},
    {"[1]", "the job must be a mapping"},
    {"model: {pathways: {}}", "1 to 64 items, not 0"},
    {"model: {pathways: {a-b: {}}}", "letters, digits and _"},
    {MODEL, "training needs \"data\""},
    {PATHWAY("layers: [{name: h}]"), "model.pathways.v.layers.0 needs \"size\""},
    {PATHWAY("layers: [{name: v, size: 1}]"), "two layers are named \"v\""},
    {PATHWAY("layers: [{name: weight, size: 1}]"), "reserved"},
    {PATHWAY("layers: [{name: h, size: 16777217}]"), "to 16777216"},
    {PATHWAY("input: {units: bernouli}"), "did you mean \"bernoulli\"?"},
    {PATHWAY("input: {shape: [16777216, 16777216, 16777216, 16777216]}"), "the most is 16777216"},
    {PATHWAY("input: {shape: [1, 1, 1, 1, 1]}"), "1 to 4 items"},
    {PATHWAY("input: {shape: [1,024]}"), "leading zero"},
    {PATHWAY("input: {preprocess: [scale]}"), "needs \"by\""},
    {PATHWAY("input: {preprocess: [{scale: 0}]}"), "above 0"},
    {PATHWAY("input: {preprocess: [binarise]}"), "did you mean \"binarize\"?"},
    {PATHWAY("input: {preprocess: [{scale: 2, binarize: {}}]}"), "must be one step"},
    {PATHWAY("input: {preprocess: [{binarize: sample}, {scale: 2}]}"), "must be the last step"},
    {PATHWAY("input: {preprocess: [{binarize: {method: sample, threshold: 1}}]}"), "no effect with method sample"},
    {MODEL "data: {test: {fraction: 0.1}}", "data needs \"train\""},
    {MODEL "data: {train: {}}", "data.train has no file for the input \"v\""},
    {MODEL "data: {train: {v: 'a.h5:'}}", "key must be one line of text"},
    {DATA("test: {v: a, h: b}"), "\"h\" is not an input of the model; expected v or fraction"},
    {DATA("test: {fracton: 0.1}"), "did you mean \"fraction\"?"},
    {DATA("test: {v: a, fraction: 0.1}"), "not both"},
    {DATA("test: {fraction: 1}"), "above 0 and below 1"},
    {DATA("test: {fraction: 0.5}, valid: {fraction: 0.5}"), "leave no rows"},
};

START_TEST(bad_values_are_refused) { assert_refused(refusals[_i].text, NO_OVERRIDES, refusals[_i].words); }
END_TEST

START_TEST(committed_schema_is_current) {
    const char *schema = NULL;
    assert_ok(hm_job_schema(&arena, &schema, &error));
    ck_assert_msg(strcmp(schema, read_file(SCHEMA_FILE, NULL)) == 0, "run BUILD/tests/job/print-job > " SCHEMA_FILE);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, defaults_are_filled_in);
    tcase_add_test(tests, model_and_data_reach_the_structs);
    tcase_add_test(tests, training_keys_reach_the_structs);
    tcase_add_test(tests, evaluation_takes_the_last_split_there_is);
    tcase_add_test(tests, text_and_numbers_survive_being_written);
    tcase_add_loop_test(tests, bad_values_are_refused, 0, HM_COUNT(refusals));
    tcase_add_test(tests, committed_schema_is_current);
}
