#include "base/memory.h"

#include <limits.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/shape.h"

int64_t hm_size_bytes(const char *text) {
    static const char UNITS[] = " KMGT";
    regex_t pattern;
    if (regcomp(&pattern, HM_SIZE_PATTERN, REG_EXTENDED | REG_NOSUB) != 0) return -1;
    const bool matches = regexec(&pattern, text, 0, NULL, 0) == 0;
    regfree(&pattern);
    if (!matches) return -1;
    return (int64_t)ceil(ldexp(strtod(text, NULL), 10 * (int)(strchr(UNITS, text[strlen(text) - 1]) - UNITS)));
}

/* "max" is no limit, and neither is SLURM's 0. */
static int64_t limit_of(double bytes) { return bytes > 0 && bytes < 0x1p62 ? (int64_t)bytes : INT64_MAX; }

static double number_in(const char *text) { return text ? strtod(text, NULL) : 0; }

static int64_t limit_in_file(const char *folder, const char *name) {
    char path[PATH_MAX], text[32];
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file) return INT64_MAX;
    const int64_t limit = limit_of(number_in(fgets(text, sizeof text, file)));
    fclose(file);
    return limit;
}

/* A container may see only the top of the path. */
static int64_t least_above(const char *root, const char *mount, const char *group, const char *name) {
    char folder[PATH_MAX];
    int64_t least = INT64_MAX;
    if (snprintf(folder, sizeof folder, "%s%s%s/", root, mount, group) >= PATH_MAX) return least;
    for (char *slash = NULL; (slash = strrchr(folder + strlen(root) + strlen(mount), '/'));) {
        *slash = '\0';
        least = hm_min(least, limit_in_file(folder, name));
    }
    return least;
}

/* Its lines are ID:CONTROLLERS:GROUP, and version 2 names no controllers. */
int64_t hm_cgroup_memory(const char *membership, const char *root) {
    int64_t least = INT64_MAX;
    FILE *file = fopen(membership, "re");
    if (!file) return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (!group) continue;
        if (!*controllers) least = hm_min(least, least_above(root, "", group, "memory.max"));
        if (strstr(controllers, "memory"))
            least = hm_min(least, least_above(root, "/memory", group, "memory.limit_in_bytes"));
    }
    fclose(file);
    return least;
}

/* The variables are in mebibytes, as --mem and --mem-per-cpu are. */
static int64_t slurm_memory(void) {
    const double per_node = number_in(getenv("SLURM_MEM_PER_NODE"));
    const double by_cpus = number_in(getenv("SLURM_MEM_PER_CPU")) * number_in(getenv("SLURM_CPUS_ON_NODE"));
    return hm_min(limit_of(per_node * 0x1p20), limit_of(by_cpus * 0x1p20));
}

int64_t hm_usable_memory(void) {
    struct rlimit space = {0};
    getrlimit(RLIMIT_AS, &space);
    const int64_t physical = limit_of((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
    const int64_t allowed = hm_min(hm_cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup"), slurm_memory());
    return hm_min(hm_min(physical, allowed), limit_of((double)space.rlim_cur));
}
