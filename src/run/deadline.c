#include "run/deadline.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/duration.h"
#include "run/squeue.h"

static const double MARGIN_SHARE = 0.1, SHORTEST_MARGIN = 5, LONGEST_MARGIN = 120;

/* Negative if there is no limit, or it is unknown. */
static double seconds_left(void) {
    hm_arena scratch = {0};
    hm_error ignored;
    const char *job = hm_own_slurm_job(&scratch), *end = getenv("SLURM_JOB_END_TIME"), *answer = NULL;
    const hm_strings question = {(const char *const[]){"--jobs", job, "--format=%L"}, 3};
    double left = -1;
    if (job && hm_ask_squeue(&scratch, question, &answer, &ignored) == HM_OK)
        left = hm_duration_seconds(answer);
    else if (job && end) /* set from SLURM 23.02 on, and not updated when the limit changes */
        left = strtod(end, NULL) - (double)time(NULL);
    hm_arena_free(&scratch);
    return left;
}

void hm_deadline_watch(hm_deadline *deadline) {
    if (!deadline->asked) {
        const double left = seconds_left();
        if (left >= 0)
            deadline->stop_at = hm_now() + left - fmin(fmax(MARGIN_SHARE * left, SHORTEST_MARGIN), LONGEST_MARGIN);
    }
    deadline->asked = true;
    deadline->looked_at = hm_now();
}

bool hm_deadline_is_near(hm_deadline *deadline) {
    if (deadline->stop_at == 0) return false;
    const double now = hm_now();
    deadline->longest_gap = fmax(deadline->longest_gap, now - deadline->looked_at);
    deadline->looked_at = now;
    return now + 2 * deadline->longest_gap >= deadline->stop_at;
}
