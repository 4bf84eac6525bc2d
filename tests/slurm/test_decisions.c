#include "base/duration.h"
#include "base/shape.h"
#include "slurm/requeue.h"
#include "support/testing.h"

enum { KILLED = 137, EARLIER_RESTARTS = 2 };

static const struct {
    const char *state, *reason;
    bool preempted, requeued;
    int exit_status;
    hm_sequel sequel;
} ENDINGS[] = {
    {"RUNNING", "None", false, false, HM_STOPPED, HM_QUEUE_AGAIN},
    {"RUNNING", "None", false, false, KILLED, HM_QUEUE_AGAIN},
    {"RUNNING", "None", false, false, HM_FAILED, HM_LET_IT_END},
    {"RUNNING", "None", false, false, HM_BAD_INPUT, HM_LET_IT_END},
    {"COMPLETING", "None", false, false, HM_STOPPED, HM_LET_IT_END},
    {"COMPLETING", "None", false, false, KILLED, HM_LET_IT_END},
    {"COMPLETING", "TimeLimit", false, false, HM_STOPPED, HM_QUEUE_AGAIN},
    {"COMPLETING", "TimeLimit", false, false, HM_FAILED, HM_QUEUE_AGAIN},
    {"COMPLETING", "TimeLimit", false, false, HM_BAD_INPUT, HM_LET_IT_END},
    {"COMPLETING", "NodeDown", false, false, KILLED, HM_QUEUE_AGAIN},
    {"COMPLETING", "None", true, false, HM_STOPPED, HM_QUEUE_AGAIN},
    {"COMPLETING", "None", true, true, HM_STOPPED, HM_ALREADY_QUEUED_AGAIN},
    {"PENDING", "BeginTime", false, true, KILLED, HM_ALREADY_QUEUED_AGAIN},
};

START_TEST(only_a_known_interruption_brings_a_job_back) {
    const hm_queued job = {.state = ENDINGS[_i].state,
                           .reason = ENDINGS[_i].reason,
                           .preempted = ENDINGS[_i].preempted,
                           .restarts = EARLIER_RESTARTS + ENDINGS[_i].requeued};
    const char *reason = NULL;
    ck_assert_int_eq(hm_choose_sequel(ENDINGS[_i].exit_status, &job, EARLIER_RESTARTS, &reason), ENDINGS[_i].sequel);
    ck_assert_ptr_nonnull(reason);
}
END_TEST

static const struct {
    const char *text;
    int seconds;
} DURATIONS[] = {
    {"90", 5400},      {"0:59", 59},   {"4:00:01", 14401},   {"2-00", 172800},  {"1-2", 93600},
    {"1-2:03", 93780}, {"08:09", 489}, {"1-2:03:04", 93784}, {"UNLIMITED", -1}, {"INVALID", -1},
    {"", -1},          {"4h", -1},     {"1:2:3:4", -1},      {"-5", -1},
};

START_TEST(durations_are_read_as_slurm_reads_them) {
    ck_assert_double_eq(hm_duration_seconds(DURATIONS[_i].text), DURATIONS[_i].seconds);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, only_a_known_interruption_brings_a_job_back, 0, HM_COUNT(ENDINGS));
    tcase_add_loop_test(tests, durations_are_read_as_slurm_reads_them, 0, HM_COUNT(DURATIONS));
}
