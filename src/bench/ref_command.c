#include "bench/ref_command.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "bench/origin.h"
#include "bench/shared_files.h"
#include "graph/targets.h"

typedef struct {
    const CkTree *tree;
    const CkRefTree *ref;
    CkTargets *targets; /* of `tree` */
    CkProc *command;    /* the one at the ref */
} Redirection;

/* The argument, or its value if it is as in "--table=FILE". */
static const char *path_in(const char *argument)
{
    const char *equals = strchr(argument, '=');
    return equals && !g_file_test(argument, G_FILE_TEST_EXISTS) ? equals + 1 : argument;
}

/* ninja's name for the file at `path`, if the tree builds it; else NULL. */
static char *output_at(const CkTree *tree, CkTargets *targets, const char *path)
{
    g_autofree char *real = ck_is_file(path) ? ck_path_resolve(path, NULL) : NULL;
    const char *below = real ? ck_path_below(real, tree->dir) : NULL;
    return below && ck_targets_file_kind(targets, below) != CK_FILE_NOT_BUILT_HERE ? g_strdup(below)
                                                                                   : NULL;
}

/* The value of "NAME=VALUE", as a list of paths. The shell's own folders are none. */
static GStrv split_variable(const char *entry)
{
    const char *equals = strchr(entry, '=');
    const bool is_shells = g_str_has_prefix(entry, "PWD=") || g_str_has_prefix(entry, "OLDPWD=") ||
                           g_str_has_prefix(entry, "_=");
    return g_strsplit(equals && !is_shells ? equals + 1 : "", ":", -1);
}

static void add_output(const CkTree *tree, CkTargets *targets, const char *path, GPtrArray *outputs)
{
    g_autofree char *output = output_at(tree, targets, path);
    if (output)
        ck_strings_add_once(outputs, output);
}

void ck_command_list_built_files(const CkTree *tree, const CkProc *command, GPtrArray *outputs)
{
    g_autoptr(CkTargets) targets = ck_targets_new(tree);
    for (guint i = 1; i < command->argv->len; i++)
        add_output(tree, targets, path_in(command->argv->pdata[i]), outputs);
    g_auto(GStrv) env = ck_proc_environment(command);
    for (char **entry = env; *entry; entry++) {
        g_auto(GStrv) paths = split_variable(*entry);
        for (char **path = paths; *path; path++)
            if (strchr(*path, '/'))
                add_output(tree, targets, *path, outputs);
    }
}

static bool holds_built_file(const Redirection *redirection, const char *dir)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        g_autofree char *output = output_at(redirection->tree, redirection->targets, path);
        if (output)
            return true;
    }
    return false;
}

/* A folder of built files is the ref's even if it has none: to fail is better than to share. */
static char *built_counterpart(const Redirection *redirection, const char *real)
{
    const char *below = ck_path_below(real, redirection->tree->dir);
    if (!below)
        return NULL;
    g_autofree char *theirs = g_build_filename(redirection->ref->tree->dir, below, NULL);
    g_autofree char *output = output_at(redirection->tree, redirection->targets, real);
    const bool is_own =
        output || g_file_test(theirs, G_FILE_TEST_EXISTS) || holds_built_file(redirection, real);
    return is_own ? g_steal_pointer(&theirs) : NULL;
}

/* Such as a kernel that is compiled as the program runs. One that is the same keeps its path, which
 * may be printed in a case's name. */
static char *source_counterpart(const Redirection *redirection, const char *real)
{
    if (!ck_is_file(real) || ck_path_below(real, redirection->tree->dir))
        return NULL;
    g_autofree char *theirs = ck_path_map_apply(redirection->ref->from_user, real);
    if (g_str_equal(theirs, real) || !ck_files_differ(real, theirs))
        return NULL;
    g_autofree char *shown = ck_path_display(real);
    ck_note("%s has changed, so %s runs with its own", shown, redirection->ref->label);
    return g_steal_pointer(&theirs);
}

/* What stands for `path` at the ref. The caller frees it. */
static char *redirect(const Redirection *redirection, const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_strdup(path);
    g_autofree char *real = ck_path_resolve(path, NULL);
    char *theirs = built_counterpart(redirection, real);
    if (!theirs)
        theirs = source_counterpart(redirection, real);
    if (theirs)
        return theirs;
    return redirection->command->dir && !g_path_is_absolute(path) ? g_steal_pointer(&real)
                                                                  : g_strdup(path);
}

/* A bare name such as "test" need not mean the folder of that name. */
static void add_argument(const Redirection *redirection, const char *argument)
{
    const char *path = path_in(argument);
    g_autofree char *theirs =
        strchr(path, '/') || ck_is_file(path) ? redirect(redirection, path) : g_strdup(path);
    ck_proc_addf(redirection->command, "%.*s%s", (int)(path - argument), argument, theirs);
}

/* Variables such as PATH or ROCBLAS_TENSILE_LIBPATH may lead into the user's tree. */
static void redirect_variable(const Redirection *redirection, const char *entry)
{
    g_auto(GStrv) paths = split_variable(entry);
    bool changed = false;
    for (char **path = paths; *path; path++) {
        if (!strchr(*path, '/'))
            continue;
        g_autofree char *ours = *path;
        *path = redirect(redirection, ours);
        changed |= !g_str_equal(*path, ours);
    }
    g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
    g_autofree char *value = g_strjoinv(":", paths);
    if (changed)
        ck_proc_setenv(redirection->command, name, value);
}

CkProc *ck_command_at_ref(const CkTree *tree, const CkRefTree *ref, const CkProc *command,
                          const char *program)
{
    g_autoptr(CkTargets) targets = ck_targets_new(tree);
    const Redirection redirection = {tree, ref, targets, ck_proc_new(program, NULL)};
    g_autofree char *here = ck_path_resolve(".", NULL);
    g_autofree char *dir = built_counterpart(&redirection, here);
    if (dir && ck_is_dir(dir))
        ck_proc_set_dir(redirection.command, dir);
    for (guint i = 0; i < command->env->len; i++)
        g_ptr_array_add(redirection.command->env, g_strdup(command->env->pdata[i]));
    g_auto(GStrv) env = ck_proc_environment(command);
    for (char **entry = env; *entry; entry++)
        redirect_variable(&redirection, *entry);
    for (guint i = 1; i < command->argv->len; i++)
        add_argument(&redirection, command->argv->pdata[i]);
    return redirection.command;
}
