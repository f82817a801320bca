#include "slurm/queue.h"

#include "base/text.h"
#include "slurm/command.h"

#include <unistd.h>

enum {
    FIELD_ID,
    FIELD_INDEX,
    FIELD_STATE,
    FIELD_REASON,
    FIELD_NODE,
    FIELD_PARTITION,
    FIELD_NAME,
    FIELD_COUNT
};

/* Most holds show only in the reason: "JobHeldUser", "launch failed requeued held". */
static bool tells_of_hold(const char *reason)
{
    return strstr(reason, "Held") || strstr(reason, "held") || strstr(reason, "JobHold") ||
           g_str_has_suffix(reason, "holding job") || g_str_equal(reason, "ReservationDeleted") ||
           g_str_equal(reason, "ReservationInvalid");
}

static CkSlurmPhase phase_of(const char *state, const char *reason)
{
    static const char *const ended[] = {"BOOT_FAIL", "CANCELLED", "COMPLETED",     "DEADLINE",
                                        "FAILED",    "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED",
                                        "TIMEOUT",   NULL};
    static const char *const running[] = {"RUNNING",   "COMPLETING", "RESIZING",
                                          "SIGNALING", "STAGE_OUT",  NULL};
    static const char *const held[] = {"REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT", NULL};
    if (g_strv_contains(ended, state))
        return CK_SLURM_ENDED;
    if (g_strv_contains(running, state))
        return CK_SLURM_RUNNING;
    if (g_strv_contains(held, state))
        return CK_SLURM_HELD;
    if (!g_str_equal(state, "PENDING"))
        return CK_SLURM_OTHER;
    return tells_of_hold(reason) ? CK_SLURM_HELD : CK_SLURM_PENDING;
}

CkSlurmProspect ck_slurm_job_prospect(const CkSlurmJob *job)
{
    if (job->phase != CK_SLURM_PENDING)
        return CK_SLURM_MAY_START;
    if (g_str_equal(job->reason, "DependencyNeverSatisfied"))
        return CK_SLURM_NEVER_STARTS;
    /* The controller says these while it has no list of accounts, and then starts the job. */
    if (g_str_equal(job->reason, "InvalidAccount") || g_str_equal(job->reason, "InvalidQOS"))
        return CK_SLURM_IN_DOUBT;
    /* At submission this stands for any of the partition's objections, until the scheduler looks.
     */
    if (g_str_equal(job->reason, "PartitionConfig"))
        return CK_SLURM_IN_DOUBT;
    /* Limits on one job, unlike those on a user or group, do not depend on what else runs. Since
     * 18.08, squeue says in a sentence that a partition does not admit an account, QOS or group. */
    if (!strstr(job->reason, " use this partition") &&
        !ck_regex_matches("^(Partition(NodeLimit|TimeLimit)|BadConstraints|(QOS|Account)NotAllowed|"
                          "MaxMemPerLimit|QOSMin\\w+|(QOS|Assoc)Max\\w+Per(Job|Node)(Limit)?)$",
                          job->reason))
        return CK_SLURM_MAY_START;
    /* Of several partitions, the reason may hold for only the last one that was tried. */
    return strchr(job->partition, ',') ? CK_SLURM_IN_DOUBT : CK_SLURM_NEVER_STARTS;
}

CkSlurmQueue *ck_slurm_queue_new(const char *prefix)
{
    CkSlurmQueue *queue = g_new0(CkSlurmQueue, 1);
    queue->jobs = g_array_new(FALSE, FALSE, sizeof(CkSlurmJob));
    queue->strings = g_string_chunk_new(1024);
    queue->positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    queue->prefix = g_string_chunk_insert(queue->strings, prefix);
    return queue;
}

/* A federation has a copy of a job on each cluster that may run it. Once one has begun, the others
 * are REVOKED, or soon will be. */
static bool supersedes(const CkSlurmJob *job, const CkSlurmJob *copy)
{
    if (g_str_equal(job->state, "REVOKED"))
        return false;
    return g_str_equal(copy->state, "REVOKED") || copy->phase == CK_SLURM_ENDED ||
           job->phase == CK_SLURM_RUNNING;
}

