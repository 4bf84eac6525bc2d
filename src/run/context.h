/* What every command runs in: the ranks, the caller's listener, and the wish to stop. */
#pragma once
#include <harmonium/harmonium.h>

#include "base/arena.h"
#include "cluster/cluster.h"
#include "report/results.h"

struct hm_context {
    hm_cluster cluster;
    hm_listener listener; /* empty on all ranks but 0 */
    bool rehearses;       /* commands check their requests for another machine, and then do nothing */
};

/* For this process alone. It needs no closing. */
hm_context hm_context_for_rehearsal(const hm_listener *listener);

static inline bool hm_is_root(const hm_context *context) { return context->cluster.rank == 0; }

/* Collective: see hm_cluster_agree. */
#define hm_agree(context, status, error) hm_cluster_agree(&(context)->cluster, status, error)
/* Collective. Rank 0 makes the call, and all get its outcome. */
#define hm_on_root(context, call, error) hm_agree(context, hm_is_root(context) ? (call) : HM_OK, error)

HM_PRINTF(2) void hm_note(const hm_context *context, const char *format, ...);
void hm_show_progress(const hm_context *context, const hm_progress *progress);
/* Local. Takes over the result, which is NULL if making it ran out of memory. */
HM_MUST_CHECK hm_status hm_deliver(const hm_context *context, json_t *result, hm_describer *describe, hm_error *error);

/* Local. Work that can be resumed calls this first, so that it also stops before its SLURM job's time limit. */
void hm_watch_deadline(const hm_context *context);
/* Local: ranks must vote on it. */
bool hm_wants_to_stop(const hm_context *context);
/* Collective. `*text` becomes rank 0's on every rank; NULL stays NULL. */
HM_MUST_CHECK hm_status hm_share_text(const hm_context *context, hm_arena *arena, const char **text, hm_error *error);
/* Collective. Each rank reads files for itself, and a node's own disk may hold other ones under the same names. */
HM_MUST_CHECK hm_status hm_check_same_everywhere(const hm_context *context, uint64_t fingerprint, const char *what,
                                                 hm_error *error);
