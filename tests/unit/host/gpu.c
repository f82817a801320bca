#include "base/text.h"
#include "host/gpu_use.h"
#include "host/kfd.h"
#include "host/rocminfo.h"
#include "sysroot_support.h"

#include <unistd.h>

#define AGENT(number, name, type, units, memory)                                            \
    "Agent " number "\n  Name:  " name "  \n  Uuid:  GPU-XX\n  Node:  " number              \
    "\n  Device Type:  " type "\n  Compute Unit:  " units "\n  Memory Properties:  " memory \
    "\n    ISA 1\n      Name:  amdgcn-amd-amdhsa--gfx9-generic\n"
#define ROCMINFO                                                      \
    "ROCk module is loaded\n" AGENT("0", "Some CPU", "CPU", "64", "") \
        AGENT("1", "gfx906", "GPU", "60", "") AGENT("2", "aie2", "DSP", "0", "") "*** Done ***\n"

static void put_properties(unsigned node, const char *text)
{
    g_autofree char *path = g_strdup_printf(CK_KFD_NODES "/%u/properties", node);
    put(path, text);
}

/* Its render minor is 128 + 8 * node, and its UUID ends in the node's number. */
static void put_amd(unsigned node, unsigned version, unsigned compute_units, bool with_device)
{
    g_autofree char *target =
        version ? g_strdup_printf("gfx_target_version %u\n", version) : g_strdup("");
    g_autofree char *text =
        g_strdup_printf("cpu_cores_count 0\nsimd_count %u\nsimd_per_cu 4\n%sdrm_render_minor "
                        "%u\nunique_id %" G_GUINT64_FORMAT "\n",
                        4 * compute_units, target, 128 + 8 * node, 0xabcd000000000000 + node);
    put_properties(0, "cpu_cores_count 8\nsimd_count 0\ngfx_target_version 0\n");
    put_properties(node, text);
    g_autofree char *device = g_strdup_printf("/dev/dri/renderD%u", 128 + 8 * node);
    put("/dev/kfd", "");
    if (with_device)
        put(device, "");
}

static void put_nvidia(const char *bus_id, unsigned minor, const char *uuid)
{
    g_autofree char *path = g_strdup_printf("/proc/driver/nvidia/gpus/%s/information", bus_id);
    g_autofree char *text = g_strdup_printf(
        "Model: \t\t Card\nGPU UUID: \t %s\nDevice Minor: \t %u\nGPU Excluded:\t No\n", uuid,
        minor);
    g_autofree char *device = g_strdup_printf("/dev/nvidia%u", minor);
    put(path, text);
    put(device, "");
}

static void put_tool(const char *path, const char *output, int status)
{
    g_autofree char *word = g_shell_quote(output);
    g_autofree char *script = g_strdup_printf(
        "#!/bin/sh\n[ -z \"$ROCR_VISIBLE_DEVICES\" ] || exit 9\nprintf %%s %s\nexit %d\n", word,
        status);
    put(path, script);
}

static const CkGpu *at(const GPtrArray *gpus, guint index)
{
    g_assert_cmpuint(index, <, gpus->len);
    return gpus->pdata[index];
}

static void assert_problem(const GPtrArray *problems, const char *part)
{
    g_autofree char *all = ck_strings_join(problems, "\n");
    if (!part || !strstr(all, part))
        g_assert_cmpstr(all, ==, part ? part : "");
}

/* `expected` is "INDEX:TARGET" for each visible GPU. A NULL `problem` means none. */
static void assert_visible(CkGpuSearch search, const char *expected, const char *problem)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(search);
    g_autoptr(GString) actual = g_string_new(NULL);
    for (guint i = 0; i < gpus->visible->len; i++) {
        const CkGpu *gpu = at(gpus->visible, i);
        g_string_append_printf(actual, "%s%u:%s", i ? " " : "", gpu->index,
                               gpu->target ? gpu->target : "?");
    }
    g_assert_cmpstr(actual->str, ==, expected);
    assert_problem(gpus->problems, problem);
}