void ck_slurm_queue_add_line(CkSlurmQueue *queue, const char *line)
{
    g_auto(GStrv) fields = g_strsplit(line, "|", FIELD_COUNT);
    if (g_strv_length(fields) < FIELD_COUNT)
        return;
    GStringChunk *strings = queue->strings;
    const CkSlurmJob job = {
        .id = g_string_chunk_insert_const(strings, fields[FIELD_ID]),
        .index = (unsigned)g_ascii_strtoull(fields[FIELD_INDEX], NULL, 10),
        .phase = phase_of(fields[FIELD_STATE], fields[FIELD_REASON]),
        .state = g_string_chunk_insert_const(strings, fields[FIELD_STATE]),
        .reason = g_string_chunk_insert_const(strings, fields[FIELD_REASON]),
        .node = g_string_chunk_insert_const(strings, fields[FIELD_NODE]),
        .partition = g_string_chunk_insert_const(strings, fields[FIELD_PARTITION]),
        .name = g_string_chunk_insert_const(strings, fields[FIELD_NAME]),
    };
    const bool live = job.phase != CK_SLURM_ENDED;
    g_autofree char *key = g_strdup_printf("%s_%u", job.id, job.index);
    if (!g_str_has_prefix(job.name, queue->prefix)) {
        if (live && !g_str_equal(job.state, "REVOKED") &&
            !g_hash_table_contains(queue->positions, key)) {
            g_hash_table_insert(queue->positions, g_steal_pointer(&key), NULL);
            queue->live++;
        }
        return;
    }
    const guint position = GPOINTER_TO_UINT(g_hash_table_lookup(queue->positions, key));
    if (!position) {
        g_array_append_val(queue->jobs, job);
        g_hash_table_insert(queue->positions, g_steal_pointer(&key),
                            GUINT_TO_POINTER(queue->jobs->len));
        queue->live += live;
        return;
    }
    CkSlurmJob *copy = &g_array_index(queue->jobs, CkSlurmJob, position - 1);
    if (supersedes(&job, copy)) {
        queue->live = queue->live + live - (copy->phase != CK_SLURM_ENDED);
        *copy = job;
    }
}

static void read_job(const char *line, void *queue)
{
    ck_slurm_queue_add_line(queue, line);
}

CkSlurmQueue *ck_slurm_queue_read(const char *cluster, const char *prefix, GError **error)
{
    g_autoptr(CkSlurmQueue) queue = ck_slurm_queue_new(prefix);
    g_autoptr(CkProc) squeue = ck_slurm_command("squeue", cluster);
    ck_proc_add(squeue, "--noheader", "--all", "--array", "--sibling", "--states=all",
                "--format=%F|%K|%T|%r|%N|%P|%j", NULL);
    ck_proc_addf(squeue, "--user=%u", getuid());
    ck_slurm_unset_defaults(squeue, "SQUEUE_");
    if (!ck_proc_capture_lines(squeue, read_job, queue, error))
        return NULL;
    return g_steal_pointer(&queue);
}

void ck_slurm_queue_free(CkSlurmQueue *queue)
{
    g_array_unref(queue->jobs);
    g_hash_table_unref(queue->positions);
    g_string_chunk_free(queue->strings);
    g_free(queue);
}

static bool cancel(const char *cluster, const char *filter, const GPtrArray *ids, GError **error)
{
    g_autoptr(CkProc) scancel = ck_slurm_command("scancel", cluster);
    ck_proc_add(scancel, "--quiet", filter, NULL);
    ck_proc_add_all(scancel, ids);
    ck_slurm_unset_defaults(scancel, "SCANCEL_");
    return ids->len == 0 || ck_proc_run_quietly(scancel, error);
}

bool ck_slurm_cancel(const char *cluster, const GPtrArray *ids, GError **error)
{
    return cancel(cluster, NULL, ids, error);
}

bool ck_slurm_cancel_pending(const char *cluster, const GPtrArray *ids, GError **error)
{
    return cancel(cluster, "--state=PENDING", ids, error);
}
