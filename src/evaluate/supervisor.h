/* How a long evaluation shows its progress, saves it and is stopped, without knowing of files or signals. */
#pragma once
#include <harmonium/listener.h>

#include "base/registry.h"

/* Both calls are collective, and return the same status on every rank. */
typedef struct hm_supervisor {
    /* Called once, at the start. It overwrites the state if an earlier attempt saved some. */
    hm_status (*restore)(struct hm_supervisor *self, const hm_registry *state, hm_error *error);
    /* Called whenever the state is whole. Anything but HM_OK ends the evaluation. */
    hm_status (*pause)(struct hm_supervisor *self, const hm_registry *state, const hm_progress *progress,
                       hm_error *error);
} hm_supervisor;