static void assert_targets(const CkGpus *gpus, const char *expected, const char *expected_skipped)
{
    g_autofree char *skipped = NULL;
    g_autoptr(GPtrArray) targets = ck_gpus_targets(gpus, CK_VENDOR_AMD, &skipped);
    g_autofree char *list = ck_strings_join(targets, ";");
    g_assert_cmpstr(list, ==, expected);
    g_assert_true(expected_skipped ? skipped && strstr(skipped, expected_skipped) : !skipped);
}

static void assert_pins(const CkGpu *gpu, const char *setting, const char *unset)
{
    g_autoptr(CkProc) proc = ck_proc_new("true", NULL);
    ck_gpu_pin(gpu, proc);
    g_assert_true(ck_strings_contain(proc->env, setting));
    g_assert_true(ck_strings_contain(proc->env, unset));
    g_assert_true(ck_strings_contain(proc->env, "HIP_VISIBLE_DEVICES"));
}

static void test_topology(void)
{
    assert_visible(CK_GPUS_THOROUGH, "", NULL);
    put_amd(1, 90012, 8, true);
    put_amd(2, 90010, 104, true);
    put_amd(10, 90402, 304, true);
    assert_visible(CK_GPUS_FROM_FILES, "0:gfx90c 1:gfx90a 2:gfx942", NULL);
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    assert_targets(gpus, "gfx942;gfx90a", "gfx90c");
    g_assert_cmpstr(at(gpus->all, 2)->device, ==, "/dev/dri/renderD208");
    g_assert_cmpstr(at(gpus->all, 2)->uuid, ==, "GPU-abcd00000000000a");

    g_setenv("ROCR_VISIBLE_DEVICES", "0", true);
    g_autoptr(CkGpus) lone = ck_gpus_discover(CK_GPUS_FROM_FILES);
    assert_targets(lone, "gfx90c", NULL);
}

static void test_some_devices(void)
{
    put_amd(1, 90008, 120, false);
    put_amd(2, 90010, 104, false);
    assert_visible(CK_GPUS_FROM_FILES, "0:gfx908 1:gfx90a", "no render device");
    put_amd(2, 90010, 104, true);
    assert_visible(CK_GPUS_FROM_FILES, "0:gfx90a", NULL);
    g_setenv("HSA_OVERRIDE_GFX_VERSION_1", "9.4.2", true);
    assert_visible(CK_GPUS_FROM_FILES, "0:gfx942", NULL);
}

static void test_denied_device(void)
{
    put_amd(1, 90010, 104, true);
    g_autofree char *kfd = ck_sysroot_path("/dev/kfd");
    g_autofree char *dir = ck_sysroot_path("/..");
    g_assert_cmpint(chmod(kfd, 0), ==, 0);
    g_assert_cmpint(chmod(dir, 0755), ==, 0);
    /* Access is checked for the real user, and root may do anything. */
    const uid_t user = getuid();
    g_assert_cmpint(setresuid(user ? user : 65534, -1, -1), ==, 0);
    assert_visible(CK_GPUS_FROM_FILES, "0:gfx90a", "permission denied on /dev/kfd");
    g_assert_cmpint(setresuid(user, -1, -1), ==, 0);
}

static void set_or_unset(const char *name, const char *value)
{
    if (value)
        g_setenv(name, value, true);
    else
        g_unsetenv(name);
}

static void test_masks(void)
{
    /* ROCR_, HIP_ and CUDA_VISIBLE_DEVICES; what is left; the problem. */
    static const char *const cases[][5] = {
        {"2,0", NULL, NULL, "2:gfx942 0:gfx908", NULL},
        {"2,0", "1", "0", "0:gfx908", NULL},
        {"1,2", NULL, "1", "2:gfx942", NULL},
        {"1", "1", NULL, "", "HIP_VISIBLE_DEVICES=1 ends at '1'"},
        {"0,7,1", NULL, NULL, "0:gfx908", "ends at '7'"},
        {"0,0,1", NULL, NULL, "0:gfx908", "repeated"},
        {NULL, "0,0,1,", NULL, "0:gfx908 1:gfx90a", NULL},
        {"GPU-ABCD000000000002", NULL, NULL, "1:gfx90a", NULL},
        {"GPU-abcd", NULL, NULL, "", "ends at 'GPU-abcd'"},
        {NULL, "0, 1", NULL, "0:gfx908", "ends at ' 1'"},
        {NULL, "01", NULL, "", "ends at '01'"},
        {NULL, "GPU-abcd000000000003,0", NULL, "2:gfx942 0:gfx908", NULL},
        {NULL, "GPU-ABCD000000000003", NULL, "", "ends at"},
        {"", NULL, NULL, "", "hides every GPU"},
        {NULL, "-1", NULL, "", "hides every GPU"},
    };
    put_amd(1, 90008, 120, true);
    put_amd(2, 90010, 104, true);
    put_amd(3, 90402, 304, true);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        set_or_unset("ROCR_VISIBLE_DEVICES", cases[i][0]);
        set_or_unset("HIP_VISIBLE_DEVICES", cases[i][1]);
        set_or_unset("CUDA_VISIBLE_DEVICES", cases[i][2]);
        assert_visible(CK_GPUS_FROM_FILES, cases[i][3], cases[i][4]);
    }
}

