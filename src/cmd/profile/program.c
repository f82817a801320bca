#include "cmd/profile/program.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "base/text.h"
#include "builder/named_programs.h"
#include "builder/program.h"
#include "cmd/building/options.h"
#include "profile/collect/collect.h"
#include "tree/tools.h"

enum {
    PROGRAM_OPERAND = 1,
};

/* A file comes first, then a target, then PATH. */
static bool names_target(const CkTree *tree, const char *argument)
{
    if (ck_is_file(argument))
        return false;
    return ck_builder_makes_program(tree, argument) ||
           (!strchr(argument, '/') && !ck_is_installed(argument) && tree->root &&
            ck_dir_has(tree->root, "CMakeLists.txt"));
}

/* The files that the command may start, but for a target's. */
static GPtrArray *list_programs(const CkTree *tree, const CkArgs *args)
{
    GPtrArray *paths = ck_strings_new();
    for (guint i = PROGRAM_OPERAND; i < args->operands->len; i++)
        if (i > PROGRAM_OPERAND || !names_target(tree, ck_args_operand(args, i)))
            ck_programs_named_by(ck_args_operand(args, i), paths);
    return paths;
}

/* The tree that the command would work in if it named no program. */
static CkTree *open_own_tree(CkContext *context)
{
    const CkTreeOptions options = ck_context_tree_options(context);
    return ck_context_tree(context, NULL) ? ck_tree_open(&options, NULL) : NULL;
}

bool ck_rocprof_needs_tree(CkContext *context)
{
    const CkTree *tree = ck_context_tree(context, NULL);
    const CkArgs *args = context->args;
    if (ck_args_has(args, "preset"))
        return true;
    if (!tree || args->operands->len <= PROGRAM_OPERAND)
        return false;
    if (names_target(tree, ck_args_operand(args, PROGRAM_OPERAND)))
        return true;
    g_autoptr(GPtrArray) paths = list_programs(tree, args);
    for (guint i = 0; i < paths->len; i++) {
        if (ck_builder_makes_program(tree, paths->pdata[i]))
            return true;
        g_autoptr(CkTree) other = ck_program_tree(tree->root, paths->pdata[i]);
        if (other && ck_builder_makes_program(other, paths->pdata[i])) {
            /* The command runs where this tree lives. */
            ck_tree_free(context->tree);
            context->tree = g_steal_pointer(&other);
            return true;
        }
    }
    return false;
}

/* Options and settings configure `own` alone. The project's other trees are built as they are. */
static bool build_file(CkTree *own, const CkBuildRequest *request, const char *path,
                       GPtrArray *own_built, GError **error)
{
    const bool is_own = ck_builder_makes_program(own, path);
    g_autoptr(CkTree) other = is_own ? NULL : ck_program_tree(own->root, path);
    if (other && !ck_tree_is_for_ninja(other))
        return ck_program_make(other, path, error);
    if (!is_own && !(other && ck_builder_makes_program(other, path)))
        return true;
    const CkBuildRequest as_it_is = {.ninja = request->ninja};
    g_autofree char *built = is_own ? ck_builder_make_program(own, request, path, error)
                                    : ck_builder_make_program(other, &as_it_is, path, error);
    if (built && is_own)
        g_ptr_array_add(own_built, g_strdup(built));
    return built != NULL;
}

/* Sets `*program` if the command starts with a target. Adds to `built` the programs of `tree`. */
static bool build_programs(CkContext *context, CkTree *tree, CkBuildRequest *build, char **program,
                           GPtrArray *built, GError **error)
{
    build->configure = ck_cmd_configure_request(context);
    if (!ck_cmd_ninja_request(context, !ck_dry_run(), &build->ninja, error))
        return false;
    const char *name = ck_args_operand(context->args, PROGRAM_OPERAND);
    if (names_target(tree, name) && !(*program = ck_builder_make_program(tree, build, name, error)))
        return false;
    if (*program)
        g_ptr_array_add(built, g_strdup(*program));
    g_autoptr(GPtrArray) paths = list_programs(tree, context->args);
    for (guint i = 0; i < paths->len; i++)
        if (!build_file(tree, build, paths->pdata[i], built, error))
            return false;
    return true;
}

void ck_profiled_program_clear(CkProfiledProgram *program)
{
    g_clear_pointer(&program->command, ck_proc_free);
    g_clear_pointer(&program->deps, ck_runtime_deps_free);
    g_clear_pointer(&program->tree, ck_tree_free);
}

bool ck_rocprof_make_program(CkContext *context, bool launched, CkProfiledProgram *made,
                             GError **error)
{
    const CkArgs *args = context->args;
    const char *name = ck_args_operand(args, PROGRAM_OPERAND);
    g_autofree char *program = NULL;
    const CkTree *tree = NULL;
    if (ck_rocprof_needs_tree(context) && !(tree = ck_context_tree(context, error)))
        return false;
    if (tree)
        ck_cmd_note_outer_root(context);
    made->tree = open_own_tree(context);
    CkBuildRequest build = {0};
    g_autoptr(GPtrArray) built = ck_strings_new();
    if (made->tree && !build_programs(context, made->tree, &build, &program, built, error))
        return false;
    if (!program && launched && !ck_is_file(name))
        program = g_strdup(name);
    if (!program && !(program = ck_collect_find_program(name, error)))
        return false;
    made->command = ck_proc_new(program, NULL);
    for (guint i = PROGRAM_OPERAND + 1; i < args->operands->len; i++)
        ck_proc_add(made->command, ck_args_operand(args, i), NULL);
    if (tree)
        ck_tree_add_test_environment(tree, made->command);
    g_autofree char *line = ck_shell_join(made->command->argv);
    made->deps = ck_runtime_deps_new(made->tree, &build.ninja, built, line, error);
    if (made->deps)
        ck_runtime_deps_add_command(made->deps, made->command->argv);
    return made->deps != NULL;
}
