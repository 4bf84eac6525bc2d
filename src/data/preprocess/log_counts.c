/* y = ln(1 + x), rounded to a whole number if the job says so. */
#include <math.h>

#include "base/numbers.h"
#include "data/preprocess/step.h"

enum { TABLED = 4096 }; /* counts below this are looked up */

static float log_count(const hm_step *step, float count) {
    if (!isfinite(count)) return count;
    const double exact = count < 0x1p-25F ? count : hm_log(1.0 + count);
    return (float)(step->job->rounds ? round(exact) : exact);
}

static hm_status finish(hm_arena *arena, hm_step *step, hm_error *error) {
    float *table = step->derived = HM_NEW(arena, float, TABLED);
    if (!table) return hm_out_of_memory(error);
    for (int count = 0; count < TABLED; count++) table[count] = log_count(step, (float)count);
    return HM_OK;
}

HM_STEP_LOOP static int64_t refuse(const hm_step *step, const float *values, int64_t count, hm_error *error) {
    (void)step;
    int negative = 0;
    for (int64_t i = 0; i < count; i++) negative |= values[i] < 0;
    if (!negative) return -1;
    int64_t at = 0;
    while (!(values[at] < 0)) at++;
    hm_error_set(error, HM_BAD_INPUT, "%g is negative, so it is not a count", values[at]);
    return at;
}

static void apply(const hm_step *step, const hm_step_rows *rows) {
    const float *table = step->derived;
    for (int64_t i = 0; i < rows->values; i++) {
        const float count = rows->from[i];
        const int whole = count < TABLED ? (int)count : 0;
        rows->to[i] = (float)whole == count ? table[whole] : log_count(step, count);
    }
}

static void undo(const hm_step *step, const hm_step_rows *rows) {
    (void)step;
    for (int64_t i = 0; i < rows->values; i++) {
        const float value = rows->from[i];
        rows->to[i] = value == 0 || isnan(value) ? value : (float)(hm_exp(value) - 1);
    }
}

const hm_step_type hm_step_log_counts = {"log_counts",     .by_value = true, .finish = finish,
                                         .refuse = refuse, .apply = apply,   .undo = undo};