static void test_overrides(void)
{
    put_amd(1, 110003, 12, true);
    put_amd(2, 100301, 40, true);
    g_setenv("HSA_OVERRIDE_GFX_VERSION", "gfx1100", true);
    assert_visible(CK_GPUS_FROM_FILES, "0:gfx1103 1:gfx1031", "major.minor.stepping");
    g_setenv("HSA_OVERRIDE_GFX_VERSION", "9.0.10", true);
    g_setenv("HSA_OVERRIDE_GFX_VERSION_2", "10.3.0", true);
    assert_visible(CK_GPUS_FROM_FILES, "0:gfx90a 1:gfx1030", NULL);
}

static void test_select_and_pin(void)
{
    for (unsigned node = 1; node <= 6; node++)
        put_amd(node, 90402, 304, true);
    g_setenv("ROCR_VISIBLE_DEVICES", "3,4,5", true);
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autoptr(GPtrArray) all = ck_gpus_select(gpus, "all", NULL);
    g_assert_cmpuint(all->len, ==, 3);
    g_autoptr(GPtrArray) chosen = ck_gpus_select(gpus, "2, 0", NULL);
    assert_pins(at(chosen, 0), "ROCR_VISIBLE_DEVICES=5", "CUDA_VISIBLE_DEVICES");
    assert_pins(at(chosen, 1), "ROCR_VISIBLE_DEVICES=3", "CUDA_VISIBLE_DEVICES");

    static const char *const refused[][2] = {
        {"3", "0 to 2"}, {"-1", "'-1'"}, {"1,1", "twice"}, {"", "empty"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(ck_gpus_select(gpus, refused[i][0], &error));
        g_assert_nonnull(strstr(error->message, refused[i][1]));
    }
}

static void test_rocminfo_fallback(void)
{
    put_tool("/bin/rocminfo", ROCMINFO, 0);
    assert_visible(CK_GPUS_FROM_FILES, "", NULL);
    assert_visible(CK_GPUS_THOROUGH, "0:gfx906", NULL);

    put_amd(1, 0, 60, true);
    g_setenv("ROCR_VISIBLE_DEVICES", "0", true);
    assert_visible(CK_GPUS_FROM_FILES, "0:?", NULL);
    assert_visible(CK_GPUS_THOROUGH, "0:gfx906", NULL);
    put_tool("/bin/rocminfo", "", 0);
    assert_visible(CK_GPUS_THOROUGH, "0:?", "output is empty");
    put_tool("/bin/rocminfo", "\033[31mhsa api call failure\033[0m\n", 1);
    assert_visible(CK_GPUS_THOROUGH, "0:?", "ends with 'hsa api call failure'");
    put_amd(1, 90010, 104, true);
    assert_visible(CK_GPUS_THOROUGH, "0:gfx90a", NULL);
}

static void test_nvidia(void)
{
    put_nvidia("0000:1b:00.0", 3, "GPU-aaaa-1111");
    put_nvidia("0000:43:00.0", 0, "GPU-bbbb-2222");
    put("/proc/driver/nvidia/gpus/0000:52:00.0/information", "Device Minor: 5\n");
    put_tool("/bin/nvidia-smi", "GPU-aaaa-1111, 9.0, Card, large\nGPU-bbbb-2222, 12.0, Card\n", 0);
    put_tool("/bin/rocminfo", "ROCk module is NOT loaded\n", 1);
    assert_visible(CK_GPUS_FROM_FILES, "0:? 1:?", NULL);
    assert_visible(CK_GPUS_THOROUGH, "0:sm_90 1:sm_120", NULL);

    g_setenv("CUDA_VISIBLE_DEVICES", "GPU-bb,GPU-aa,MIG-cccc", true);
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_THOROUGH);
    assert_pins(at(gpus->visible, 0), "CUDA_VISIBLE_DEVICES=GPU-bbbb-2222", "ROCR_VISIBLE_DEVICES");
    assert_pins(at(gpus->visible, 2), "CUDA_VISIBLE_DEVICES=MIG-cccc", "ROCR_VISIBLE_DEVICES");
    g_assert_cmpstr(at(gpus->visible, 1)->device, ==, "/dev/nvidia3");

    g_unsetenv("CUDA_VISIBLE_DEVICES");
    put_tool("/bin/nvidia-smi", "Failed to initialize NVML: version mismatch\n", 18);
    assert_visible(CK_GPUS_THOROUGH, "0:? 1:?", "version mismatch");
    put("/proc/driver/nvidia/gpus/0000:43:00.0/information", "Model: Card\nGPU U");
    assert_visible(CK_GPUS_FROM_FILES, "0:?", "truncated");
}

