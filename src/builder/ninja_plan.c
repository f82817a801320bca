#include "builder/ninja_plan.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "host/resources.h"

#include <sys/stat.h>
#include <unistd.h>

/* Files whose presence is all that they say. */
#define OVERRIDDEN_MARK CK_TREE_STATE_DIR "/launcher-overridden"
#define HINTED_MARK CK_TREE_STATE_DIR "/manifest-hinted"
#define HUGE_MANIFEST (256 * CK_MIB)

static void set_mark(const char *build_dir, const char *mark)
{
    g_autofree char *path = g_build_filename(build_dir, mark, NULL);
    ck_file_write(path, "format 1\n", -1, NULL);
}

static unsigned read_failures_allowed(const GPtrArray *arguments)
{
    unsigned allowed = 1;
    for (guint i = 0; arguments && i < arguments->len; i++) {
        const char *argument = arguments->pdata[i];
        if (!g_str_has_prefix(argument, "-k"))
            continue;
        const char *number =
            argument[2] || i + 1 == arguments->len ? argument + 2 : arguments->pdata[i + 1];
        const gint64 value = g_ascii_strtoll(number, NULL, 10);
        allowed = (unsigned)CLAMP(value, 0, G_MAXINT);
    }
    return allowed;
}

/* Nothing can be held back here, so the number of jobs is all that keeps the build safe. */
static void plan_unscheduled(const CkNinjaRequest *request, CkNinjaPlan *plan)
{
    const unsigned safe = ck_sched_safe_jobs(plan->history, plan->budget.bytes, plan->jobs);
    const bool insisted = request->jobs && !request->memory;
    if (safe < plan->jobs) {
        g_autofree char *budget = ck_format_bytes(plan->budget.bytes);
        plan->remark = g_strdup_printf(
            "%s, so its jobs cannot wait for memory: %s %u job%s at once in %s%s",
            plan->overridden ? "This project sets its own compiler launcher"
                             : "ck did not configure this tree",
            insisted ? "it is safe to run only" : "running", safe, ck_plural(safe), budget,
            plan->overridden ? "" : "\n'ck build --reconfigure' changes that, and rebuilds all.");
    }
    plan->slots = plan->jobs = insisted ? plan->jobs : safe;
}

bool ck_ninja_plan(const CkTree *tree, const CkNinjaRequest *request, CkNinjaPlan *plan,
                   GError **error)
{
    if (!ck_launcher_inspect(tree, &plan->launcher, error))
        return false;
    g_autofree char *history_path = g_build_filename(tree->dir, CK_TREE_HISTORY, NULL);
    g_autoptr(GError) problem = NULL;
    plan->history = ck_history_open(history_path, &problem);
    if (problem)
        ck_warn("%s; building without it", problem->message);
    plan->overridden = plan->launcher.installed && ck_dir_has(tree->dir, OVERRIDDEN_MARK);
    plan->budget = ck_budget_new(request->memory);
    plan->jobs = request->jobs ? request->jobs : ck_host_cpus();
    plan->failures_allowed = read_failures_allowed(request->arguments);
    if (plan->launcher.installed && !plan->overridden) {
        plan->jobs = ck_sched_connectable(plan->jobs);
        plan->slots = ck_sched_ninja_slots(plan->history, plan->budget.bytes, plan->jobs);
    } else {
        plan_unscheduled(request, plan);
    }
    return true;
}

void ck_ninja_plan_clear(CkNinjaPlan *plan)
{
    ck_launcher_state_clear(&plan->launcher);
    g_clear_pointer(&plan->history, ck_history_free);
    g_clear_pointer(&plan->remark, g_free);
}

void ck_ninja_plan_learn(const CkNinjaPlan *plan, const char *build_dir, bool launched)
{
    if (launched && plan->overridden) {
        g_autofree char *path = g_build_filename(build_dir, OVERRIDDEN_MARK, NULL);
        unlink(path);
    } else if (!launched && !plan->overridden && plan->launcher.installed) {
        set_mark(build_dir, OVERRIDDEN_MARK);
        ck_warn("this project sets its own compiler launcher, so ck cannot make its jobs wait for "
                "memory, and will run fewer at once if memory is short.\n"
                "Have it set CMAKE_<LANG>_COMPILER_LAUNCHER only when that is empty.");
    }
}

void ck_ninja_hint_on_manifest(const char *build_dir)
{
    g_autofree char *path = g_build_filename(build_dir, "build.ninja", NULL);
    struct stat info;
    if (stat(path, &info) != 0 || (size_t)info.st_size < HUGE_MANIFEST ||
        ck_dir_has(build_dir, HINTED_MARK))
        return;
    g_autofree char *size = ck_format_bytes((uint64_t)info.st_size);
    ck_note("build.ninja is %s, and ninja reads all of it for every build.\n"
            "The usual cause is a clang-tidy target for each source file. In Composable Kernel,\n"
            "'ck configure -DENABLE_CLANG_CPP_CHECKS=OFF' leaves those out.",
            size);
    set_mark(build_dir, HINTED_MARK);
}
