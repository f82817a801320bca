#include "doctor/findings.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "container/naming.h"

#include <sys/statvfs.h>

static void free_finding(CkFinding *finding)
{
    g_free(finding->name);
    g_free(finding->message);
    g_free(finding->fix);
    g_free(finding);
}

CkDoctor *ck_doctor_new(void)
{
    CkDoctor *doctor = g_new(CkDoctor, 1);
    *doctor = (CkDoctor){.findings = g_ptr_array_new_with_free_func((GDestroyNotify)free_finding),
                         .gpus = ck_gpus_discover(CK_GPUS_THOROUGH),
                         .must_build = true};
    return doctor;
}

void ck_doctor_free(CkDoctor *doctor)
{
    g_ptr_array_unref(doctor->findings);
    ck_gpus_free(doctor->gpus);
    g_free(doctor->container);
    g_free(doctor);
}

const char *ck_doctor_health_name(CkHealth health)
{
    static const char *const names[] = {
        [CK_HEALTH_OK] = "ok", [CK_HEALTH_WARNING] = "warning", [CK_HEALTH_BROKEN] = "broken"};
    return names[health];
}

bool ck_doctor_is_healthy(const CkDoctor *doctor)
{
    for (guint i = 0; i < doctor->findings->len; i++)
        if (((const CkFinding *)doctor->findings->pdata[i])->health == CK_HEALTH_BROKEN)
            return false;
    return true;
}

void ck_doctor_add(const CkDoctor *doctor, const char *name, CkHealth health, const char *format,
                   ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    char *fix = text;
    const char *message = strsep(&fix, "\n");
    CkFinding *finding = g_new(CkFinding, 1);
    *finding = (CkFinding){doctor->inside, g_strdup(name), health, g_strdup(message),
                           ck_naming_aim_advice(fix, doctor->inside ? doctor->name_given : NULL)};
    g_ptr_array_add(doctor->findings, finding);
}

void ck_doctor_check_space(const CkDoctor *doctor, const char *name, const char *path,
                           uint64_t comfortable, const char *fix)
{
    g_autofree char *existing = ck_path_find_upward(path, ".");
    struct statvfs disk;
    if (!existing || statvfs(existing, &disk) != 0)
        return;
    const uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    g_autofree char *size = ck_format_bytes(available);
    if (available >= comfortable)
        ck_doctor_add(doctor, name, CK_HEALTH_OK, "%s free for %s", size, path);
    else
        ck_doctor_add(doctor, name, available < 32 * CK_MIB ? CK_HEALTH_BROKEN : CK_HEALTH_WARNING,
                      "only %s free for %s\n%s", size, path, fix);
}
