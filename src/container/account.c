#include "container/account.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "container/layout.h"

#include <glob.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* passwd and group both hold "name:x:id:...". */
static bool has_field(const char *line, guint index, const char *value)
{
    g_auto(GStrv) fields = g_strsplit(line, ":", 4);
    return g_strv_length(fields) > index && g_str_equal(fields[index], value);
}

/* Gives `id` the entry "name:x:id:rest". With `displace`, it takes the place of the image's own,
 * such as Ubuntu's for uid 1000. A read-only image only leaves the caller nameless. */
static void add_entry(const char *path, const char *name, unsigned id, const char *rest,
                      bool displace)
{
    g_autofree char *old = ck_file_read_text(path, 16 * CK_MIB, NULL);
    g_autofree char *number = g_strdup_printf("%u", id);
    g_auto(GStrv) lines = ck_split_list(old ? old : "", "\n");
    g_autoptr(GString) text = g_string_new(NULL);
    bool name_taken = false;
    for (size_t i = 0; lines[i]; i++) {
        if (has_field(lines[i], 2, number) && !displace)
            return;
        if (has_field(lines[i], 2, number))
            continue;
        name_taken = name_taken || has_field(lines[i], 0, name);
        g_string_append_printf(text, "%s\n", lines[i]);
    }
    g_string_append_printf(text, "%s%s:x:%u:%s\n", name, name_taken ? number : "", id, rest);
    /* Podman mounts these files, so they cannot be replaced by rename. */
    if (g_strcmp0(old, text->str) != 0 && !ck_file_write(path, text->str, -1, NULL))
        g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL);
}

static void add_group(GArray *groups, gid_t gid)
{
    for (guint i = 0; i < groups->len; i++)
        if (g_array_index(groups, gid_t, i) == gid)
            return;
    g_array_append_val(groups, gid);
}

/* The groups that the engine added, less root's, and those of the GPUs' devices, which a container
 * made by the scripts lacks. */
static GArray *wanted_groups(gid_t primary)
{
    const int room = getgroups(0, NULL);
    g_autofree gid_t *present = g_new0(gid_t, room + 1);
    const int count = getgroups(room, present);
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(gid_t));
    add_group(groups, primary);
    for (int i = 0; i < count; i++)
        if (present[i] != 0)
            add_group(groups, present[i]);

    glob_t devices = {0};
    glob("/dev/{kfd,dri/renderD*,nvidia*}", GLOB_BRACE, NULL, &devices);
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        struct stat info;
        if (stat(devices.gl_pathv[i], &info) == 0 && (info.st_mode & S_IWGRP) &&
            !(info.st_mode & S_IWOTH))
            add_group(groups, info.st_gid);
    }
    globfree(&devices);
    return groups;
}

static void join_groups(gid_t primary, const char *name)
{
    g_autoptr(GArray) groups = wanted_groups(primary);
    bool unmapped = false;
    for (guint i = 0; i < groups->len; i++) {
        const gid_t gid = g_array_index(groups, gid_t, i);
        g_autofree char *numbered = g_strdup_printf("group%u", gid);
        add_entry("/etc/group", gid == primary ? name : numbered, gid, "", false);
        unmapped = unmapped || gid == CK_UNMAPPED_GROUP;
    }
    /* Groups that rootless Podman kept from the host have no number here: setgroups would lose
     * them for good. */
    if (!unmapped)
        setgroups(groups->len, (const gid_t *)(gconstpointer)groups->data);
}

void ck_account_put_tools_first(void)
{
    g_autofree char *self = ck_self_path();
    g_autofree char *tools = g_path_get_dirname(self);
    g_autofree char *path =
        g_strconcat(tools, ":", ck_getenv("PATH") ? ck_getenv("PATH") : "/usr/bin:/bin", NULL);
    g_setenv("PATH", path, TRUE);
}

static void set_environment(const char *name)
{
    ck_account_put_tools_first();
    g_setenv("HOME", CK_INSIDE_HOME, TRUE);
    g_setenv("USER", name, TRUE);
    g_setenv("LOGNAME", name, TRUE);
}

bool ck_account_enter(uid_t uid, gid_t gid, const char *name, GError **error)
{
    g_autofree char *login = g_strdelimit(g_strdup(uid == 0 ? "root" : name), ":\n", '_');
    set_environment(login);
    /* Without the mount, as in a container made by the scripts, the home is a plain folder, which
     * a command run as root may have made. */
    mkdir(CK_INSIDE_HOME, 0755);
    if (uid == 0 || geteuid() != 0)
        return true;
    struct stat home;
    if (stat(CK_INSIDE_HOME, &home) == 0 && home.st_uid == 0 &&
        chown(CK_INSIDE_HOME, uid, gid) != 0)
        return ck_fail_errno(error, "cannot hand %s to user %u", CK_INSIDE_HOME, uid);

    g_autofree char *rest = g_strdup_printf("%u::" CK_INSIDE_HOME ":%s", gid,
                                            ck_is_file("/bin/bash") ? "/bin/bash" : "/bin/sh");
    add_entry("/etc/passwd", login, uid, rest, true);
    join_groups(gid, login);
    if (setgid(gid) != 0 || setuid(uid) != 0)
        return ck_fail_errno(error, "cannot become user %u:%u in the container", uid, gid);
    /* Changing ids closed /proc/self to its own process. */
    prctl(PR_SET_DUMPABLE, 1);
    return true;
}
