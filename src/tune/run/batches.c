#include "tune/run/batches.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "format/json.h"

#define JOB_PREFIX "ck-tune-" /* and then "ID-BATCH" */
#define CONTINUATION "next"

enum {
    BATCH_FORMAT = 1
};

/* The lists hold positions, which an amendment changes. */
static char *lists_dir(const CkTuning *tuning)
{
    return tuning->amendments ? ck_tuning_state_path(tuning, "batches-%u", tuning->amendments)
                              : ck_tuning_state_path(tuning, "batches");
}

static char *list_path(const CkTuning *tuning, unsigned batch)
{
    g_autofree char *dir = lists_dir(tuning);
    return g_strdup_printf("%s/%06u.json", dir, batch);
}

/* `avoided` may be NULL. */
static GArray *read_list(const CkTuning *tuning, unsigned batch, char **avoided, GError **error)
{
    g_autofree char *path = list_path(tuning, batch);
    /* One that was torn, or withdrawn since the folder was listed, is empty. */
    g_autoptr(CkJson) json = NULL;
    if (!ck_tuning_load_record(path, BATCH_FORMAT, &json, error))
        return NULL;
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(guint));
    const CkJson *tasks = ck_json_get(json, "tasks");
    for (size_t i = 0; i < ck_json_length(tasks); i++) {
        const guint task = (guint)ck_json_int(ck_json_at(tasks, i), NULL, G_MAXUINT);
        if (task >= tuning->tasks->len) {
            ck_error_set(error, CK_ERROR_FORMAT, "%s names a task that the run lacks", path);
            return NULL;
        }
        g_array_append_val(list, task);
    }
    if (avoided)
        *avoided = g_strdup(ck_json_string(json, "avoided"));
    return g_steal_pointer(&list);
}

bool ck_batch_find_task(const CkTuning *tuning, unsigned batch, unsigned element, guint *task,
                        GError **error)
{
    g_autoptr(GArray) list = read_list(tuning, batch, NULL, error);
    if (!list)
        return false;
    if (element >= list->len)
        return ck_fail(error, CK_ERROR_FORMAT, "batch %u has no element %u", batch, element);
    *task = g_array_index(list, guint, element);
    return true;
}

char *ck_batch_job_name(const CkTuning *tuning, unsigned batch)
{
    return batch ? g_strdup_printf(JOB_PREFIX "%s-%u", ck_tuning_id(tuning), batch)
                 : g_strdup_printf(JOB_PREFIX "%s-" CONTINUATION, ck_tuning_id(tuning));
}

static bool load_list(CkBatches *batches, unsigned batch, GError **error)
{
    char *avoided = NULL;
    GArray *list = read_list(batches->tuning, batch, &avoided, error);
    if (!list)
        return false;
    g_hash_table_insert(batches->lists, GUINT_TO_POINTER(batch), list);
    g_hash_table_insert(batches->avoided, GUINT_TO_POINTER(batch), avoided);
    batches->last = MAX(batches->last, batch);
    ck_batches_accept(batches, batch);
    return true;
}

CkBatches *ck_batches_load(const CkTuning *tuning, unsigned first_counted, GError **error)
{
    g_autoptr(CkBatches) batches = g_new(CkBatches, 1);
    *batches = (CkBatches){
        .tuning = tuning,
        .first_counted = first_counted,
        .lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .avoided = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .tasks = g_new0(CkTaskSubmission, tuning->tasks->len),
        .live = ck_strings_new(),
        .arrays = ck_strings_new(),
        .continuations = ck_strings_new(),
    };
    g_autofree char *dir = lists_dir(tuning);
    g_autoptr(GPtrArray) names = ck_is_dir(dir) ? ck_dir_list(dir, error) : ck_strings_new();
    if (!names)
        return NULL;
    for (guint i = 0; i < names->len; i++) {
        char *ending = NULL;
        const unsigned batch = (unsigned)g_ascii_strtoull(names->pdata[i], &ending, 10);
        if (batch && g_str_equal(ending, ".json") && !load_list(batches, batch, error))
            return NULL;
    }
    return g_steal_pointer(&batches);
}

void ck_batches_free(CkBatches *batches)
{
    g_hash_table_unref(batches->lists);
    g_hash_table_unref(batches->avoided);
    g_free(batches->tasks);
    g_clear_pointer(&batches->queue, ck_slurm_queue_free);
    g_ptr_array_unref(batches->live);
    g_ptr_array_unref(batches->arrays);
    g_ptr_array_unref(batches->continuations);
    g_free(batches);
}

const char *ck_batches_avoided(const CkBatches *batches, guint task)
{
    const unsigned batch = batches->tasks[task].batch;
    return g_hash_table_lookup(batches->avoided, GUINT_TO_POINTER(batch)) ?: "";
}

