#include "slurm/submit.h"

#include "base/dry_run.h"
#include "base/text.h"
#include "slurm/sbatch_options.h"

static void lower_to_setting(const char *config, const char *name, unsigned *limit)
{
    const char *found = strstr(config, name);
    if (!found)
        return;
    found += strlen(name);
    const guint64 value = g_ascii_strtoull(found + strspn(found, " ="), NULL, 10);
    *limit = (unsigned)CLAMP(value, 1, *limit);
}

bool ck_slurm_array_limit(const char *cluster, unsigned *limit, GError **error)
{
    g_autoptr(CkProc) scontrol = ck_slurm_command("scontrol", cluster);
    ck_proc_add(scontrol, "show", "config", NULL);
    g_autofree char *config = ck_proc_capture(scontrol, error);
    if (!config)
        return false;
    *limit = G_MAXINT;
    lower_to_setting(config, "\nMaxArraySize", limit);
    lower_to_setting(config, "\nMaxJobCount", limit);
    lower_to_setting(config, "max_array_tasks", limit);
    return true;
}

static bool describes_current_job(const char *name)
{
    static const char *const kept[] = {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS",
                                       "SLURM_HINT", "SLURM_JWT",         NULL};
    return g_str_has_prefix(name, "SLURM_") && !g_strv_contains(kept, name);
}

CkProc *ck_slurm_sbatch_new(const char *cluster)
{
    /* Defaults from the user's profile that would block, or add jobs that nobody follows. */
    static const char *const unfollowable[] = {"SBATCH_WAIT", "SBATCH_ARRAY_INX", NULL};
    CkProc *sbatch = ck_slurm_command("sbatch", cluster);
    ck_proc_add(sbatch, "--parsable", NULL);
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_strv_contains(unfollowable, *name) ||
            (ck_getenv("SLURM_JOB_ID") && describes_current_job(*name)))
            ck_proc_setenv(sbatch, *name, NULL);
    return sbatch;
}

void ck_slurm_add_output(CkProc *sbatch, const char *dir, const char *pattern)
{
    /* A backslash anywhere turns the symbols off, and is then the only thing to escape. */
    g_autoptr(GString) escaped = g_string_new(dir);
    if (g_string_replace(escaped, "\\", "\\\\", 0) > 0)
        ck_proc_add(sbatch, "--open-mode=append", NULL);
    else
        g_string_replace(escaped, "%", "%%", 0);
    ck_proc_addf(sbatch, "--output=%s/%s", escaped->str, pattern);
}

/* Of several --exclude options only the last counts. */
void ck_slurm_add_exclude(CkProc *sbatch, const GPtrArray *options, const char *nodes)
{
    if (!*nodes)
        return;
    const char *given = ck_sbatch_value(options, CK_SBATCH_EXCLUDE) ?: "";
    if (!strchr(given, '/')) /* which names a file of nodes, to which none can be added */
        ck_proc_addf(sbatch, "--exclude=%s%s%s", given, *given ? "," : "", nodes);
}

char *ck_slurm_after_any(const GPtrArray *ids)
{
    g_autofree char *list = ck_strings_join(ids, ":");
    return g_strconcat("afterany:", list, NULL);
}

/* The general line about "job submit limit" also comes with refusals that waiting never cures. It
 * counts only where no limit is named beside it, as before Slurm 18.08. */
static bool is_queue_full(const char *said)
{
    if (g_regex_match_simple("MaxSubmit|GrpSubmit|MaxJobCount|Resource temporarily unavailable|"
                             "Unable to create job record|job queue full",
                             said, G_REGEX_RAW, 0))
        return true;
    return strstr(said, "job submit limit") &&
           !g_regex_match_simple("error: \\w+$", said, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/* The id starts the last line that begins with a digit: a site's filter may print before it. */
static char *read_id(const char *output, GError **error)
{
    g_auto(GStrv) lines = ck_split_list(output, "\n");
    for (guint i = g_strv_length(lines); i-- > 0;)
        if (g_ascii_isdigit(lines[i][0]))
            return g_strndup(lines[i], strspn(lines[i], G_CSET_DIGITS));
    ck_error_set(error, CK_ERROR_FAILED, "sbatch did not print the id of a job");
    return NULL;
}

char *ck_slurm_submit(CkProc *sbatch, GError **error)
{
    if (ck_dry_run())
        return ck_proc_run(sbatch, error) ? g_strdup("JOB") : NULL;
    g_autoptr(GError) refusal = NULL;
    g_autofree char *output = ck_proc_capture(sbatch, &refusal);
    if (output)
        return read_id(output, error);
    if (is_queue_full(refusal->message))
        ck_error_set(error, CK_ERROR_LIMIT, "%s", refusal->message);
    else
        g_propagate_error(error, g_steal_pointer(&refusal));
    return NULL;
}

bool ck_slurm_could_run(CkProc *sbatch, bool *could, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    *could = ck_proc_run_quietly(sbatch, &refusal);
    if (*could)
        return true;
    if (is_queue_full(refusal->message))
        return ck_fail(error, CK_ERROR_LIMIT, "%s", refusal->message);
    return !ck_slurm_did_not_answer(refusal) ||
           ck_fail(error, CK_ERROR_FAILED, "%s", refusal->message);
}

bool ck_slurm_release(const char *cluster, const char *id, const GPtrArray *after, GError **error)
{
    g_autofree char *dependency = ck_slurm_after_any(after);
    g_autoptr(CkProc) update = ck_slurm_command("scontrol", cluster);
    ck_proc_add(update, "update", NULL);
    ck_proc_addf(update, "JobId=%s", id);
    ck_proc_addf(update, "Dependency=%s", dependency);
    g_autoptr(CkProc) release = ck_slurm_command("scontrol", cluster);
    ck_proc_add(release, "release", id, NULL);
    return ck_proc_run_quietly(update, error) && ck_proc_run_quietly(release, error);
}
