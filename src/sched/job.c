#include "sched/job.h"

#include "base/path.h"
#include "base/text.h"
#include "sched/history.h"
#include "sched/link.h"
#include "tree/launcher.h"

#include <signal.h>
#include <unistd.h>

CkJob *ck_job_new(pid_t ninja_child, const char *source, const char *output, const char *source_dir)
{
    const char *below = source_dir && *source == '/' ? ck_path_below(source, source_dir) : NULL;
    CkJob *job = g_new(CkJob, 1);
    *job = (CkJob){
        .link = -1,
        .loan = -1,
        .ninja_child = ninja_child,
        .name = g_strdup(below ? below : source),
        .output = g_strdup(output),
    };
    return job;
}

/* Until it starts its own command, a child shows that of ninja. */
bool ck_job_lacks_launcher(pid_t ninja, pid_t ninja_child)
{
    g_autofree char *command = ck_process_command(ninja_child);
    const bool is_launcher = strstr(command, "/" CK_LAUNCHER_SCRIPT) ||
                             (g_str_has_prefix(command, "/proc/") && strstr(command, " launch --"));
    if (!*command || is_launcher)
        return false;
    g_autofree char *inherited = ck_process_command(ninja);
    return !g_str_has_prefix(command, inherited);
}

CkJob *ck_job_new_bare(pid_t ninja_child, const char *source_dir)
{
    static const char shell[] = "/bin/sh -c ";
    g_autofree char *line = ck_process_command(ninja_child);
    g_autofree char *command =
        ck_launcher_strip(line + (g_str_has_prefix(line, shell) ? strlen(shell) : 0));
    g_auto(GStrv) arguments = NULL;
    const bool parsed = g_shell_parse_argv(command, NULL, &arguments, NULL);
    /* In a custom command -o may mean anything. */
    const bool names_output = parsed && !g_str_has_prefix(command, "cd ");
    const char *output =
        names_output ? ck_sched_argument_after((const char *const *)arguments, "-o") : NULL;
    const char *source =
        output ? ck_sched_argument_after((const char *const *)arguments, "-c") : NULL;
    const bool compiles = source && *source != '-';
    if (!compiles)
        source = output ? output : command;
    g_autofree char *hash = ck_text_hash((const char *const[]){command}, 1, 16);
    g_autofree char *key = g_strconcat(CK_HISTORY_COMMAND, hash, NULL);
    CkJob *job = ck_job_new(ninja_child, source, output ? output : key, source_dir);
    job->group = ninja_child;
    job->is_inner_build =
        g_regex_match_simple(" --build |-stamp/\\S*-build\\b", command, G_REGEX_RAW, 0);
    job->is_bare_compiler = compiles;
    return job;
}

void ck_job_free(CkJob *job)
{
    ck_fd_close(&job->link);
    ck_fd_close(&job->loan);
    g_free(job->name);
    g_free(job->output);
    g_free(job);
}

CkFootprint ck_job_measure(CkJob *job, double elapsed, double horizon)
{
    CkFootprint footprint = {0};
    if (job->group)
        ck_process_measure(job->group, &footprint);
    if (job->delegate)
        ck_process_measure(job->delegate, &footprint);
    const uint64_t gain = footprint.resident - MIN(footprint.resident, job->demand.size);
    job->demand.growth = (uint64_t)((double)gain * horizon / MAX(elapsed, horizon / 4));
    job->demand.size = footprint.resident;
    /* Of passes side by side, the launcher reports the largest. */
    if (job->loan < 0)
        job->peak = MAX(job->peak, footprint.resident);
    return footprint;
}

void ck_job_signal(const CkJob *job, int number)
{
    /* A ninja within a bare job gives its own jobs groups of their own. */
    const pid_t outside_group = job->demand.restartable ? job->delegate : job->group;
    g_autoptr(GArray) family = outside_group ? ck_process_family(outside_group) : NULL;
    if (job->group)
        kill(-job->group, number);
    for (guint i = 0; family && i < family->len; i++)
        kill(g_array_index(family, pid_t, i), number);
}

/* sccache may make the path absolute. */
static bool writes_output(const char *command, const char *output)
{
    for (const char *at = command; (at = strstr(at + 1, output));)
        if (strchr(" /", at[-1]) && strchr(" ", at[strlen(output)]))
            return true;
    return false;
}

static bool assign_delegate(const GPtrArray *jobs, pid_t compiler, const char *build_dir)
{
    g_autofree char *command = ck_process_command(compiler);
    for (guint i = 0; *command && i < jobs->len; i++) {
        CkJob *job = jobs->pdata[i];
        if (job->chained && job->group && writes_output(command, job->output) &&
            ck_process_works_in(compiler, build_dir)) {
            job->delegate = compiler;
            return true;
        }
    }
    return false;
}

/* A client that compiles by itself, for want of a server, is measured as its job already. */
static bool is_client(const GPtrArray *jobs, pid_t pid)
{
    const pid_t group = getpgid(pid);
    for (guint i = 0; i < jobs->len; i++)
        if (((const CkJob *)jobs->pdata[i])->group == group)
            return true;
    return false;
}

void ck_job_find_delegates(const GPtrArray *jobs, const char *build_dir, double now,
                           CkDelegates *delegates)
{
    if (now >= delegates->next_search) {
        g_clear_pointer(&delegates->servers, g_array_unref);
        delegates->servers = ck_process_find_named("sccache");
        delegates->next_search = now + 0.2;
    }
    for (guint i = 0; i < jobs->len; i++)
        ((CkJob *)jobs->pdata[i])->delegate = 0;
    for (guint i = 0; i < delegates->servers->len; i++) {
        const pid_t server = g_array_index(delegates->servers, pid_t, i);
        g_autoptr(GArray) compilers = is_client(jobs, server) ? NULL : ck_process_children(server);
        for (guint k = 0; compilers && k < compilers->len; k++)
            if (assign_delegate(jobs, g_array_index(compilers, pid_t, k), build_dir))
                delegates->next_search = now + 2;
    }
}
