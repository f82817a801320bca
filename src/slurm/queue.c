#include "slurm/queue.h"

#include "base/proc.h"
#include "base/text.h"

#include <unistd.h>

enum {
    FIELD_ID,
    FIELD_INDEX,
    FIELD_STATE,
    FIELD_REASON,
    FIELD_NODE,
    FIELD_NAME,
    FIELD_COUNT
};

static CkSlurmPhase phase_of(const char *state)
{
    static const char *const ended[] = {
        "BOOT_FAIL",     "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL",
        "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",   "TIMEOUT",  NULL};
    if (g_strv_contains(ended, state))
        return CK_SLURM_ENDED;
    return g_str_equal(state, "PENDING") ? CK_SLURM_PENDING : CK_SLURM_RUNNING;
}

CkSlurmQueue *ck_slurm_queue_new(const char *prefix)
{
    CkSlurmQueue *queue = g_new0(CkSlurmQueue, 1);
    queue->jobs = g_array_new(FALSE, FALSE, sizeof(CkSlurmJob));
    queue->strings = g_string_chunk_new(1024);
    queue->prefix = g_string_chunk_insert(queue->strings, prefix);
    return queue;
}

void ck_slurm_queue_add_line(CkSlurmQueue *queue, const char *line)
{
    g_auto(GStrv) fields = g_strsplit(line, "|", FIELD_COUNT);
    if (g_strv_length(fields) < FIELD_COUNT)
        return;
    const CkSlurmPhase phase = phase_of(fields[FIELD_STATE]);
    queue->live += phase != CK_SLURM_ENDED;
    if (!g_str_has_prefix(fields[FIELD_NAME], queue->prefix))
        return;
    GStringChunk *strings = queue->strings;
    const CkSlurmJob job = {
        .id = g_string_chunk_insert_const(strings, fields[FIELD_ID]),
        .index = (unsigned)g_ascii_strtoull(fields[FIELD_INDEX], NULL, 10),
        .phase = phase,
        .state = g_string_chunk_insert_const(strings, fields[FIELD_STATE]),
        .reason = g_string_chunk_insert_const(strings, fields[FIELD_REASON]),
        .node = g_string_chunk_insert_const(strings, fields[FIELD_NODE]),
        .name = g_string_chunk_insert_const(strings, fields[FIELD_NAME]),
    };
    g_array_append_val(queue->jobs, job);
}

static void read_job(const char *line, void *queue)
{
    ck_slurm_queue_add_line(queue, line);
}

/* Defaults from the user's profile, such as SQUEUE_PARTITION, would hide jobs. */
static void unset_defaults(CkProc *proc, const char *prefix)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, prefix))
            ck_proc_setenv(proc, *name, NULL);
}

CkSlurmQueue *ck_slurm_queue_read(const char *prefix, GError **error)
{
    g_autoptr(CkSlurmQueue) queue = ck_slurm_queue_new(prefix);
    g_autoptr(CkProc) squeue = ck_proc_new("squeue", "--noheader", "--all", "--array",
                                           "--states=all", "--format=%F|%K|%T|%r|%N|%j", NULL);
    ck_proc_addf(squeue, "--user=%u", getuid());
    unset_defaults(squeue, "SQUEUE_");
    if (!ck_proc_capture_lines(squeue, read_job, queue, error))
        return NULL;
    return g_steal_pointer(&queue);
}

void ck_slurm_queue_free(CkSlurmQueue *queue)
{
    g_array_unref(queue->jobs);
    g_string_chunk_free(queue->strings);
    g_free(queue);
}

bool ck_slurm_cancel(const GPtrArray *ids, GError **error)
{
    g_autoptr(CkProc) scancel = ck_proc_new("scancel", "--quiet", NULL);
    ck_proc_add_all(scancel, ids);
    unset_defaults(scancel, "SCANCEL_");
    return ids->len == 0 || ck_proc_run_quietly(scancel, error);
}
