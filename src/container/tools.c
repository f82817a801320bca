#include "container/tools.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "container/layout.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAMP_PREFIX ".version-"

/* The command that an image's ENTRYPOINT is given; then the functions of the scripts' common.sh
 * that their manual runs in the container. */
static const struct {
    const char *name;
    const char *command;
} scripts[] = {
    {CK_ENVIRONMENT_REPORTER, "command -p cat /proc/self/environ >\"$" CK_REPORT_VARIABLE "\""},
    {"ck_smi_count_gpus", "ck gpus --count"},
    {"ck_smi_list_gpu_ids", "ck gpus --ids"},
    {"ck_smi_show_gpu_info", "ck gpus"},
    {"ck_smi_check_gpu_available", "[ \"$(ck gpus --count)\" != 0 ]"},
    {"ck_smi_show_version", "amd-smi version 2>/dev/null || rocm-smi --showdriverversion"},
};

static const char *source_path(const CkSpec *spec)
{
    return spec->binary ? spec->binary : "/proc/self/exe";
}

/* Tells one build of ck from another. */
static char *read_stamp(const CkSpec *spec, GError **error)
{
    /* A dynamic program has an interpreter, whose libraries the image may lack. */
    if (!spec->binary && getauxval(AT_BASE) != 0) {
        ck_error_set(error, CK_ERROR_FAILED,
                     "this ck is linked dynamically, and containers need a static one\n"
                     "Set CK_CONTAINER_BINARY to a static ck, such as the release tarball's.");
        return NULL;
    }
    struct stat info;
    if (stat(source_path(spec), &info) != 0) {
        ck_error_set_errno(error, "cannot read %s", source_path(spec));
        return NULL;
    }
    return g_strdup_printf("%jx-%jx-%lx", (uintmax_t)info.st_size, (uintmax_t)info.st_mtime,
                           info.st_mtim.tv_nsec);
}

/* Whatever the umask: the user inside is not always the files' owner. */
static bool open_to_all(const char *path, GError **error)
{
    return chmod(path, 0755) == 0 || ck_fail_errno(error, "cannot set the mode of %s", path);
}

static bool install(const CkSpec *spec, const char *dir, GError **error)
{
    g_autofree char *program = g_build_filename(dir, "ck", NULL);
    if (!ck_dir_make(dir, error) || !open_to_all(dir, error))
        return false;
    if (!ck_file_copy(source_path(spec), program, error) || !open_to_all(program, error))
        return false;
    for (guint i = 0; i < spec->commands->len; i++) {
        g_autofree char *link = g_strconcat(program, "-", spec->commands->pdata[i], NULL);
        if (symlink("ck", link) != 0 && errno != EEXIST)
            return ck_fail_errno(error, "cannot make the link %s", link);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        g_autofree char *path = g_build_filename(dir, scripts[i].name, NULL);
        g_autofree char *text = g_strdup_printf("#!/bin/sh\n%s\n", scripts[i].command);
        if (!ck_file_write(path, text, -1, error) || !open_to_all(path, error))
            return false;
    }
    return true;
}

bool ck_tools_refresh(const CkSpec *spec, const char *state_dir, GError **error)
{
    g_autofree char *stamp = read_stamp(spec, error);
    if (!stamp)
        return false;
    g_autofree char *stamp_path = g_strconcat(state_dir, "/" STAMP_PREFIX, stamp, NULL);
    if (access(stamp_path, F_OK) == 0 || ck_dry_run())
        return true;

    g_autoptr(GPtrArray) names = ck_dir_list(state_dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *old = g_build_filename(state_dir, names->pdata[i], NULL);
        if (g_str_has_prefix(names->pdata[i], STAMP_PREFIX))
            unlink(old);
    }
    g_autofree char *dir = g_build_filename(state_dir, "bin", NULL);
    return install(spec, dir, error) && ck_file_write(stamp_path, "", 0, error);
}

char *ck_tools_copied_program(const CkSpec *spec, GError **error)
{
    g_autofree char *stamp = read_stamp(spec, error);
    return stamp ? g_build_filename(CK_INSIDE_DIR, stamp, "ck", NULL) : NULL;
}

static bool stage_and_copy(const CkSpec *spec, const char *container, const char *stage,
                           GError **error)
{
    g_autofree char *stamp = read_stamp(spec, error);
    if (!stamp)
        return false;
    g_autofree char *top = g_build_filename(stage, CK_INSIDE_DIR, NULL);
    g_autofree char *dir = g_build_filename(top, stamp, NULL);
    g_autoptr(CkProc) copy = ck_engine_command(spec->engine, CK_ENGINE_ACTION, "cp", top, NULL);
    ck_proc_addf(copy, "%s:/", container);
    return install(spec, dir, error) && open_to_all(top, error) && ck_proc_run_quietly(copy, error);
}

bool ck_tools_copy_into(const CkSpec *spec, const char *container, GError **error)
{
    if (ck_dry_run())
        return true;
    g_autofree char *stage = g_dir_make_tmp("ck-XXXXXX", error);
    const bool copied = stage && stage_and_copy(spec, container, stage, error);
    if (stage)
        ck_remove_tree(stage, NULL);
    if (!copied)
        g_prefix_error(error, "cannot copy ck into container %s: ", container);
    return copied;
}
