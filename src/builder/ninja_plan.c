#include "builder/ninja_plan.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "host/resources.h"
#include "tree/launcher.h"

#include <sys/stat.h>

/* Its presence is all that it says. */
#define HINTED_MARK CK_TREE_STATE_DIR "/manifest-hinted"
#define HUGE_MANIFEST (256 * CK_MIB)

/* Reads -k and -n as ninja's getopt does, where "-nk0" is both. */
static void read_ninja_options(const GPtrArray *arguments, CkNinjaPlan *plan)
{
    plan->failures_allowed = 1;
    for (guint i = 0; arguments && i < arguments->len; i++) {
        const char *argument = arguments->pdata[i];
        if (argument[0] != '-' || argument[1] == '-')
            continue;
        const size_t flags = strspn(argument + 1, "nv");
        plan->is_dry |= memchr(argument + 1, 'n', flags) != NULL;
        const char *option = argument + 1 + flags;
        if (*option != 'k')
            continue;
        const char *number =
            option[1] || i + 1 == arguments->len ? option + 1 : arguments->pdata[++i];
        const gint64 value = g_ascii_strtoll(number, NULL, 10);
        plan->failures_allowed = (unsigned)CLAMP(value, 0, G_MAXINT);
    }
}

/* Nothing can be held back here, so the number of jobs is all that keeps the build safe. */
static void plan_unscheduled(const CkNinjaRequest *request, CkNinjaPlan *plan)
{
    const unsigned safe = ck_sched_safe_jobs(plan->history, plan->budget.bytes, plan->jobs);
    const bool insisted = request->jobs && !request->memory;
    if (safe < plan->jobs) {
        g_autofree char *budget = ck_format_bytes(plan->budget.bytes);
        plan->remark = g_strdup_printf(
            "ck did not configure this tree, so its jobs cannot wait for memory: "
            "%s %u job%s at once in %s\n'ck build --reconfigure' changes that, and rebuilds all.",
            insisted ? "it is safe to run only" : "running", safe, ck_plural(safe), budget);
    }
    plan->slots = plan->jobs = insisted ? plan->jobs : safe;
}

bool ck_ninja_plan(const CkTree *tree, const CkNinjaRequest *request, CkNinjaPlan *plan,
                   GError **error)
{
    if (!ck_launcher_restore(tree, error))
        return false;
    g_autofree char *history_path = g_build_filename(tree->dir, CK_TREE_HISTORY, NULL);
    g_autoptr(GError) problem = NULL;
    plan->history = ck_history_open(history_path, &problem);
    if (problem)
        ck_warn("%s; building without it", problem->message);
    plan->scheduled = ck_launcher_is_installed(tree);
    plan->budget = ck_budget_new(request->memory);
    plan->jobs = request->jobs ? request->jobs : ck_host_cpus();
    read_ninja_options(request->arguments, plan);
    if (plan->scheduled) {
        plan->jobs = ck_sched_connectable(plan->jobs);
        plan->slots = ck_sched_ninja_slots(plan->history, plan->budget.bytes, plan->jobs);
    } else {
        plan_unscheduled(request, plan);
    }
    return true;
}

void ck_ninja_plan_clear(CkNinjaPlan *plan)
{
    g_clear_pointer(&plan->history, ck_history_free);
    g_clear_pointer(&plan->remark, g_free);
}

/* A value that no option() declares has no type. */
static void hint_on_option(const CkTree *tree, const char *name, const char *what)
{
    static const char *const truths[] = {"ON", "TRUE", "YES", "Y", "1", NULL};
    if (g_strcmp0(g_hash_table_lookup(tree->types, name), "BOOL") != 0)
        return;
    g_autofree char *value = g_ascii_strup(ck_tree_value(tree, name), -1);
    if (g_strv_contains(truths, value))
        ck_note("To leave out this project's %s, configure it with -D%s=OFF", what, name);
}

void ck_ninja_hint_on_manifest(const CkTree *tree)
{
    g_autofree char *path = g_build_filename(tree->dir, "build.ninja", NULL);
    struct stat info;
    if (stat(path, &info) != 0 || (size_t)info.st_size < HUGE_MANIFEST ||
        ck_dir_has(tree->dir, HINTED_MARK))
        return;
    g_autofree char *size = ck_format_bytes((uint64_t)info.st_size);
    ck_note("build.ninja is %s, and ninja reads all of it for every build.", size);
    /* Composable Kernel makes a clang-tidy target for each source, and each lists all the others.
     * Most of those are the generated sources of one library. */
    hint_on_option(tree, "ENABLE_CLANG_CPP_CHECKS", "clang-tidy targets");
    hint_on_option(tree, "BUILD_MHA_LIB", "attention library");
    g_autofree char *mark = g_build_filename(tree->dir, HINTED_MARK, NULL);
    ck_file_write(mark, "format 1\n", -1, NULL);
}
