#include "learn/schedule.h"

#include "base/numbers.h"

double hm_schedule_at(const hm_schedule *schedule, int64_t update, int64_t updates) {
    const int64_t length = schedule->over ? schedule->over : updates;
    if (update >= length || schedule->from == schedule->to) return schedule->to;
    const double done = (double)update / (double)length;
    if (schedule->shape == HM_EXPONENTIAL) return schedule->from * hm_exp(done * hm_log(schedule->to / schedule->from));
    const double way = schedule->shape == HM_COSINE ? (1 - hm_cos_pi(done)) / 2 : done;
    return schedule->from + way * (schedule->to - schedule->from);
}
