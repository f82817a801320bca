#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/signals.h"
#include "base/text.h"
#include "cmd/building/ninja_options.h"
#include "cmd/building/tree_options.h"
#include "testing/name_pattern.h"
#include "tree/check.h"

#include <stdio.h>
#include <unistd.h>

static bool list_targets(const CkContext *context, const char *build_dir, GError **error)
{
    const char *pattern = ck_args_value(context->args, "list");
    if (context->args->operands->len > (pattern ? 0 : 1))
        return ck_fail(error, CK_ERROR_USAGE, "--list takes one pattern at most");
    if (!pattern)
        pattern = ck_args_operand(context->args, 0);
    g_autoptr(GPtrArray) targets =
        ck_cmd_tree_require(build_dir, error) ? ck_tree_targets(build_dir, error) : NULL;
    if (!targets)
        return false;
    g_autoptr(GPtrArray) found = ck_strings_new();
    for (guint i = 0; i < targets->len; i++)
        if (!pattern || ck_name_resembles(targets->pdata[i], pattern))
            g_ptr_array_add(found, ck_printable(targets->pdata[i]));
    if (found->len == 0 && pattern)
        ck_note("No target matches '%s'", pattern);
    if (ck_context_json(context)) {
        g_autoptr(CkJson) json = ck_json_new_object();
        ck_json_add_strings(json, "targets", found);
        ck_json_print(json);
        return true;
    }
    for (guint i = 0; i < found->len; i++)
        puts(found->pdata[i]);
    return true;
}

static bool build(const CkContext *context, const CkNinjaRequest *request, GError **error)
{
    g_autoptr(CkJson) json = ck_context_json(context) ? ck_json_new_object() : NULL;
    g_auto(CkNinjaResult) result = {0};
    const bool built = ck_ninja_run(request, json, &result, error);
    if (result.unknown_target)
        ck_cmd_suggest_targets(request->build_dir, result.unknown_target, error);
    if (json && !ck_dry_run())
        ck_json_print(json);
    return built;
}

/* Of borrowed strings: the words that are neither ninja's options nor CMake's targets. */
static GPtrArray *find_other_words(const CkArgs *args, const char *build_dir)
{
    GPtrArray *words = g_ptr_array_new();
    g_autoptr(GPtrArray) targets = ck_tree_targets(build_dir, NULL);
    for (guint i = 0; targets && i < args->operands->len; i++) {
        const char *word = args->operands->pdata[i];
        if (*word == '-')
            i += strlen(word) == 2 && strchr("dfklwtC", word[1]);
        else if (!ck_strings_contain(targets, word))
            g_ptr_array_add(words, (gpointer)word);
    }
    return words;
}

/* Hours of work must not go for a target that was mistyped. A tree that cannot bring itself up to
 * date tells nothing. The caller holds the tree's lock. */
static bool check_targets(const CkArgs *args, const char *build_dir, GError **error)
{
    g_autoptr(GPtrArray) words = find_other_words(args, build_dir);
    if (words->len == 0 || ck_dry_run())
        return true;
    g_autoptr(CkProc) regenerate = ck_proc_new("ninja", "-C", build_dir, "build.ninja", NULL);
    g_autofree char *output =
        ck_dir_has(build_dir, "CMakeCache.txt") ? ck_proc_capture(regenerate, NULL) : g_strdup("");
    for (guint i = 0; output && i < words->len; i++) {
        const char *word = words->pdata[i];
        g_autoptr(CkProc) query = ck_proc_new("ninja", "-C", build_dir, "-t", "query", word, NULL);
        g_autofree char *answer = ck_proc_capture(query, NULL);
        if (answer || ck_signals_caught())
            continue;
        ck_error_set(error, CK_ERROR_NOT_FOUND, "unknown target '%s', so nothing was removed",
                     word);
        ck_cmd_suggest_targets(build_dir, word, error);
        return false;
    }
    return ck_signals_check(error);
}