#define UUID_A "GPU-aa7269a0-5e7b-2ca0-83c5-f106222202ba"
#define UUID_B "GPU-ab000000-0000-0000-0000-000000000000"

/* The rules are those that driver 580 showed with one GPU. */
static void test_cuda_masks(void)
{
    static const char *const cases[][3] = {
        {"1,0", "1:? 0:?", NULL},
        {" 1,+0 ", "1:? 0:?", NULL},
        {"01abc,", "1:?", NULL},
        {"4294967297", "1:?", NULL},
        {"1,-1,0", "1:?", "ends at '-1'"},
        {"1,,0", "1:?", "ends at ''"},
        {"2,0", "", "ends at '2'"},
        {"0,1,0", "", "'0' is repeated"},
        {"0,2,0", "0:?", "ends at '2'"},
        {"", "", "hides every GPU"},
        {"all", "", "ends at 'all'"},
        {UUID_B "," UUID_A "x", "1:? 0:?", NULL},
        {"GPU-AA7269A05E7B", "0:?", NULL},
        {"GPU-a", "", "ends at"},
        {"GPU-", "", "ends at"},
        {"gpu-aa", "", "ends at"},
        {" " UUID_A, "", "ends at"},
        {UUID_A ",GPU-aa", "", "is repeated"},
        {UUID_A ",0", "0:?", "ends at '0'"},
        {"0," UUID_A, "0:?", "ends at"},
    };
    put_nvidia("0000:1b:00.0", 0, UUID_A);
    put_nvidia("0000:43:00.0", 1, UUID_B);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i][0]);
        g_setenv("CUDA_VISIBLE_DEVICES", cases[i][0], true);
        assert_visible(CK_GPUS_FROM_FILES, cases[i][1], cases[i][2]);
    }
    g_unsetenv("CUDA_VISIBLE_DEVICES");
    g_setenv("CUDA_DEVICE_ORDER", "pci_bus_id", true);
    assert_visible(CK_GPUS_FROM_FILES, "", "stops CUDA programs");
}

static void test_cuda_order(void)
{
    put_tool("/bin/nvidia-smi", UUID_A ", 8.6, Small\n" UUID_B ", 8.0, Large\n", 0);
    assert_visible(CK_GPUS_THOROUGH, "0:sm_86 1:sm_80", NULL);
    g_setenv("CUDA_VISIBLE_DEVICES", "0,1", true);
    assert_visible(CK_GPUS_THOROUGH, "0:sm_86 1:sm_80", NULL);
    g_setenv("CUDA_VISIBLE_DEVICES", "GPU-ab", true);
    assert_visible(CK_GPUS_THOROUGH, "1:sm_80", NULL);

    g_setenv("CUDA_VISIBLE_DEVICES", "1", true);
    assert_visible(CK_GPUS_THOROUGH, "", "may mean any of 2 GPUs");
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_THOROUGH);
    g_autoptr(GPtrArray) targets = ck_gpus_targets(gpus, CK_VENDOR_NVIDIA, NULL);
    g_autofree char *list = ck_strings_join(targets, ";");
    g_assert_cmpstr(list, ==, "sm_86;sm_80");
    g_setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", true);
    assert_visible(CK_GPUS_THOROUGH, "1:sm_80", NULL);
}

