#include "host/cgroup.h"

#include "base/path.h"
#include "base/text.h"
#include "host/sysroot.h"

#include <string.h>

static bool list_has(const char *comma_list, const char *item)
{
    g_auto(GStrv) items = g_strsplit(comma_list, ",", -1);
    return g_strv_contains((const char *const *)items, item);
}

/* Lines are "ID:CONTROLLERS:PATH", with no controllers for the unified hierarchy. */
static char *own_group(const char *controller, bool *unified)
{
    g_autofree char *text = ck_sysroot_read("/proc/self", "cgroup", NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    g_autofree char *unified_group = NULL;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) != 3)
            continue;
        if (list_has(fields[1], controller)) {
            *unified = false;
            return g_strdup(fields[2]);
        }
        if (!*fields[1] && !unified_group)
            unified_group = g_strdup(fields[2]);
    }
    *unified = true;
    return unified_group ? g_steal_pointer(&unified_group) : g_strdup("/");
}

/* Lines are "ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS". A container's mount
 * shows only the part of the hierarchy below ROOT. */
static char *mount_point(const char *controller, bool unified, const char *group,
                         const char **below)
{
    g_autofree char *mounts = ck_sysroot_read("/proc/self", "mountinfo", NULL);
    g_auto(GStrv) lines = g_strsplit(mounts ? mounts : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *type = strstr(*line, unified ? " - cgroup2 " : " - cgroup ");
        if (!type || (!unified && !list_has(strrchr(type, ' ') + 1, controller)))
            continue;
        g_auto(GStrv) fields = g_strsplit(*line, " ", 6);
        if (g_strv_length(fields) != 6)
            continue;
        g_autofree char *root = g_strcompress(fields[3]);
        if ((*below = ck_path_below(group, root)))
            return g_strcompress(fields[4]);
    }
    *below = group;
    return g_build_filename("/sys/fs/cgroup", unified ? NULL : controller, NULL);
}

GPtrArray *ck_cgroup_dirs(const char *controller)
{
    bool unified = true;
    const char *below = NULL;
    g_autofree char *group = own_group(controller, &unified);
    char *dir = mount_point(controller, unified, group, &below);

    GPtrArray *dirs = ck_strings_new();
    g_ptr_array_add(dirs, dir);
    g_auto(GStrv) parts = g_strsplit(below, "/", -1);
    /* ".." marks a group outside this cgroup namespace, which the mount does not show. */
    for (char **part = parts; *part && strcmp(*part, "..") != 0; part++) {
        if (**part) {
            dir = g_build_filename(dir, *part, NULL);
            g_ptr_array_add(dirs, dir);
        }
    }
    return dirs;
}
