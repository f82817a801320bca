#include "profile/collect/record.h"

#include "base/dry_run.h"
#include "base/lock.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "profile/collect/saved.h"
#include "profile/collect/session.h"
#include "profile/collect/tracer.h"
#include "profile/metrics/definitions.h"
#include "project/git.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A profile is collected in a hidden folder beside its place, which holds these. */
typedef struct {
    char *dir;
    char *fresh;   /* the new profile */
    char *retired; /* where the first release, when killed, could leave the earlier profile */
    char *target;  /* outside it: the profile's place */
    CkFd lock;
} Stage;

static void clear_stage(Stage *stage)
{
    g_free(stage->dir);
    g_free(stage->fresh);
    g_free(stage->retired);
    g_free(stage->target);
    ck_fd_close(&stage->lock);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stage, clear_stage)

static Stage plan_stage(const char *workloads, const char *name)
{
    /* rocprof-compute refuses a path with ".." in it. */
    g_autofree char *real = ck_path_resolve(workloads, NULL);
    char *dir = g_strdup_printf("%s/.%s.partial", real, name);
    return (Stage){dir, g_build_filename(dir, name, NULL), g_build_filename(dir, ".earlier", NULL),
                   g_build_filename(real, name, NULL), -1};
}

/* Does nothing unless an earlier profile was moved away and nothing took its place. */
static bool restore_earlier(const Stage *stage)
{
    return !g_file_test(stage->retired, G_FILE_TEST_EXISTS) ||
           g_file_test(stage->target, G_FILE_TEST_EXISTS) ||
           rename(stage->retired, stage->target) == 0;
}

/* Renames `path` to the first free name among TARGET.LABEL1, TARGET.LABEL2 and so on, and returns
 * that. Users cannot record under these names. */
static char *set_aside(const Stage *stage, const char *path, const char *label, GError **error)
{
    for (guint number = 1;; number++) {
        g_autofree char *aside = g_strdup_printf("%s.%s%u", stage->target, label, number);
        struct stat info;
        if (lstat(aside, &info) == 0)
            continue;
        if (rename(path, aside) == 0)
            return g_steal_pointer(&aside);
        ck_error_set_errno(error, "cannot move %s to %s", path, aside);
        return NULL;
    }
}

/* Counters can take hours to collect, and their next layout is unknown. So anything counts that is
 * not known to be worthless. */
static bool may_hold_counters(const char *dir)
{
    static const char *const worthless[] = {
        CK_PROFILER_LOG, CK_PROFILE_RECORD,       "log.txt", "perfmon",
        "sysinfo.csv",   "profiling_config.yaml", NULL,
    };
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (!g_strv_contains(worthless, names->pdata[i]) &&
            (!ck_is_dir(path) || may_hold_counters(path)))
            return true;
    }
    return false;
}

/* Empties the stage of a collection that did not become a run. `*kept` is where it went, if it was
 * worth keeping. */
static bool clear_unfinished(const Stage *stage, char **kept, GError **error)
{
    if (!may_hold_counters(stage->fresh))
        return ck_remove_tree(stage->fresh, error);
    *kept = set_aside(stage, stage->fresh, "unfinished-", error);
    return *kept != NULL;
}

/* Also clears up after a ck that was killed. */
static bool open_stage(Stage *stage, const char *name, GError **error)
{
    if (g_file_test(stage->dir, G_FILE_TEST_IS_SYMLINK))
        return ck_fail(
            error, CK_ERROR_FAILED,
            "%s is a link, where ck needs a folder of its own\nRemove it, or choose another name.",
            stage->dir);
    g_autofree char *lock = g_build_filename(stage->dir, ".lock", NULL);
    g_autofree char *busy = g_strdup_printf("another ck is recording the run '%s'", name);
    if (!ck_dir_make(stage->dir, error) || !ck_lock_try(lock, busy, &stage->lock, error))
        return false;
    if (!restore_earlier(stage))
        return ck_fail_errno(error, "cannot restore %s", stage->retired);
    g_autofree char *kept = NULL;
    if (!ck_remove_tree(stage->retired, error) || !clear_unfinished(stage, &kept, error))
        return false;
    if (kept)
        ck_note("What an unfinished recording left is now in %s", kept);
    return ck_dir_make(stage->fresh, error);
}