/* The old tree knows the new one's targets only if it works, and nothing is asked to change. */
static bool check_before_reconfigure(CkContext *context, const char *build_dir, CkFd *lock,
                                     GError **error)
{
    const CkConfigureRequest request = ck_cmd_configure_request(context, build_dir);
    if (request.asked.gpu || request.asked.dtypes || request.asked.build_type ||
        (request.preset && !request.preset_is_default) ||
        ck_cmd_tree_has_other_preset(context, build_dir) || ck_tree_is_from_other_side(build_dir) ||
        !ck_cmd_tree_is_usable(context, build_dir, NULL) || context->args->operands->len == 0)
        return true;
    if (!ck_tree_lock(build_dir, lock, error))
        return false;
    if (check_targets(context->args, build_dir, error))
        return true;
    ck_error_hint(error, "If only a new tree has it, run 'ck configure --reconfigure' first.");
    return false;
}

static bool check_options(const CkArgs *args, GError **error)
{
    static const char *const ninjas[] = {"--quiet", "--version", "--status", NULL};
    for (guint i = 0; i < args->before_dashes; i++) {
        const char *word = args->operands->pdata[i];
        if (g_str_has_prefix(word, "--") && !g_strv_contains(ninjas, word))
            return ck_args_fail_on_unknown(args, word, error);
    }
    if (ck_strings_contain(args->operands, "-n") &&
        (ck_args_has(args, "clean") || ck_args_has(args, "reconfigure")))
        return ck_fail(error, CK_ERROR_USAGE,
                       "-n holds back only ninja, not --clean or --reconfigure\nUse --dry-run.");
    return ck_args_exclusive(args, error, "list", "clean", NULL) &&
           ck_args_exclusive(args, error, "list", "reconfigure", NULL);
}

static bool run(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    if (!check_options(args, error))
        return false;
    g_autofree char *build_dir = ck_cmd_tree_dir(context, error);
    CkNinjaRequest request = {.build_dir = build_dir, .words = args->operands};
    if (!build_dir || !ck_ninja_read_options(context, &request, error))
        return false;
    const bool lists = ck_args_has(args, "list");
    if (lists && (ck_tree_is_configured(build_dir) || !ck_args_has(args, "configure")))
        return list_targets(context, build_dir, error);

    const bool afresh = ck_args_has(args, "reconfigure");
    const bool cleans = ck_args_has(args, "clean") && !afresh && ck_tree_is_configured(build_dir);
    g_auto(CkFd) lock = -1;
    if ((afresh && !check_before_reconfigure(context, build_dir, &lock, error)) ||
        !ck_cmd_tree_prepare(context, build_dir, afresh ? CK_CONFIGURE_REDO : CK_CONFIGURE_UPDATE,
                             &lock, error))
        return false;
    if (lists)
        return ck_dry_run() || list_targets(context, build_dir, error);
    if (cleans && !(check_targets(args, build_dir, error) &&
                    ck_tree_clean(build_dir, request.to_stderr, error)))
        return false;
    return build(context, &request, error);
}

static const CkOption options[] = {
    CK_NINJA_OPTIONS,
    {"list", "[PATTERN]", .help = "List the targets, or those that match, and build nothing"},
    {"clean", .help = "Remove what was built first"},
    {"reconfigure", .help = "Remove the build tree and configure it again first"},
    {"configure", .help = "Configure the tree if it is not, which is also the default"},
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    {0},
};

const CkCommand ck_cmd_build = {
    .name = "build",
    .operands = "[TARGET...]",
    .summary = "Build targets with ninja, within the memory there is",
    .details = "Configures the tree first if need be. ninja's own options, such as -k 0 and -n,\n"
               "are passed on.\n"
               "\n"
               "Examples:\n"
               "  ck build test_gemm_fp16\n"
               "  ck build --list 'example_gemm*'\n"
               "  ck build --memory 48G -k 0 tests",
    .options = options,
    .flags = CK_RUNS_IN_TREE | CK_TAKES_JSON | CK_TAKES_DRY_RUN | CK_KEEPS_UNKNOWN_OPTIONS,
    .completes = CK_COMPLETE_TARGETS,
    .run = run,
    .build_dir = ck_cmd_tree_dir,
};
