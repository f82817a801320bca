#include "slurm/command.h"

CkProc *ck_slurm_command(const char *program, const char *cluster)
{
    static const char *const variables[] = {"SLURM_CLUSTERS", "SBATCH_CLUSTERS"};
    CkProc *proc = ck_proc_new(program, NULL);
    for (size_t i = 0; cluster && i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]))
            ck_proc_setenv(proc, variables[i], NULL);
    if (cluster && *cluster)
        ck_proc_addf(proc, "--clusters=%s", cluster);
    return proc;
}

void ck_slurm_unset_defaults(CkProc *proc, const char *prefix)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, prefix))
            ck_proc_setenv(proc, *name, NULL);
}

bool ck_slurm_did_not_answer(const GError *failure)
{
    return g_regex_match_simple("timed out|Unable to contact slurm controller|Zero Bytes were|"
                                "Communication \\w+ failure|Message (send|receive) failure|"
                                "in standby mode|Rate limit exceeded|Connection reset by peer",
                                failure->message, G_REGEX_RAW, 0);
}
