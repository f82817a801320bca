#include "cmd/profile/program.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "builder/program.h"
#include "cmd/building/options.h"
#include "profile/collect/collect.h"
#include "tree/tools.h"

#include <unistd.h>

enum {
    PROGRAM_OPERAND = 1,
};

/* A file comes first, then a target, then PATH. An argument counts only as a program's file, which
 * a wrapper such as mpirun or env would start. */
static bool is_built_first(const CkTree *tree, const CkArgs *args, guint operand)
{
    const char *word = ck_args_operand(args, operand);
    if (ck_is_file(word)) {
        g_autofree char *path = ck_path_resolve(word, NULL);
        return access(path, X_OK) == 0 && ck_builder_makes_program(tree, path);
    }
    if (operand != PROGRAM_OPERAND)
        return false;
    return ck_builder_makes_program(tree, word) ||
           (!strchr(word, '/') && !ck_is_installed(word) && tree->root &&
            ck_dir_has(tree->root, "CMakeLists.txt"));
}

bool ck_rocprof_needs_tree(CkContext *context)
{
    if (ck_args_has(context->args, "preset"))
        return true;
    const CkTree *tree = ck_context_tree(context, NULL);
    for (guint i = PROGRAM_OPERAND; tree && i < context->args->operands->len; i++)
        if (is_built_first(tree, context->args, i))
            return true;
    return false;
}

/* Sets `*program` if the tree makes the one that is started. */
static bool build_programs(CkContext *context, CkTree *tree, char **program, GError **error)
{
    ck_cmd_note_outer_root(context);
    CkBuildRequest build = {.configure = ck_cmd_configure_request(context)};
    if (!ck_cmd_ninja_request(context, !ck_dry_run(), &build.ninja, error))
        return false;
    for (guint i = PROGRAM_OPERAND; i < context->args->operands->len; i++) {
        if (!is_built_first(tree, context->args, i))
            continue;
        const char *word = ck_args_operand(context->args, i);
        g_autofree char *name = ck_is_file(word) ? ck_path_resolve(word, NULL) : g_strdup(word);
        g_autofree char *built = ck_builder_make_program(tree, &build, name, error);
        if (!built)
            return false;
        if (i == PROGRAM_OPERAND && !ck_is_file(word))
            *program = g_steal_pointer(&built);
    }
    return true;
}

CkProc *ck_rocprof_make_program(CkContext *context, bool launched, GError **error)
{
    const CkArgs *args = context->args;
    const char *name = ck_args_operand(args, PROGRAM_OPERAND);
    g_autofree char *program = NULL;
    CkTree *tree = NULL;
    if (ck_rocprof_needs_tree(context) && (!(tree = ck_context_tree(context, error)) ||
                                           !build_programs(context, tree, &program, error)))
        return NULL;
    if (!program && launched && !ck_is_file(name))
        program = g_strdup(name);
    if (!program && !(program = ck_collect_find_program(name, error)))
        return NULL;
    CkProc *proc = ck_proc_new(program, NULL);
    for (guint i = PROGRAM_OPERAND + 1; i < args->operands->len; i++)
        ck_proc_add(proc, ck_args_operand(args, i), NULL);
    if (tree)
        ck_tree_add_test_environment(tree, proc);
    return proc;
}