/* The lock goes last: from then on, another ck may fill the folder. */
static void remove_stage(const Stage *stage)
{
    g_autofree char *lock = g_build_filename(stage->dir, ".lock", NULL);
    unlink(lock);
    rmdir(stage->dir);
}

static bool publish(const Stage *stage, GError **error)
{
    if (!ck_signals_check(error) || !ck_profile_check_removable(stage->target, error))
        return false;
    if (ck_is_profile(stage->target)) {
        g_autofree char *earlier = set_aside(stage, stage->target, "", error);
        if (!earlier)
            return false;
        ck_note("The earlier run of this name is now '%s'.", strrchr(earlier, '/') + 1);
    }
    return rename(stage->fresh, stage->target) == 0 ||
           ck_fail_errno(error, "cannot move the run to %s", stage->target);
}

static bool copy_definitions(const CkProfiler *profiler, const CkWorkload *workload, GError **error)
{
    if (profiler->vendor != CK_VENDOR_AMD || profiler->traces)
        return true;
    g_autofree char *from = ck_profiler_definitions(profiler, ck_workload_arch(workload));
    if (!from) {
        ck_warn("found no metric definitions for this GPU beside %s; blocks other than 12 will "
                "need --defs",
                profiler->path);
        return true;
    }
    g_autofree char *to = g_build_filename(workload->path, CK_PROFILE_DEFINITIONS, NULL);
    g_autoptr(GPtrArray) names = ck_definitions_list(from, error);
    if (!names || !ck_dir_make(to, error))
        return false;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *source = g_build_filename(from, names->pdata[i], NULL);
        g_autofree char *copy = g_build_filename(to, names->pdata[i], NULL);
        if (!ck_file_copy(source, copy, error))
            return false;
    }
    return true;
}

static void add_commit(CkJson *record, const char *root)
{
    g_autofree char *dir = ck_path_resolve(root ? root : ".", NULL);
    g_autoptr(CkGit) git = ck_git_open(dir);
    g_autoptr(CkProc) describe =
        ck_git_command(dir, "describe", "--always", "--abbrev=64", "--exclude=*", "--dirty", NULL);
    g_autofree char *commit = git->top ? ck_proc_capture(describe, NULL) : NULL;
    const bool dirty = commit && strstr(commit, "-dirty");
    if (commit)
        commit[strcspn(commit, "-\n")] = '\0';
    ck_json_add_string(record, "commit", commit);
    ck_json_add_bool(record, "dirty", dirty);
    ck_json_add_string(record, "branch", git->branch);
}

/* What is known beforehand. The source may be edited while the profiler works. */
static CkJson *start_record(const CkProfilePlaces *places, const CkProfiler *profiler,
                            const CkCollection *collection)
{
    CkJson *record = ck_json_new_stored(CK_PROFILE_RECORD_FORMAT);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%FT%TZ");
    ck_json_add_string(record, "name", collection->name);
    ck_json_add_string(record, "date", date);
    ck_json_add_strings(record, "command", collection->command);
    add_commit(record, places->root);
    ck_json_add_string(record, "profiler",
                       (profiler->traces ? ck_tracer_names : ck_profiler_names)[profiler->vendor]);
    ck_json_add_string(record, "profiler_version", profiler->version);
    ck_json_add_strings(record, CK_PROFILE_ARGUMENTS, collection->extra);
    ck_json_add_strings(record, "kernels", collection->kernels);
    ck_json_add_int(record, CK_PROFILE_LAUNCHES, collection->launches);
    CkJson *blocks = ck_json_add_array(record, "blocks");
    for (guint i = 0; i < collection->blocks->len; i++) {
        g_autofree char *id = ck_metric_id_text(g_array_index(collection->blocks, CkMetricId, i));
        ck_json_add_string(blocks, NULL, id);
    }
    return record;
}

