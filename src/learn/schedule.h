#pragma once
#include "job/job.h"

/* The value at an update, counted from 0, of a stage of `updates`. It reaches `to` just after the schedule's last. */
double hm_schedule_at(const hm_schedule *schedule, int64_t update, int64_t updates);
