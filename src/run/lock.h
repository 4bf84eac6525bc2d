/* One writer for each run folder, on any file system, with no lock left stuck by a killed run.
 *
 * The lock file names its holder, who rewrites it every few seconds. A claimant that finds another holder's name
 * watches the file, and takes it over only once it has stood still. File locks are not enough: some cluster file
 * systems refuse them, and others grant them to each node apart. They only spare a claimant on the holder's own machine
 * the wait. Every call is local. */
#pragma once
#include "run/context.h"

typedef struct hm_lock hm_lock;

/* HM_BAD_INPUT if a live run holds it. Release `*lock` even on failure. */
HM_MUST_CHECK hm_status hm_lock_claim(const hm_context *context, const char *path, hm_lock **lock, hm_error *error);
/* Fails if the lock was taken over while this process was frozen or cut off. Call it before each write. */
HM_MUST_CHECK hm_status hm_lock_confirm(hm_lock *lock, hm_error *error);
/* A guess that needs no waiting, and trusts the clocks: whether the file names a holder and was written lately. */
bool hm_lock_seems_held(const char *path);
/* Accepts NULL. */
void hm_lock_release(hm_lock *lock);
