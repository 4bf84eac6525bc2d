#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "support/testing.h"

static void put(const char *folder, const char *name, const char *text) {
    assert_ok(hm_make_folder(folder, &error));
    write_file(hm_format(&arena, "%s/%s", folder, name), text, strlen(text));
}

START_TEST(a_group_is_bound_by_those_above_it) {
    put("v2", "mine", "0::/slurm/job/step\n");
    put("v2/slurm/job/step", "memory.max", "max\n");
    ck_assert_int_eq(hm_cgroup_memory("v2/mine", "v2"), INT64_MAX);
    put("v2/slurm/job", "memory.max", "3000\n");
    put("v2/slurm", "memory.max", "9000\n");
    ck_assert_int_eq(hm_cgroup_memory("v2/mine", "v2"), 3000);

    put("v1", "mine", "5:cpu:/other\n4:memory:/docker/unseen\n0::/\n");
    put("v1/memory/other", "memory.limit_in_bytes", "10\n");
    put("v1/memory", "memory.limit_in_bytes", "7000\n");
    ck_assert_int_eq(hm_cgroup_memory("v1/mine", "v1"), 7000);
}
END_TEST

START_TEST(slurm_gives_mebibytes_for_a_node_or_for_each_processor) {
    unsetenv("SLURM_MEM_PER_CPU");
    setenv("SLURM_MEM_PER_NODE", "0", 1); /* the whole node */
    ck_assert_int_gt(hm_usable_memory(), 100 << 20);
    setenv("SLURM_MEM_PER_NODE", "50", 1);
    ck_assert_int_eq(hm_usable_memory(), 50 << 20);
    unsetenv("SLURM_MEM_PER_NODE");
    setenv("SLURM_MEM_PER_CPU", "10", 1);
    setenv("SLURM_CPUS_ON_NODE", "3", 1);
    ck_assert_int_eq(hm_usable_memory(), 30 << 20);
}
END_TEST

START_TEST(sizes_need_a_unit) {
    ck_assert_int_eq(hm_size_bytes("1.5G"), 3 << 29);
    ck_assert_int_eq(hm_size_bytes("2K"), 2048);
    ck_assert_int_eq(hm_size_bytes("4000"), -1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, sizes_need_a_unit);
    tcase_add_test(tests, a_group_is_bound_by_those_above_it);
    tcase_add_test(tests, slurm_gives_mebibytes_for_a_node_or_for_each_processor);
}