unsigned ck_batches_offer(CkBatches *batches, const guint *tasks, guint count, const char *avoided,
                          GError **error)
{
    const unsigned batch = ++batches->last;
    g_autoptr(CkJson) json = ck_json_new_stored(BATCH_FORMAT);
    ck_json_add_string(json, "avoided", avoided);
    g_hash_table_insert(batches->avoided, GUINT_TO_POINTER(batch), g_strdup(avoided));
    CkJson *items = ck_json_add_array(json, "tasks");
    for (guint i = 0; i < count; i++)
        ck_json_add_int(items, NULL, tasks[i]);
    g_hash_table_insert(
        batches->lists, GUINT_TO_POINTER(batch),
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(guint)), tasks, count));
    g_autofree char *path = list_path(batches->tuning, batch);
    g_autofree char *dir = g_path_get_dirname(path);
    return ck_dir_make(dir, error) && ck_tuning_store(json, path, error) ? batch : 0;
}

void ck_batches_accept(CkBatches *batches, unsigned batch)
{
    const GArray *list = g_hash_table_lookup(batches->lists, GUINT_TO_POINTER(batch));
    for (guint i = 0; i < list->len; i++) {
        CkTaskSubmission *task = &batches->tasks[g_array_index(list, guint, i)];
        task->batch = MAX(task->batch, batch);
        task->tries += batch >= batches->first_counted;
    }
}

void ck_batches_withdraw(CkBatches *batches, unsigned batch)
{
    g_autofree char *path = list_path(batches->tuning, batch);
    g_hash_table_remove(batches->lists, GUINT_TO_POINTER(batch));
    ck_remove_tree(path, NULL);
}

bool ck_batches_task_is_live(const CkBatches *batches, guint task)
{
    const CkSlurmJob *slurm_job = batches->tasks[task].slurm_job;
    return slurm_job && slurm_job->phase != CK_SLURM_ENDED;
}

static void place_job(CkBatches *batches, const CkSlurmJob *slurm_job, const char *ending)
{
    const bool live = slurm_job->phase != CK_SLURM_ENDED;
    if (live)
        ck_strings_add_once(batches->live, slurm_job->id);
    if (g_str_equal(ending, CONTINUATION)) {
        if (slurm_job->phase == CK_SLURM_PENDING || slurm_job->phase == CK_SLURM_HELD)
            ck_strings_add_once(batches->continuations, slurm_job->id);
        batches->continuation_waits |= slurm_job->phase == CK_SLURM_PENDING &&
                                       ck_slurm_job_prospect(slurm_job) != CK_SLURM_NEVER_STARTS;
        batches->continuation_running |=
            slurm_job->phase == CK_SLURM_RUNNING || slurm_job->phase == CK_SLURM_OTHER;
        return;
    }
    if (live)
        ck_strings_add_once(batches->arrays, slurm_job->id);
    batches->pending |= slurm_job->phase == CK_SLURM_PENDING || slurm_job->phase == CK_SLURM_HELD;
    const unsigned batch = (unsigned)g_ascii_strtoull(ending, NULL, 10);
    const GArray *list = g_hash_table_lookup(batches->lists, GUINT_TO_POINTER(batch));
    if (!list || slurm_job->index >= list->len)
        return;
    const guint task = g_array_index(list, guint, slurm_job->index);
    if (live || (batch == batches->tasks[task].batch && !ck_batches_task_is_live(batches, task)))
        batches->tasks[task].slurm_job = slurm_job;
}

/* What follows the id in the name of one of the tuning's jobs; NULL for another tuning's. */
static const char *name_ending(const CkTuning *tuning, const CkSlurmJob *slurm_job)
{
    const char *rest = slurm_job->name + strlen(JOB_PREFIX);
    for (guint i = 0; i < tuning->ids->len; i++) {
        const char *id = tuning->ids->pdata[i];
        if (g_str_has_prefix(rest, id) && rest[strlen(id)] == '-')
            return rest + strlen(id) + 1;
    }
    return NULL;
}

bool ck_batches_poll(CkBatches *batches, const char *cluster, GError **error)
{
    CkSlurmQueue *queue = ck_slurm_queue_read(cluster, JOB_PREFIX, error);
    if (!queue)
        return false;
    g_clear_pointer(&batches->queue, ck_slurm_queue_free);
    batches->queue = queue;
    g_ptr_array_set_size(batches->live, 0);
    g_ptr_array_set_size(batches->arrays, 0);
    g_ptr_array_set_size(batches->continuations, 0);
    batches->pending = batches->continuation_running = batches->continuation_waits = false;
    for (guint i = 0; i < batches->tuning->tasks->len; i++)
        batches->tasks[i].slurm_job = NULL;
    for (guint i = 0; i < queue->jobs->len; i++) {
        const CkSlurmJob *slurm_job = &g_array_index(queue->jobs, CkSlurmJob, i);
        const char *ending = name_ending(batches->tuning, slurm_job);
        if (ending)
            place_job(batches, slurm_job, ending);
    }
    return true;
}

