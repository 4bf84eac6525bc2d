/* Overrides, and which changes let a run continue. */
#include "job/jobs.h"

START_TEST(overrides_come_before_defaults) {
    const hm_job job = parse(SMALLEST, OVERRIDES("name=b", "stages.1.batch=32", "stages.1.optimizer.method=adam",
                                                 "stages.0.optimizer.rate.to=0.01", "stages.0.sampler.sweeps.to=20"));
    ck_assert_str_eq(job.output, "runs/b");
    ck_assert(job.stage_count == 2 && job.stages[1].sampler.chains == 32 && job.stages[1].optimizer.rate.from == 0.003);
    ck_assert(job.stages[0].optimizer.rate.from == 0.2 && job.stages[0].optimizer.rate.to == 0.01);
    ck_assert(job.stages[0].sampler.sweeps.from == 10 && job.stages[0].sampler.sweeps.to == 20);
    ck_assert_str_eq(job.stages[1].place, "stages.1.batch=32");
}
END_TEST

START_TEST(overrides_reach_into_short_forms_and_aliases) {
    const hm_job job = parse(SMALLEST "stages: [&a {sampler: cd, updates: 5}, *a, {<<: *a}]",
                             OVERRIDES("stages.1.sampler.sweeps=1", "stages.0.epochs=2", "data.train.v.key=/x"));
    ck_assert_str_eq(job.stages[1].sampler.method, "cd");
    for (int i = 0; i < 3; i++) {
        ck_assert(job.stages[i].sampler.sweeps.from == (i == 1 ? 1 : 10));
        ck_assert(job.stages[i].updates == (i == 0 ? 0 : 5));
    }
    ck_assert_str_eq(job.splits[HM_TRAIN].feeds->source.file, "/d/train.npy");
    ck_assert_str_eq(job.splits[HM_TRAIN].feeds->source.key, "/x");
}
END_TEST

START_TEST(null_removes) {
    const hm_job job =
        parse(MODEL "data: {train: {v: a}, valid: {fraction: 0.1}}\nstages: [{epochs: 1}, {batch: 2}]",
              OVERRIDES("stages.0=null", "stages.0.batch=null", "data.valid.fraction=~", "data.test.fraction=null"));
    ck_assert(job.stage_count == 1 && job.stages->epochs == 50 && job.stages->batch == 128);
    ck_assert(job.splits[HM_VALID].fraction == 0 && job.splits[HM_VALID].feed_count == 0);
}
END_TEST

static const refusal bad_overrides[] = {
    {"seed", "seed: an override is KEY=VALUE"},
    {"=3", "KEY=VALUE"},
    {"seed=", "no value follows"},
    {"seed=[", "seed=[: bad YAML"},
    {"seed.x=1", "seed is one value"},
    {"stages.0.epocs=3", "stages.0.epocs=3: unknown key \"epocs\"; did you mean \"epochs\"?"},
    {"stages.0.epocs=null", "unknown key \"epocs\""},
    {"stages.0.batch=0", "stages.0.batch=0: stages.0.batch must be"},
    {"stages.2.batch=1", "index is 0 to 1"},
    {"stages.-1.batch=1", "index is 0 to 1"},
    {"stages.batch=1", "stages is a list"},
    {"stages.1=null", "stages has no item \"1\""},
    {"data.train.w=null", "data.train has no item \"w\""},
    {"epochs=3", "it belongs at stages.N.epochs"},
    {"monitor..rows=3", "unknown key \"\""},
};

START_TEST(bad_overrides_are_refused) {
    assert_refused(SMALLEST, OVERRIDES(bad_overrides[_i].text), bad_overrides[_i].words);
}
END_TEST

/* Changes to a run that has begun two of its three stages. No words: it may continue. */
static const refusal changes[] = {
    {"name=other", NULL},
    {"output=/elsewhere", NULL},
    {"device=cpu", NULL},
    {"evaluate=[ais]", NULL},
    {"checkpoint.every=5", NULL},
    {"monitor.every=5", NULL},
    {"data.train.v=moved.h5:/x", NULL},
    {"data.test.v=test.npy", NULL},
    {"model.pathways.v.layers.0.init.weight=moved.npy", NULL},
    {"stages.0.optimizer.rate=2e-1", NULL},
    {"stages.1.epochs=200", NULL},
    {"stages.1.updates=200", NULL},
    {"stages.2.batch=3", NULL},
    {"stages.2=null", NULL},
    {"stages.3.epochs=5", NULL},
    {"seed=2", "job.yaml: differs from the job that the run began with: seed is 2, was 1"},
    {"data.seed=2", "data.seed is 2, was 1"},
    {"data.valid.fraction=0.2", "data.valid.fraction is 0.2, was 0.1"},
    {"data.valid={v: valid.npy}", "data.valid.fraction is absent, was 0.1"},
    {"data.test.fraction=0.2", "data.test.fraction is 0.2, was absent"},
    {"stages.0.epochs=200", "stages.0.epochs is 200, was 50"},
    {"stages.1={batch: 3}", "stages.1.batch is 3, was 128; stages.1.sampler.chains is 3, was 128"},
    {"stages=[{}]", "stages.1 is absent, was present"},
    {"model.pathways.v.layers.0.size=6", "model.pathways.v.layers.0.size is 6, was 5"},
    {"model.pathways.v.input.init.bias=b.npy", "input.init.bias is present, was absent"},
    {"model.pathways.v.input.preprocess=[binarize]", "preprocess.0 is present, was absent"},
};

START_TEST(only_harmless_changes_continue_a_run) {
    const hm_job earlier = parse(SMALLEST, OVERRIDES("stages=[{}, {}, {}]", "data.valid.fraction=0.1",
                                                     "model.pathways.v.layers.0.init.weight=w.npy"));
    hm_job job;
    assert_ok(hm_job_parse(&arena, earlier.yaml, "job.yaml", OVERRIDES(changes[_i].text), &job, &error));
    const hm_status status = hm_job_check_continues(&job, &earlier, 2, &error);
    if (changes[_i].words)
        assert_fails(status, HM_BAD_INPUT, changes[_i].words);
    else
        assert_ok(status);
}
END_TEST

START_TEST(an_untrained_model_may_gain_data_and_stages) {
    const hm_job earlier = parse(MODEL "stages: []", NO_OVERRIDES), job = parse(SMALLEST, NO_OVERRIDES);
    assert_ok(hm_job_check_continues(&job, &earlier, 0, &error));
}
END_TEST

START_TEST(the_order_of_pathways_counts) {
    const hm_job earlier = parse("stages: []", OVERRIDES("model.pathways={a: {}, b: {}}"));
    const hm_job job = parse("stages: []", OVERRIDES("model.pathways={b: {}, a: {}}"));
    assert_fails(hm_job_check_continues(&job, &earlier, 0, &error), HM_BAD_INPUT, "pathways are in another order");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, overrides_come_before_defaults);
    tcase_add_test(tests, overrides_reach_into_short_forms_and_aliases);
    tcase_add_test(tests, null_removes);
    tcase_add_loop_test(tests, bad_overrides_are_refused, 0, HM_COUNT(bad_overrides));
    tcase_add_loop_test(tests, only_harmless_changes_continue_a_run, 0, HM_COUNT(changes));
    tcase_add_test(tests, an_untrained_model_may_gain_data_and_stages);
    tcase_add_test(tests, the_order_of_pathways_counts);
}
