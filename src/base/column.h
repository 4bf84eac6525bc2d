#pragma once

/* Of the values that are present in a column. All 0 if there are none. */
typedef struct {
    double count, mean, variance; /* the variance divides by the count */
} hm_column;
