#include "base/text.h"
#include "cli/completion.h"
#include "cmd/container/spec_options.h"
#include "cmd/profile/rocprof.h"
#include "cmd/table.h"
#include "container/inventory.h"
#include "graph/targets.h"
#include "project/git_commit.h"
#include "testing/list.h"
#include "tree/presets.h"

#include <stdio.h>

static GPtrArray *list_targets(CkContext *line)
{
    const CkTree *tree = ck_context_tree(line, NULL);
    return tree && ck_tree_is_configured(tree) ? ck_graph_targets(tree, NULL) : NULL;
}

/* Listing tests needs CMake, which the host of a container may lack; targets are the next best. */
static GPtrArray *list_tests(CkContext *line)
{
    const CkTree *tree = ck_context_tree(line, NULL);
    g_autoptr(GPtrArray) tests = tree && ck_tree_is_configured(tree)
                                     ? ck_tests_list(tree, &(CkCtestOptions){0}, NULL)
                                     : NULL;
    if (!tests)
        return list_targets(line);
    GPtrArray *names = ck_strings_new();
    for (guint i = 0; i < tests->len; i++)
        g_ptr_array_add(names, g_strdup(((const CkTest *)tests->pdata[i])->name));
    return names;
}

static GPtrArray *list_presets(CkContext *line)
{
    const char *root = ck_context_root(line, NULL);
    g_autoptr(GPtrArray) presets = root ? ck_presets_load(root, NULL) : NULL;
    GPtrArray *names = ck_strings_new();
    for (guint i = 0; presets && i < presets->len; i++)
        ck_strings_add_once(names, ((const CkPreset *)presets->pdata[i])->name);
    return names;
}

static GPtrArray *list_refs(CkContext *line)
{
    const char *root = ck_context_root(line, NULL);
    return root ? ck_git_list_refs(root) : NULL;
}

static GPtrArray *list_containers(CkContext *line)
{
    g_autoptr(CkSpec) spec = ck_cmd_container_spec(line, NULL, true, NULL);
    const CkEngine *engine = spec ? ck_spec_engine(spec, NULL) : NULL;
    g_autoptr(GPtrArray) containers = engine ? ck_inventory_list(engine, spec->root, NULL) : NULL;
    GPtrArray *names = ck_strings_new();
    for (guint i = 0; containers && i < containers->len; i++)
        g_ptr_array_add(names, g_strdup(((const CkContainer *)containers->pdata[i])->name));
    return names;
}

/* The line so far, so that its --build-dir or --preset counts; failing that, none of it. */
static void parse_line(CkContext *line, const CkCompletions *found, const GPtrArray *arguments)
{
    CkCommand lenient = *found->command;
    lenient.operands = "[ARG...]";
    lenient.flags |= CK_KEEPS_UNKNOWN_OPTIONS;
    g_autofree const char **finished = g_new0(const char *, arguments->len);
    for (guint i = found->command_length; i + 1 < arguments->len; i++)
        finished[i - found->command_length] = arguments->pdata[i];
    line->command = found->command;
    line->args = ck_args_parse(&lenient, finished, NULL);
    if (!line->args)
        line->args = ck_args_parse(&lenient, (const char *const[]){NULL}, NULL);
}

static GPtrArray *list_names(const CkContext *context, const CkCompletions *found)
{
    static GPtrArray *(*const listers[])(CkContext *) = {
        [CK_COMPLETE_TARGETS] = list_targets,
        [CK_COMPLETE_TESTS] = list_tests,
        [CK_COMPLETE_PRESETS] = list_presets,
        [CK_COMPLETE_CONTAINERS] = list_containers,
        [CK_COMPLETE_PROFILES] = ck_rocprof_profile_names,
        [CK_COMPLETE_REFS] = list_refs,
    };
    if (!listers[found->further])
        return NULL;
    g_auto(CkContext) line = {.invoked_as = context->invoked_as};
    parse_line(&line, found, context->args->operands);
    return listers[found->further](&line);
}

static void print_matches(const GPtrArray *choices, const char *start)
{
    for (guint i = 0; choices && i < choices->len; i++)
        if (g_str_has_prefix(choices->pdata[i], start) && !strpbrk(choices->pdata[i], "\n\r\033"))
            puts(choices->pdata[i]);
}

static bool run(CkContext *context, GError **error G_GNUC_UNUSED)
{
    const GPtrArray *arguments = context->args->operands;
    const CkCompletions found = ck_completion_find(ck_command_table(), arguments);
    g_autoptr(GPtrArray) choices = found.choices;
    g_autoptr(GPtrArray) names = list_names(context, &found);
    /* A run, a target or a baseline may also be given as a path. */
    const bool files = found.further == CK_COMPLETE_FILES ||
                       found.further == CK_COMPLETE_PROFILES ||
                       found.further == CK_COMPLETE_TARGETS || found.further == CK_COMPLETE_REFS;
    puts(files ? "files" : found.further == CK_COMPLETE_FOLDERS ? "folders" : "words");
    print_matches(choices, arguments->pdata[arguments->len - 1]);
    print_matches(names, arguments->pdata[arguments->len - 1]);
    return true;
}

const CkCommand ck_internal_complete = {
    .name = "complete",
    .operands = "ARG...",
    .summary = "List what can complete the last argument, after what else to offer if none does",
    .flags = CK_HIDDEN,
    .run = run,
};