/* Whatever is cut off the table, no process is made up, and none that draws a desktop counts. */
static void test_pmon(void)
{
    static const char table[] = "# gpu   pid   type   sm    fb   command\n"
                                "# Idx     #    C/G    %    MB   name\n"
                                "    0   875     C    22   518   spin\n"
                                "    0    31     G     9     1   Xorg\n"
                                "    0    47   C+G     3     1   browser\n"
                                "    0   922   M+C     -     -   two words\n"
                                "    1     -     -     -     -   -\n";
    for (size_t length = 0; length < sizeof table; length++) {
        g_autofree char *part = g_strndup(table, length);
        g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(CkGpuProcess));
        ck_nvidia_pmon_parse(part, found);
        g_assert_cmpuint(found->len, <=, 2);
        for (guint i = 0; i < found->len; i++)
            g_assert_cmpint(g_array_index(found, CkGpuProcess, i).pid, ==, i ? 922 : 875);
        if (length < sizeof table - 1)
            continue;
        g_assert_cmpuint(found->len, ==, 2);
        g_assert_cmpint(g_array_index(found, CkGpuProcess, 0).sm_percent, ==, 22);
        g_assert_cmpint(g_array_index(found, CkGpuProcess, 0).mib, ==, 518);
        g_assert_cmpint(g_array_index(found, CkGpuProcess, 1).sm_percent, ==, -1);
    }
}

static void test_nvidia_without_proc(void)
{
    put_tool("/bin/nvidia-smi", "GPU-aaaa-1111, 8.6, Card\n", 0);
    assert_visible(CK_GPUS_FROM_FILES, "", NULL);
    assert_visible(CK_GPUS_THOROUGH, "0:sm_86", NULL);
    put("/dev/nvidiactl", "");
    put("/dev/nvidia-uvm", "");
    put("/dev/nvidia6", "");
    assert_visible(CK_GPUS_FROM_FILES, "0:?", NULL);
}

/* Wherever a file is cut, the answer is right or there is a message: never a wrong target. */
static void test_every_truncation(void)
{
    const char *properties =
        "cpu_cores_count 0\nsimd_count 416\ngfx_target_version 90010\ndrm_render_minor 136\n";
    put_amd(1, 90010, 104, true);
    for (size_t length = 0; length < strlen(properties) - 1; length++) {
        g_autofree char *cut = g_strndup(properties, length);
        put_properties(1, cut);
        assert_visible(CK_GPUS_FROM_FILES, "",
                       length ? "1/properties: it is truncated" : "1/properties: it is empty");
    }
    for (size_t length = 0; length <= strlen(ROCMINFO); length++) {
        g_autofree char *cut = g_strndup(ROCMINFO, length);
        g_autoptr(GPtrArray) problems = ck_strings_new();
        g_autoptr(GPtrArray) gpus = ck_rocminfo_parse(cut, problems);
        if (gpus->len == 0)
            assert_problem(problems, length ? "truncated" : "empty");
        else
            g_assert_cmpstr(at(gpus, 0)->target, ==, "gfx906");
    }
}

static void test_size_limit(void)
{
    g_autofree char *huge = g_strnfill(CK_SYSROOT_MAX_FILE_BYTES + 1, '\n');
    put_properties(1, huge);
    assert_visible(CK_GPUS_FROM_FILES, "", "16");
}

static char *samples_folder(void)
{
    const char *data = g_getenv("CK_TEST_DATA");
    g_autofree char *top =
        g_canonicalize_filename(data && *data ? data : "../shared/data", CK_SOURCE_DIR);
    return g_build_filename(top, "gpu", NULL);
}

