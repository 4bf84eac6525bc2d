/* The table of objectives. */
#pragma once

struct hm_trainer;

typedef struct {
    const char *name;
    /* Collective. From the trainer's loaded rows to this rank's part of its statistics. */
    void (*gather)(struct hm_trainer *trainer);
} hm_objective;

/* Ends with NULL. */
extern const hm_objective *const hm_objectives[];
