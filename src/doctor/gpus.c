#include "doctor/checks.h"

#include "base/fd.h"
#include "base/text.h"
#include "host/sysroot.h"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#define ASK_THE_DRIVER "See what the driver says: sudo dmesg | grep -iE 'amdgpu|kfd|nvrm'"
#define PCI_AMD "0x1002"
#define PCI_NVIDIA "0x10de"
#define PCI_DEVICES "/sys/bus/pci/devices"

/* Class 03 is a display controller, and 12 an accelerator such as the MI300. */
static bool has_card(const char *vendor_id)
{
    g_autoptr(GPtrArray) slots = ck_sysroot_list(PCI_DEVICES);
    for (guint i = 0; i < slots->len; i++) {
        g_autofree char *dir = g_build_filename(PCI_DEVICES, slots->pdata[i], NULL);
        g_autofree char *vendor = ck_sysroot_read(dir, "vendor", NULL);
        g_autofree char *kind = ck_sysroot_read(dir, "class", NULL);
        if (vendor && kind && g_str_has_prefix(vendor, vendor_id) &&
            (g_str_has_prefix(kind, "0x03") || g_str_has_prefix(kind, "0x12")))
            return true;
    }
    return false;
}

static bool has_driver_device(void)
{
    return ck_sysroot_exists("/dev/kfd") || ck_sysroot_exists("/dev/nvidiactl") ||
           ck_sysroot_exists("/dev/dxg");
}

static void explain_absence(const CkDoctor *doctor)
{
    const bool amd = has_card(PCI_AMD) || ck_sysroot_exists("/sys/class/kfd");
    if (has_driver_device())
        ck_doctor_add(
            doctor, "GPUs", CK_HEALTH_WARNING,
            "a GPU driver is there, but it shows no GPU that can be used\n" ASK_THE_DRIVER);
    else if (!amd && !has_card(PCI_NVIDIA))
        ck_doctor_add(doctor, "GPUs", CK_HEALTH_WARNING,
                      "none: programs can be compiled here, but not run\n"
                      "Name the GPU to build for, as in: ck configure --gpu gfx90a");
    else if (doctor->inside)
        ck_doctor_add(doctor, "GPUs", CK_HEALTH_BROKEN,
                      "the machine has a GPU, and this container has not\n" CK_DOCTOR_ADD_GPUS);
    else
        ck_doctor_add(doctor, "driver", CK_HEALTH_BROKEN,
                      "there is an %s GPU, but its compute driver is not loaded\n%s",
                      amd ? "AMD" : "NVIDIA",
                      amd ? "sudo modprobe amdgpu" : "sudo modprobe nvidia && nvidia-smi");
}

/* From the file alone, which is all that a static program can read; usermod takes numbers too. */
static char *group_name(gid_t gid)
{
    g_autoptr(FILE) file = fopen("/etc/group", "re");
    for (const struct group *entry; file && (entry = fgetgrent(file));)
        if (entry->gr_gid == gid)
            return g_strdup(entry->gr_name);
    return g_strdup_printf("%u", gid);
}

static char *access_fix(const CkDoctor *doctor, const char *device, const struct stat *info)
{
    if (doctor->inside)
        return g_strdup(
            "Run 'ck doctor' on the host, fix what it finds, then: ck start --recreate");
    if (!(info->st_mode & S_IWGRP) || info->st_gid == 0)
        return g_strdup_printf("sudo setfacl -m \"u:$USER:rw\" %s", device);
    g_autofree char *group = group_name(info->st_gid);
    return g_strdup_printf("Join its group, then log in again: sudo usermod -aG %s \"$USER\"",
                           group);
}

/* Reports the first device that is closed to the caller. */
static void check_access(const CkDoctor *doctor)
{
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    g_ptr_array_add(devices, (gpointer) "/dev/kfd");
    g_ptr_array_add(devices, (gpointer) "/dev/nvidiactl");
    for (guint i = 0; i < doctor->gpus->all->len; i++)
        if (((const CkGpu *)doctor->gpus->all->pdata[i])->device)
            g_ptr_array_add(devices, ((const CkGpu *)doctor->gpus->all->pdata[i])->device);
    guint open = 0;
    for (guint i = 0; i < devices->len; i++) {
        const char *device = devices->pdata[i];
        g_autofree char *path = ck_sysroot_path(device);
        struct stat info;
        if (stat(path, &info) != 0)
            continue;
        if (access(path, R_OK | W_OK) != 0) {
            g_autofree char *fix = access_fix(doctor, device, &info);
            ck_doctor_add(doctor, "devices", CK_HEALTH_BROKEN, "permission denied on %s\n%s",
                          device, fix);
            return;
        }
        open++;
    }
    if (open > 0)
        ck_doctor_add(doctor, "devices", CK_HEALTH_OK, "all %u are open to you", open);
}

static void list_gpus(const CkDoctor *doctor)
{
    const CkGpus *gpus = doctor->gpus;
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    for (guint i = 0; i < gpus->visible->len; i++) {
        const char *target = ((const CkGpu *)gpus->visible->pdata[i])->target;
        if (target && !ck_strings_contain(targets, target))
            g_ptr_array_add(targets, (gpointer)target);
    }
    g_autofree char *list = ck_strings_join(targets, ", ");
    if (gpus->visible->len > 0)
        ck_doctor_add(doctor, "GPUs", CK_HEALTH_OK, "%u visible: %s", gpus->visible->len,
                      *list ? list : "of unknown architecture");
    else if (gpus->undecided->len == 0)
        ck_doctor_add(doctor, "GPUs", CK_HEALTH_BROKEN,
                      "the environment hides every GPU\n"
                      "unset ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES");
}

/* Discovery's own remarks, each with the nearest thing to a fix. */
static void add_problem(const CkDoctor *doctor, const char *problem)
{
    const int variable = (int)strspn(problem, G_CSET_A_2_Z G_CSET_DIGITS "_");
    if (problem[variable] == '=')
        ck_doctor_add(doctor, "environment",
                      g_str_has_prefix(problem, "HSA_") ? CK_HEALTH_BROKEN : CK_HEALTH_WARNING,
                      "%s\nunset %.*s", problem, variable, problem);
    else if (g_str_has_prefix(problem, "/dev/"))
        ck_doctor_add(doctor, "devices", CK_HEALTH_BROKEN, "%s\n%s", problem,
                      doctor->inside ? CK_DOCTOR_ADD_GPUS : "sudo modprobe amdgpu");
    else if (!g_str_has_prefix(problem, "permission denied")) /* check_access has said so */
        ck_doctor_add(doctor, "GPUs", CK_HEALTH_WARNING, "%s\n" ASK_THE_DRIVER, problem);
}

void ck_doctor_check_gpus(const CkDoctor *doctor)
{
    if (doctor->gpus->all->len > 0)
        list_gpus(doctor);
    else
        explain_absence(doctor);
    check_access(doctor);
    const bool remarks_matter = doctor->gpus->all->len > 0 || has_driver_device();
    for (guint i = 0; remarks_matter && i < doctor->gpus->problems->len; i++)
        add_problem(doctor, doctor->gpus->problems->pdata[i]);
}
