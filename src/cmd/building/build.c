#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "builder/builder.h"
#include "builder/prepare.h"
#include "cli/json/building.h"
#include "cmd/building/options.h"
#include "graph/targets.h"
#include "reftree/changed_targets.h"
#include "testing/name_pattern.h"
#include "tree/check.h"
#include "tree/verify.h"

#include <stdio.h>

static bool list_targets(const CkContext *context, const CkTree *tree, GError **error)
{
    const char *pattern = ck_args_value(context->args, "list");
    if (context->args->operands->len > (pattern ? 0 : 1))
        return ck_fail(error, CK_ERROR_USAGE, "--list takes one pattern at most");
    if (!pattern)
        pattern = ck_args_operand(context->args, 0);
    g_autoptr(GPtrArray) targets =
        ck_tree_check_configured(tree, error) ? ck_graph_targets(tree, error) : NULL;
    if (!targets)
        return false;
    g_autoptr(GPtrArray) found = ck_strings_new();
    for (guint i = 0; i < targets->len; i++)
        if (!pattern || ck_name_resembles(targets->pdata[i], pattern))
            g_ptr_array_add(found, ck_printable(targets->pdata[i]));
    if (found->len == 0 && pattern)
        ck_note("No target matches '%s'", pattern);
    if (ck_context_json(context)) {
        ck_json_print_targets(found);
        return true;
    }
    for (guint i = 0; i < found->len; i++)
        puts(found->pdata[i]);
    return true;
}

/* ninja takes -n together with -v too. */
static bool holds_ninja_back(const CkArgs *args)
{
    return ck_strings_contain(args->operands, "-n") || ck_strings_contain(args->operands, "-nv") ||
           ck_strings_contain(args->operands, "-vn");
}

static bool check_options(const CkArgs *args, GError **error)
{
    static const char *const ninjas[] = {"--quiet", "--version", "--status", NULL};
    for (guint i = 0; i < args->before_dashes; i++) {
        const char *argument = args->operands->pdata[i];
        if (g_str_has_prefix(argument, "--") && !g_strv_contains(ninjas, argument))
            return ck_args_fail_on_unknown(args, argument, error);
    }
    if (holds_ninja_back(args) && (ck_args_has(args, "clean") || ck_args_has(args, "clean-first") ||
                                   ck_args_has(args, "reconfigure")))
        return ck_fail(error, CK_ERROR_USAGE,
                       "-n holds back only ninja, not --clean or --reconfigure\nUse --dry-run.");
    return ck_args_exclusive(args, error, "list", "clean", "changed", NULL) &&
           ck_args_exclusive(args, error, "clean-first", "changed", NULL) &&
           ck_args_exclusive(args, error, "list", "reconfigure", NULL);
}

static bool names_target(const GPtrArray *arguments)
{
    g_autoptr(GPtrArray) targets = ck_ninja_targets_among(arguments);
    return targets->len > 0;
}

/* For ninja, of borrowed strings. As for CMake, targets on the line replace the preset's. */
static GPtrArray *gather_arguments(const CkArgs *args, const CkPreset *preset)
{
    GPtrArray *arguments = ck_args_values(args, "target");
    g_ptr_array_extend(arguments, args->operands, NULL, NULL);
    if (preset && !names_target(arguments))
        g_ptr_array_extend(arguments, preset->targets, NULL, NULL);
    if (preset)
        g_ptr_array_extend(arguments, preset->ninja_arguments, NULL, NULL);
    return arguments;
}

static void apply_preset(const CkArgs *args, const CkPreset *preset, CkBuildRequest *request)
{
    request->cleans_first |= preset->cleans_first && !holds_ninja_back(args);
    request->ninja.verbose |= preset->verbose;
    if (preset->jobs && !ck_args_has(args, "jobs"))
        request->ninja.jobs = preset->jobs;
}

static bool run(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    if (!check_options(args, error))
        return false;
    CkTree *tree = ck_context_tree(context, error);
    if (!tree)
        return false;
    ck_cmd_note_outer_root(context);
    g_autoptr(GPtrArray) arguments = gather_arguments(args, tree->build_preset);
    CkBuildRequest request = {
        .configure = ck_cmd_configure_request(context),
        .ninja.arguments = arguments,
        .cleans_first = ck_args_has(args, "clean") || ck_args_has(args, "clean-first"),
    };
    if (ck_args_has(args, "reconfigure"))
        request.configure.mode = CK_CONFIGURE_REDO;
    if (!ck_cmd_ninja_request(context, ck_context_json(context), &request.ninja, error))
        return false;
    if (tree->build_preset)
        apply_preset(args, tree->build_preset, &request);

    if (ck_args_has(args, "list")) {
        const bool configures = ck_args_has(args, "configure") && !ck_tree_is_configured(tree);
        if (configures && !ck_builder_prepare(tree, &request.configure, error))
            return false;
        return (configures && ck_dry_run()) || list_targets(context, tree, error);
    }
    g_auto(CkNinjaResult) result = {0};
    const bool built =
        ck_args_has(args, "changed")
            ? ck_context_root(context, error) &&
                  ck_build_changed(tree, ck_args_value(args, "changed"), &request, &result, error)
            : ck_builder_make(tree, &request, &result, error);
    if (ck_context_json(context) && (built || result.status) && !ck_dry_run())
        ck_json_print_build(&result);
    return built;
}

static const CkOption options[] = {
    CK_NINJA_OPTIONS,
    {"list", "[PATTERN]", .help = "List the targets, or those that match, and build nothing"},
    {"changed", "[REF]", .help = "Only what the changes since REF can affect",
     .completes = CK_COMPLETE_REFS},
    {"target", "TARGET", .help = "The same as naming it, as for cmake --build",
     .completes = CK_COMPLETE_TARGETS},
    {"config", "TYPE", .help = "Change the tree to this build type first",
     .choices = ck_build_types},
    {"clean", .help = "Remove what was built first"},
    {"clean-first"},
    {"reconfigure", .help = "Remove what CMake and ninja made, and configure again first"},
    {"configure", .help = "Configure the tree if it is not, which is also the default"},
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    {0},
};

const CkCommand ck_cmd_build = {
    .name = "build",
    .operands = "[TARGET|FILE...]",
    .summary = "Build targets with ninja, within a memory budget",
    .details = "Configures the tree first if need be. ninja's own options, such as -k 0 and -n,\n"
               "are passed on. A FILE is compiled; for a header, the cheapest source that\n"
               "includes it.\n"
               "\n"
               "Examples:\n"
               "  ck build test_gemm_fp16\n"
               "  ck build include/gemm/pipeline.hpp\n"
               "  ck build --list 'example_gemm*'\n"
               "  ck build --memory 48G -k 0 tests",
    .options = options,
    .flags = CK_RUNS_IN_TREE | CK_TAKES_JSON | CK_TAKES_DRY_RUN | CK_KEEPS_UNKNOWN_OPTIONS |
             CK_PREFERS_BUILD_PRESET,
    .completes = CK_COMPLETE_TARGETS,
    .run = run,
};
