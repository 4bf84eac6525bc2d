/* The choice of instruction set and of threads. It is made at run time, since login and compute nodes often differ. */
#include <string.h>

#include "kernel/cpu/routines.h"

enum { CYCLES_WORTH_A_THREAD = 12000, MOST_SETS = 4 };

extern const hm_routines hm_routines_base, hm_routines_avx2, hm_routines_avx512, hm_routines_vnni;
const hm_routines *hm_cpu = &hm_routines_base;
static int thread_limit = 1;

/* Best first. Returns how many. */
static int list_supported(const hm_routines *sets[MOST_SETS]) {
    int count = 0;
#ifdef __x86_64__
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl");
    if (avx512 && __builtin_cpu_supports("avx512vnni")) sets[count++] = &hm_routines_vnni;
    if (avx512) sets[count++] = &hm_routines_avx512;
    if (avx2) sets[count++] = &hm_routines_avx2;
#endif
    sets[count++] = &hm_routines_base;
    return count;
}

hm_status hm_kernel_select(const char *name, int threads, hm_error *error) {
    const hm_routines *sets[MOST_SETS];
    const int count = list_supported(sets);
    for (int i = 0; i < count; i++) {
        if (name && strcasecmp(name, sets[i]->name) != 0) continue;
        hm_cpu = sets[i];
        thread_limit = threads;
        return HM_OK;
    }
    return hm_fail(error, HM_BAD_INPUT, "this processor has no instruction set \"%s\"; its best is %s", name,
                   sets[0]->name);
}

const char *hm_kernel_name(void) { return hm_cpu->name; }

hm_tasks hm_tasks_of(int64_t rows, int64_t columns, int step, int64_t cost) {
    const int64_t panels = hm_tiles(columns);
    /* All the threads or one: OpenMP ends and restarts threads whenever a team changes its size. */
    const int threads = rows * panels * cost >= 2 * CYCLES_WORTH_A_THREAD ? thread_limit : 1;
    /* Rows are cut finer only where there are too few panels to keep the threads evenly busy. */
    const int64_t wanted = threads == 1 || panels % threads == 0 ? 1 : hm_divide_up(4 * threads, panels);
    const int64_t even = hm_max(wanted, hm_divide_up(rows, CHUNK_ROWS));
    const int64_t chunk_rows = hm_max(1, hm_divide_up(rows, even * step)) * step;
    const int64_t chunks = hm_divide_up(rows, chunk_rows);
    return (hm_tasks){rows, chunk_rows, chunks, chunks * panels, threads};
}
