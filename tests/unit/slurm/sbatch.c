#include "base/text.h"
#include "slurm/sbatch_options.h"
#include "slurm/submit.h"

static GPtrArray *split(const char *options)
{
    GPtrArray *arguments = ck_strings_new();
    g_auto(GStrv) parts = ck_split_list(options, " ");
    for (char **part = parts; *part; part++)
        g_ptr_array_add(arguments, g_strdup(*part));
    return arguments;
}

static void test_gres(void)
{
    static const struct {
        const char *variable, *value, *options, *wanted, *gres;
    } cases[] = {
        {"UNRELATED", "1", "--gres-flags=enforce-binding --gpu-bind=closest", NULL, "gpu:1"},
        {"UNRELATED", "1", "--gres nvme:100", NULL, "nvme:100,gpu:1"},
        {"UNRELATED", "1", "--gres=gpumem:8G", "gpu:mi300x:1", "gpumem:8G,gpu:mi300x:1"},
        {"UNRELATED", "1", "--gres=gpu:2 --gres=nvme:1", NULL, "nvme:1,gpu:1"},
        {"UNRELATED", "1", "--gres=nvme:1,gpu:2", NULL, NULL},
        {"UNRELATED", "1", "-OG1", NULL, NULL},
        {"UNRELATED", "1", "-JGEMM", NULL, "gpu:1"},
        {"UNRELATED", "1", "--gpus-per-n=1", NULL, NULL},
        {"UNRELATED", "1", "--tres-per-task=cpu=4,gres/gpu=1", NULL, NULL},
        {"UNRELATED", "1", "--tres-per-task=cpu=4", NULL, "gpu:1"},
        {"SBATCH_GRES", "gpu:mi300x:1", "", NULL, NULL},
        {"SBATCH_GRES", "gpu:mi300x:1", "", "gpu:mi210:1", "gpu:mi210:1"},
        {"SBATCH_GRES", "nvme:100", "", NULL, "nvme:100,gpu:1"},
        {"SBATCH_GPUS_PER_TASK", "mi300x:1", "", NULL, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv(cases[i].variable, cases[i].value, TRUE);
        g_autoptr(GPtrArray) arguments = split(cases[i].options);
        g_autofree char *gres = ck_sbatch_gres(arguments, cases[i].wanted);
        g_assert_cmpstr(gres, ==, cases[i].gres);
        g_unsetenv(cases[i].variable);
    }
}

static void test_refused(void)
{
    static const char *const refused[] = {"-Q",     "--qui",  "-HQ",   "-a0-3",        "--arr=1",
                                          "--wait", "--test", "-Mall", "--cluster a,b"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GPtrArray) arguments = split(refused[i]);
        g_assert_false(ck_sbatch_check(arguments, NULL));
    }
    g_autoptr(GPtrArray) fine =
        split("--qos=Q -qhigh -pWaQ --wait-all-nodes=1 --cluster-constraint=a,b -M far -H");
    g_assert_true(ck_sbatch_check(fine, NULL));
    g_assert_cmpstr(ck_sbatch_value(fine, CK_SBATCH_CLUSTERS), ==, "far");
}

#define FAILED "sbatch: error: Batch job submission failed: "
#define POLICY \
    FAILED "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"

static void test_submit_limits(void)
{
    static const struct {
        const char *said;
        bool is_limit;
    } cases[] = {
        {"sbatch: error: AssocMaxSubmitJobLimit\n" POLICY, true},
        {"sbatch: error: QOSGrpSubmitJobsLimit\n" POLICY, true},
        {POLICY, true},
        {FAILED "Unable to create job record, try again", true},
        {FAILED "MaxJobCount limit reached", true},
        {"sbatch: error: QOSMaxWallDurationPerJobLimit\n" POLICY, false},
        {FAILED "Invalid partition name specified", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(CkProc) sbatch =
            ck_proc_new("sh", "-c", "echo \"$0\" >&2; exit 1", cases[i].said, NULL);
        g_autoptr(GError) error = NULL;
        g_assert_null(ck_slurm_submit(sbatch, &error));
        g_assert_cmpint(g_error_matches(error, CK_ERROR, CK_ERROR_LIMIT), ==, cases[i].is_limit);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "SBATCH_") || g_str_has_prefix(*name, "SLURM_"))
            g_unsetenv(*name);
    g_test_add_func("/slurm/gres", test_gres);
    g_test_add_func("/slurm/refused-options", test_refused);
    g_test_add_func("/slurm/submit-limits", test_submit_limits);
    return g_test_run();
}