static void use_sample_topology(const char *name)
{
    reset_machine();
    g_autofree char *folder = samples_folder();
    g_autofree char *dir = g_build_filename(folder, "kfd", name, "nodes", NULL);
    g_autoptr(GPtrArray) nodes = ck_dir_list(dir, NULL);
    put("/dev/kfd", "");
    for (guint i = 0; i < nodes->len; i++) {
        g_autofree char *path = g_build_filename(dir, nodes->pdata[i], "properties", NULL);
        g_autofree char *text = ck_file_read_text(path, CK_MIB, NULL);
        g_autofree char *minor = ck_field_text(text, "drm_render_minor");
        g_autofree char *device = g_strconcat("/dev/dri/renderD", minor, NULL);
        put_properties((unsigned)g_ascii_strtoull(nodes->pdata[i], NULL, 10), text);
        put(device, "");
    }
}

static void use_sample_rocminfo(const char *name)
{
    reset_machine();
    g_autofree char *folder = samples_folder();
    g_autofree char *path = g_build_filename(folder, "rocminfo", name, NULL);
    g_autofree char *text = ck_file_read_text(path, CK_MIB, NULL);
    put_tool("/bin/rocminfo", text, g_str_has_prefix(name, "error"));
}

static void test_real_samples(void)
{
    static const struct {
        const char *name;
        guint count;
        const char *targets, *skipped, *problem, *last_device;
    } samples[] = {
        {"mi210-x8", 8, "gfx90a"},
        {"mi300x-cpx", 63, "gfx942"},
        {"mi308x-partitioned", 32, "gfx942"},
        {"vega10-old-kernel", 1, "", .problem = "target is unknown"},
        {"mi300a-x4.reconstructed", 4, "gfx942", .last_device = "/dev/dri/renderD152"},
        {"rx7900gre-plus-igpu.reconstructed", 2, "gfx1100", "gfx1036"},
        {"igpu-first.reconstructed", 2, "gfx1100", "gfx1036"},
        {"mi300x-x4.txt", 4, "gfx942"},
        {"mi300x-vf-generic-isa.abridged.txt", 1, "gfx942"},
        {"mi250x-slurm-1gcd.abridged.txt", 1, "gfx90a"},
        {"rx7900gre-plus-igpu.abridged.txt", 2, "gfx1100", "gfx1036"},
        {"strix-halo-plus-npu.abridged.txt", 1, "gfx1151"},
        {"error-kfd-permission.txt", 0, "", .problem = "permission denied on /dev/kfd: you"},
        {"error-rootless-nogroup.txt", 0, "", .problem = "this rootless container"},
        {"error-no-driver.reconstructed.txt", 0, "", .problem = "no AMD GPU driver"},
    };
    g_autofree char *folder = samples_folder();
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        if (g_strcmp0(g_getenv("CI"), "true") == 0)
            g_error("there is no %s, and nothing may be skipped under CI", folder);
        g_test_skip("there is no data (set CK_TEST_DATA)");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_test_message("%s", samples[i].name);
        (g_str_has_suffix(samples[i].name, ".txt") ? use_sample_rocminfo
                                                   : use_sample_topology)(samples[i].name);
        g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_THOROUGH);
        g_assert_cmpuint(gpus->visible->len, ==, samples[i].count);
        assert_targets(gpus, samples[i].targets, samples[i].skipped);
        assert_problem(gpus->problems, samples[i].problem);
        if (samples[i].last_device)
            g_assert_cmpstr(at(gpus->all, gpus->all->len - 1)->device, ==, samples[i].last_device);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_machine_test("/gpu/topology", test_topology);
    add_machine_test("/gpu/some-devices", test_some_devices);
    add_machine_test("/gpu/denied-device", test_denied_device);
    add_machine_test("/gpu/masks", test_masks);
    add_machine_test("/gpu/overrides", test_overrides);
    add_machine_test("/gpu/select-and-pin", test_select_and_pin);
    add_machine_test("/gpu/rocminfo-fallback", test_rocminfo_fallback);
    add_machine_test("/gpu/nvidia", test_nvidia);
    add_machine_test("/gpu/cuda-masks", test_cuda_masks);
    add_machine_test("/gpu/cuda-order", test_cuda_order);
    add_machine_test("/gpu/pmon", test_pmon);
    add_machine_test("/gpu/nvidia-without-proc", test_nvidia_without_proc);
    add_machine_test("/gpu/every-truncation", test_every_truncation);
    add_machine_test("/gpu/size-limit", test_size_limit);
    add_machine_test("/gpu/real-samples", test_real_samples);
    return g_test_run();
}
