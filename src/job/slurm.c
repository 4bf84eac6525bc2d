/* The `slurm` section of a job, laid over that of a config file. */
#include "base/word_list.h"
#include "job/fill.h"

enum { CONFIG, JOB, SOURCES };

static const char *setting(hm_arena *arena, const hm_node *const sections[SOURCES], const char *key,
                           const char *otherwise) {
    const hm_node *node = hm_node_find(sections[JOB], key);
    if (!node) node = hm_node_find(sections[CONFIG], key);
    return node ? hm_format(arena, "%s", node->text) : otherwise;
}

static hm_strings lines(hm_arena *arena, const hm_node *const sections[SOURCES], const char *key) {
    hm_words all = {.arena = arena};
    for (int source = 0; source < SOURCES; source++)
        for (const hm_node *line = hm_node_at(hm_node_find(sections[source], key), 0); line; line = line->next)
            hm_words_add(&all, hm_format(arena, "%s", line->text));
    return (hm_strings){all.items, all.count};
}

hm_slurm_settings hm_fill_slurm(hm_arena *arena, const hm_node *config, const hm_node *job) {
    const hm_node *const sections[SOURCES] = {hm_node_find(config, "slurm"), hm_node_find(job, "slurm")};
    return (hm_slurm_settings){
        .nodes = setting(arena, sections, "nodes", "1"),
        .tasks_per_node = setting(arena, sections, "tasks_per_node", "1"),
        .cpus_per_task = setting(arena, sections, "cpus_per_task", "1"),
        .gpus = setting(arena, sections, "gpus", NULL),
        .memory = setting(arena, sections, "memory", NULL),
        .time = setting(arena, sections, "time", NULL),
        .partition = setting(arena, sections, "partition", NULL),
        .account = setting(arena, sections, "account", NULL),
        .qos = setting(arena, sections, "qos", NULL),
        .constraint = setting(arena, sections, "constraint", NULL),
        .concurrent = setting(arena, sections, "concurrent", NULL),
        .launcher = setting(arena, sections, "launcher", "srun"),
        .mpi = setting(arena, sections, "mpi", NULL),
        .setup = lines(arena, sections, "setup"),
        .options = lines(arena, sections, "options"),
    };
}
