/* How threads share a matrix. A task is some rows of one panel. Tasks go panel by panel under a static schedule, so a
 * thread keeps meeting the same weights, which stay in its own cache. */
#pragma once
#include "kernel/cpu/layout.h"

typedef struct {
    int64_t rows, chunk_rows, chunks, count;
    int threads;
} hm_tasks;

typedef struct {
    int64_t panel, first;
    int rows;
} hm_task;

/* `cost` is roughly the cycles that one row of one panel takes: small work gets fewer threads.
 * Tasks start at multiples of `step` rows, which divides CHUNK_ROWS. */
hm_tasks hm_tasks_of(int64_t rows, int64_t columns, int step, int64_t cost);

static inline hm_task hm_task_at(const hm_tasks *tasks, int64_t index) {
    const int64_t first = index % tasks->chunks * tasks->chunk_rows;
    return (hm_task){index / tasks->chunks, first, (int)hm_min(tasks->chunk_rows, tasks->rows - first)};
}

/* Runs the statements once for each task. One thread goes without OpenMP, which would allocate a team and wake it. */
#define HM_FOR_EACH_TASK(task, tasks, ...)                                                                             \
    do {                                                                                                               \
        const hm_tasks all_tasks = (tasks);                                                                            \
        if (all_tasks.threads == 1) {                                                                                  \
            HM_TASK_LOOP(task, all_tasks, __VA_ARGS__)                                                                 \
        } else {                                                                                                       \
            _Pragma("omp parallel for schedule(static) num_threads(all_tasks.threads)")                                \
                HM_TASK_LOOP(task, all_tasks, __VA_ARGS__)                                                             \
        }                                                                                                              \
    } while (0)

#define HM_TASK_LOOP(task, tasks, ...)                                                                                 \
    for (int64_t task_index = 0; task_index < (tasks).count; task_index++) {                                           \
        const hm_task task = hm_task_at(&(tasks), task_index);                                                         \
        __VA_ARGS__;                                                                                                   \
    }