static bool finish_record(CkJson *record, CkWorkload *workload, GError **error)
{
    g_autofree char *gpu = ck_workload_gpu(workload);
    g_autofree char *path = g_build_filename(workload->path, CK_PROFILE_RECORD, NULL);
    ck_json_add_string(record, "gpu", gpu);
    ck_json_add_string(record, "target", ck_workload_arch(workload));
    return ck_json_save(record, path, error) && ck_workload_read_record(workload, error);
}

static bool read_back(const char *dir, CkWorkload **workload, GError **error)
{
    g_autoptr(GHashTable) nothing = ck_counter_names_new();
    if ((*workload = ck_workload_open(dir, error)) && ck_workload_read(*workload, nothing, error))
        return true;
    g_prefix_error(error, "the profiler left no usable counters: ");
    return false;
}

static bool collect(const CkProfiler *profiler, const CkCollection *collection, const char *dir,
                    CkJson *record, GError **error)
{
    CkGpuSharing sharing = CK_GPU_SHARING_UNKNOWN;
    g_autoptr(GError) failure = NULL;
    for (bool again = true; again;) {
        again = false;
        g_clear_error(&failure);
        ck_collect(profiler, collection, dir, &sharing, &failure);
        if (!collection->check(collection->deps, &again, error))
            return false;
        if (again && !(ck_remove_tree(dir, error) && ck_dir_make(dir, error)))
            return false;
    }
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (sharing != CK_GPU_SHARING_UNKNOWN)
        ck_json_add_bool(record, CK_PROFILE_SHARED_GPU, sharing == CK_GPU_SHARED);
    return true;
}

static bool keep(const Stage *stage, const CkProfiler *profiler, CkJson *record,
                 CkWorkload **recorded, GError **error)
{
    if (!read_back(stage->fresh, recorded, error))
        return false;
    if (!finish_record(record, *recorded, error) || !copy_definitions(profiler, *recorded, error))
        return false;
    return publish(stage, error);
}

static void keep_unfinished(const Stage *stage, const CkJson *record, GError **error)
{
    /* It says how the counters were taken, and lets `clean` know the folder for a run. */
    g_autofree char *path = g_build_filename(stage->fresh, CK_PROFILE_RECORD, NULL);
    ck_json_save(record, path, NULL);
    g_autofree char *kept = NULL;
    if (!clear_unfinished(stage, &kept, NULL) || kept)
        ck_error_hint(error, "What the profiler wrote is kept in %s", kept ? kept : stage->fresh);
}

bool ck_profile_record(const CkProfilePlaces *places, CkProfiler *profiler,
                       const CkCollection *collection, CkWorkload **recorded, GError **error)
{
    g_auto(Stage) stage = plan_stage(places->workloads, collection->name);
    if (!ck_profile_check_removable(stage.target, error))
        return false;
    /* A tracer's version is only for the record, and the first rocprofv3 cannot tell it. */
    if (profiler->traces)
        ck_profiler_read_version(profiler, NULL);
    else if (!ck_profiler_read_version(profiler, error))
        return false;
    if (ck_dry_run())
        return ck_collect(profiler, collection, stage.fresh, &(CkGpuSharing){0}, error);

    g_autoptr(CkJson) record = start_record(places, profiler, collection);
    ck_signals_hold();
    const bool opened = open_stage(&stage, collection->name, error);
    const bool done = opened && collect(profiler, collection, stage.fresh, record, error) &&
                      keep(&stage, profiler, record, recorded, error);
    if (opened && !done)
        keep_unfinished(&stage, record, error);
    if (stage.lock >= 0)
        remove_stage(&stage);
    ck_signals_release();
    if (!done && ck_is_profile(stage.target))
        ck_error_hint(error, "The earlier run '%s' is unchanged.", collection->name);
    return done;
}
