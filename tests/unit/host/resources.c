#include "host/resources.h"
#include "sysroot_support.h"

#define GIB ((uint64_t)1 << 30)
#define CGROUP "/sys/fs/cgroup"

static void put_machine(const char *groups)
{
    put("/proc/meminfo",
        "MemTotal:       67108864 kB\nMemFree: 1 kB\nMemAvailable:   33554432 kB\n");
    put("/proc/self/status", "Name:\tck\nCpus_allowed:\tff\nCpus_allowed_list:\t0-13,20,22\n");
    put("/proc/self/cgroup", groups);
}

static void assert_memory(uint64_t total_gib, uint64_t available_gib)
{
    g_assert_cmpuint(ck_host_memory().total, ==, total_gib * GIB);
    g_assert_cmpuint(ck_host_memory().available, ==, available_gib * GIB);
}

static void test_no_limits(void)
{
    assert_memory(0, 0);
    g_assert_cmpuint(ck_host_cpus(), >=, 1);
    put_machine("0::/a\n");
    put(CGROUP "/a/cpu.max", "max 100000\n");
    put(CGROUP "/a/memory.max", "max\n");
    assert_memory(64, 32);
    g_assert_cmpuint(ck_host_cpus(), ==, 16);
}

static void test_ancestors_count(void)
{
    put_machine("0::/job/step/task\n");
    put(CGROUP "/job/cpu.max", "400000 100000\n");
    put(CGROUP "/job/step/task/cpu.max", "max 100000\n");
    g_assert_cmpuint(ck_host_cpus(), ==, 4);
    put(CGROUP "/job/step/cpu.max", "150000 100000\n");
    g_assert_cmpuint(ck_host_cpus(), ==, 2);
    put(CGROUP "/cpu.max", "1000 100000\n");
    g_assert_cmpuint(ck_host_cpus(), ==, 1);

    /* The larger limit has the less room, as other steps use it. */
    put(CGROUP "/job/memory.max", "17179869184\n");
    put(CGROUP "/job/memory.current", "16106127360\n");
    put(CGROUP "/job/memory.stat", "file 9\ninactive_file 1073741824\nactive_file 1073741824\n");
    put(CGROUP "/job/step/memory.max", "8589934592\n");
    assert_memory(8, 3);
    put(CGROUP "/job/step/task/memory.high", "2147483648\n");
    assert_memory(2, 2);
    put(CGROUP "/job/step/task/memory.current", "3221225472\n");
    assert_memory(2, 0);
}

static void test_version_1(void)
{
    put_machine("5:cpuset:/other\n4:memory:/slurm/job\n3:cpu,cpuacct:/slurm/job\n0::/\n");
    put(CGROUP "/cpu/slurm/cpu.cfs_quota_us", "300000\n");
    put(CGROUP "/cpu/slurm/cpu.cfs_period_us", "100000\n");
    put(CGROUP "/cpu/slurm/job/cpu.cfs_quota_us", "-1\n");
    put(CGROUP "/cpu/slurm/job/cpu.cfs_period_us", "100000\n");
    put(CGROUP "/memory/slurm/job/memory.limit_in_bytes", "9223372036854771712\n");
    put(CGROUP "/memory/slurm/memory.limit_in_bytes", "8589934592\n");
    put(CGROUP "/memory/slurm/memory.usage_in_bytes", "4294967296\n");
    put(CGROUP "/memory/slurm/memory.stat", "inactive_file 0\ntotal_inactive_file 1073741824\n");
    g_assert_cmpuint(ck_host_cpus(), ==, 3);
    assert_memory(8, 5);
}

static void test_mount_of_a_subtree(void)
{
    put_machine("4:memory:/docker/abc/inner\n");
    put("/proc/self/mountinfo",
        "30 20 0:25 /docker/abc /sys/cpu ro - cgroup cgroup rw,cpu\n"
        "31 20 0:26 /docker/abc /sys/my\\040groups ro master:1 - cgroup cgroup rw,memory\n");
    put("/sys/my groups/memory.limit_in_bytes", "8589934592\n");
    assert_memory(8, 8);
    put("/sys/my groups/inner/memory.limit_in_bytes", "4294967296\n");
    assert_memory(4, 4);
}

static void test_damaged_files(void)
{
    static const char *const contents[] = {"", "\n", "max", "0 0", "x y z", "400000"};
    for (size_t i = 0; i < G_N_ELEMENTS(contents); i++) {
        put_machine(contents[i]);
        put("/proc/self/mountinfo", " - cgroup2 \n");
        put(CGROUP "/cpu.max", contents[i]);
        g_assert_cmpuint(ck_host_cpus(), ==, 16);
        assert_memory(64, 32);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_machine_test("/resources/no-limits", test_no_limits);
    add_machine_test("/resources/ancestors", test_ancestors_count);
    add_machine_test("/resources/version-1", test_version_1);
    add_machine_test("/resources/subtree", test_mount_of_a_subtree);
    add_machine_test("/resources/damaged", test_damaged_files);
    return g_test_run();
}
