/* How much memory there is to use. */
#pragma once
#include <stdint.h>

#define HM_SIZE_PATTERN "^[0-9]{1,6}(\\.[0-9]{1,6})?[KMGT]$"

/* The bytes in a size such as 500M or 1.5G, whose units are powers of 1024; -1 for anything else. */
int64_t hm_size_bytes(const char *text);

/* The bytes that this process, with the others of its job on this node, may use: the least of the physical memory, the
 * limits of its control group and those above it, SLURM's allocation and its own address space. */
int64_t hm_usable_memory(void);
/* The least limit among the groups that the file `membership` lists, as /proc/self/cgroup does, and those above them.
 * They are folders under `root`. INT64_MAX if there is none. */
int64_t hm_cgroup_memory(const char *membership, const char *root);
