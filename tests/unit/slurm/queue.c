#include "slurm/queue.h"

static CkSlurmJob *only_job(const CkSlurmQueue *queue)
{
    g_assert_cmpuint(queue->jobs->len, ==, 1);
    return &g_array_index(queue->jobs, CkSlurmJob, 0);
}

static void test_states(void)
{
    static const struct {
        const char *state_reason_node_partition;
        CkSlurmPhase phase;
        CkSlurmProspect prospect;
    } cases[] = {
        {"RUNNING|None|n1|gpu", CK_SLURM_RUNNING},
        {"COMPLETING|NonZeroExitCode|n1|gpu", CK_SLURM_RUNNING},
        {"FAILED|BadConstraints||gpu", CK_SLURM_ENDED},
        {"SUSPENDED|None|n1|gpu", CK_SLURM_OTHER},
        {"NOT_YET_INVENTED|None||gpu", CK_SLURM_OTHER},
        {"REQUEUE_HOLD|None||gpu", CK_SLURM_HELD},
        {"PENDING|JobHeldAdmin||gpu", CK_SLURM_HELD},
        {"PENDING|JobHoldMaxRequeue||gpu", CK_SLURM_HELD},
        {"PENDING|launch failed requeued held||gpu", CK_SLURM_HELD},
        {"PENDING|QOSUsageThreshold||gpu", CK_SLURM_PENDING},
        {"PENDING|PartitionDown||gpu", CK_SLURM_PENDING},
        {"PENDING|QOSMaxGRESPerUser||gpu", CK_SLURM_PENDING},
        {"PENDING|QOSMaxJobsPerUserLimit||gpu", CK_SLURM_PENDING},
        {"PENDING|AssocGrpGRES||gpu", CK_SLURM_PENDING},
        {"PENDING|AssocMaxJobsLimit||gpu", CK_SLURM_PENDING},
        {"PENDING|PartitionConfig||gpu", CK_SLURM_PENDING, CK_SLURM_IN_DOUBT},
        {"PENDING|InvalidAccount||gpu", CK_SLURM_PENDING, CK_SLURM_IN_DOUBT},
        {"PENDING|PartitionTimeLimit||short,long", CK_SLURM_PENDING, CK_SLURM_IN_DOUBT},
        {"PENDING|PartitionTimeLimit||short", CK_SLURM_PENDING, CK_SLURM_NEVER_STARTS},
        {"PENDING|AssocMaxGRESPerJob||gpu", CK_SLURM_PENDING, CK_SLURM_NEVER_STARTS},
        {"PENDING|QOSMaxWallDurationPerJobLimit||gpu", CK_SLURM_PENDING, CK_SLURM_NEVER_STARTS},
        {"PENDING|QOSMinGRES||gpu", CK_SLURM_PENDING, CK_SLURM_NEVER_STARTS},
        {"PENDING|Job's QOS not permitted to use this partition (gpu allows a,b not c)||gpu",
         CK_SLURM_PENDING, CK_SLURM_NEVER_STARTS},
        {"PENDING|Job's account not permitted to use this partition (a denies b including b)||a,c",
         CK_SLURM_PENDING, CK_SLURM_IN_DOUBT},
        {"PENDING|uid 7 not in group permitted to use this partition (gpu). groups allowed: a||gpu",
         CK_SLURM_PENDING, CK_SLURM_NEVER_STARTS},
        {"PENDING|Job's account not known, so it can't use this partition (gpu allows a)||gpu",
         CK_SLURM_PENDING, CK_SLURM_NEVER_STARTS},
        {"PENDING|License request 'a' is no longer valid, holding job||gpu", CK_SLURM_HELD},
        {"PENDING|DependencyNeverSatisfied||a,b", CK_SLURM_PENDING, CK_SLURM_NEVER_STARTS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(CkSlurmQueue) queue = ck_slurm_queue_new("ck-");
        g_autofree char *line =
            g_strdup_printf("7|0|%s|ck-a", cases[i].state_reason_node_partition);
        g_test_message("%s", line);
        ck_slurm_queue_add_line(queue, line);
        g_assert_cmpint(only_job(queue)->phase, ==, cases[i].phase);
        g_assert_cmpint(ck_slurm_job_prospect(only_job(queue)), ==, cases[i].prospect);
    }
}

/* In whatever order the clusters of a federation list their copies, the one that ran counts. */
static void test_federation(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 50; round++) {
        const bool ended = g_rand_boolean(random);
        const char *lines[] = {
            "7|N/A|REVOKED|None||gpu|ck-a",
            ended ? "7|N/A|COMPLETED|None|n1|gpu|ck-a" : "7|N/A|RUNNING|None|n1|gpu|ck-a",
            ended ? "7|N/A|REVOKED|None||gpu|ck-a" : "7|N/A|PENDING|FedJobLock||gpu|ck-a",
            "8|N/A|PENDING|Priority||gpu|other",
            "8|N/A|PENDING|Resources||gpu|other",
        };
        g_autoptr(CkSlurmQueue) queue = ck_slurm_queue_new("ck-");
        for (int left = G_N_ELEMENTS(lines); left > 0; left--) {
            const int chosen = g_rand_int_range(random, 0, left);
            ck_slurm_queue_add_line(queue, lines[chosen]);
            lines[chosen] = lines[left - 1];
        }
        g_assert_cmpstr(only_job(queue)->state, ==, ended ? "COMPLETED" : "RUNNING");
        g_assert_cmpuint(queue->live, ==, ended ? 1 : 2);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/slurm/states", test_states);
    g_test_add_func("/slurm/federation", test_federation);
    return g_test_run();
}