bool ck_batches_was_seen(const CkBatches *batches, unsigned batch)
{
    g_autofree char *name = ck_batch_job_name(batches->tuning, batch);
    for (guint i = 0; i < batches->queue->jobs->len; i++)
        if (g_str_equal(g_array_index(batches->queue->jobs, CkSlurmJob, i).name, name))
            return true;
    return false;
}

const CkSlurmJob *ck_batches_find_stuck(const CkBatches *batches, CkSlurmProspect prospect,
                                        unsigned *batch)
{
    const CkSlurmJob *previous = NULL;
    for (guint task = 0; task < batches->tuning->tasks->len; task++) {
        const CkSlurmJob *slurm_job = batches->tasks[task].slurm_job;
        if (!slurm_job || slurm_job->phase != CK_SLURM_PENDING)
            continue;
        /* The elements of an array are alike, and the queue holds equal strings once. */
        if (previous && previous->id == slurm_job->id && previous->reason == slurm_job->reason)
            continue;
        previous = slurm_job;
        if (ck_slurm_job_prospect(slurm_job) == prospect) {
            *batch = batches->tasks[task].batch;
            return slurm_job;
        }
    }
    return NULL;
}

char *ck_batches_element_id(const CkBatches *batches, guint task)
{
    const CkTaskSubmission *latest = &batches->tasks[task];
    const GArray *list = g_hash_table_lookup(batches->lists, GUINT_TO_POINTER(latest->batch));
    return list->len == 1
               ? g_strdup(latest->slurm_job->id)
               : g_strdup_printf("%s_%u", latest->slurm_job->id, latest->slurm_job->index);
}

char *ck_batches_why_stuck(const CkSlurmJob *slurm_job)
{
    const bool is_vague = g_str_equal(slurm_job->reason, "PartitionConfig");
    return g_strdup_printf(
        "Slurm will never start job %s: %s%s", slurm_job->id, slurm_job->reason,
        is_vague ? " (it breaks a limit of its partition, such as the time limit)" : "");
}

static void keep_first(char **field, const char *text)
{
    if (!*field && !g_str_equal(text, "None"))
        *field = g_strdup(text);
}

void ck_batches_show_live(const CkBatches *batches, CkTuningProgress *progress)
{
    g_clear_pointer(&progress->queue_reason, g_free);
    g_clear_pointer(&progress->hold_reason, g_free);
    for (guint i = 0; i < batches->tuning->tasks->len; i++) {
        CkTaskRecord *record = &progress->tasks[i];
        if (record->state == CK_TASK_DONE || !ck_batches_task_is_live(batches, i))
            continue;
        const CkSlurmJob *slurm_job = batches->tasks[i].slurm_job;
        if (record->batch != batches->tasks[i].batch)
            record->started = 0;
        if (slurm_job->phase == CK_SLURM_RUNNING) {
            record->state = CK_TASK_RUNNING;
        } else if (slurm_job->phase == CK_SLURM_HELD) {
            record->state = CK_TASK_HELD;
            keep_first(&progress->hold_reason, slurm_job->reason);
        } else {
            record->state = CK_TASK_QUEUED;
            keep_first(&progress->queue_reason,
                       slurm_job->phase == CK_SLURM_PENDING ? slurm_job->reason : slurm_job->state);
        }
    }
}

char *ck_batches_why_ended(const CkBatches *batches, guint task, const CkTaskRecord *record)
{
    static const char *const causes[][2] = {
        {"CANCELLED", "its job was cancelled"}, {"TIMEOUT", "it timed out at its job's time limit"},
        {"NODE_FAIL", "its node failed"},       {"OUT_OF_MEMORY", "its job ran out of memory"},
        {"PREEMPTED", "its job was preempted"},
    };
    const CkTaskSubmission *latest = &batches->tasks[task];
    if (record->repeats || (record->never_started && record->batch == latest->batch))
        return NULL;
    for (size_t i = 0; latest->slurm_job && i < G_N_ELEMENTS(causes); i++)
        if (g_str_equal(latest->slurm_job->state, causes[i][0]))
            return g_strdup(causes[i][1]);
    if (record->batch != latest->batch)
        return g_strdup("its job stopped before the task began; see Logs/SLURM, and check that the "
                        "nodes share the run's folder");
    return record->state == CK_TASK_FAILED ? NULL : g_strdup("its job was lost");
}
