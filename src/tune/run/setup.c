#include "tune/run/setup.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "format/yaml.h"
#include "tune/run/amend.h"
#include "tune/run/place.h"

/* Longer than `ck tune status` holds the lock to test it. */
enum {
    LOCK_WAIT_SECONDS = 1
};

static char *config_copy_path(const CkTuning *tuning)
{
    return tuning->amendments
               ? ck_tuning_state_path(tuning, "config-%u/%s", tuning->amendments, tuning->config)
               : ck_tuning_state_path(tuning, "config/%s", tuning->config);
}

/* Appends to `path` the way down to the first difference between unequal nodes. */
static void describe_difference(const CkYaml *old, const CkYaml *new, GString *path)
{
    if (!old || !new) {
        g_string_append(path, old ? " was removed" : " was added");
        return;
    }
    const bool alike = old->type == new->type && !ck_yaml_is_scalar(old);
    const size_t old_length = ck_yaml_length(old);
    for (size_t i = 0; alike && i < old_length + ck_yaml_length(new); i++) {
        const char *key = old->type != CK_YAML_MAP ? NULL
                          : i < old_length         ? ck_yaml_key_at(old, i)
                                                   : ck_yaml_key_at(new, i - old_length);
        const CkYaml *before = key ? ck_yaml_get(old, key) : ck_yaml_at(old, i);
        const CkYaml *after = key ? ck_yaml_get(new, key) : ck_yaml_at(new, i);
        if (before == after || (before && after && ck_yaml_equal(before, after)))
            continue;
        if (key)
            g_string_append_printf(path, "%s%s", path->len ? "." : "", key);
        else
            g_string_append_printf(path, "[%zu]", i);
        describe_difference(before, after, path);
        return;
    }
    if (ck_yaml_is_scalar(old) && ck_yaml_is_scalar(new))
        g_string_append_printf(path, " was '%s' and is now '%s'", old->text, new->text);
    else
        g_string_append(path, path->len ? " differs" : "all of it differs");
}

static bool check_same_config(const CkTuning *tuning, const CkYamlDoc *config, GError **error)
{
    g_autofree char *copy = config_copy_path(tuning);
    g_autoptr(CkYamlDoc) original = ck_yaml_load(copy, error);
    if (!original)
        return false;
    if (ck_yaml_equal(original->root, config->root))
        return true;
    g_autoptr(GString) difference = g_string_new(NULL);
    describe_difference(original->root, config->root, difference);
    return ck_fail(error, CK_ERROR_FAILED,
                   "the config %s has changed since the run in %s began: %s\n"
                   "Add --amend to go on with it, keeping the tasks that it does not alter. Or "
                   "resume with the original: %s",
                   config->name, tuning->dir, difference->str, copy);
}

static CkSplitOptions split_of(const CkTuning *tuning)
{
    return (CkSplitOptions){tuning->task_size, tuning->task_count,
                            tuning->by_kernels ? CK_SPLIT_BY_KERNELS : CK_SPLIT_BY_SIZES};
}

static bool check_same_split(const CkTuning *tuning, const CkSplitOptions *split, GError **error)
{
    if (split->by && split->by != split_of(tuning).by)
        return ck_fail(error, CK_ERROR_FAILED,
                       "the run in %s was split by %s, which cannot change\n"
                       "Leave --split-by and --tasks out to resume, or use a new folder.",
                       tuning->dir, tuning->by_kernels ? "kernels" : "sizes");
    if ((!split->tasks || split->tasks == tuning->task_count) &&
        (!split->task_size || split->task_size == tuning->task_size))
        return true;
    return ck_fail(error, CK_ERROR_FAILED,
                   "the run in %s was split with %s %u, which cannot change\n"
                   "Leave the option out to resume, or use a new folder.",
                   tuning->dir, tuning->task_count ? "--tasks" : "--task-size",
                   tuning->task_count ? tuning->task_count : tuning->task_size);
}

static bool has_all_task_files(const CkTuning *tuning)
{
    for (guint task = 0; task < tuning->tasks->len; task++) {
        g_autofree char *path = ck_tuning_task_config(tuning, task);
        if (ck_tuning_file_is_lost(path))
            return false;
    }
    return true;
}

static bool plan_again(CkTuningSetup *setup, GError **error)
{
    const CkTuning *tuning = setup->tuning;
    g_autofree char *copy = config_copy_path(tuning);
    const CkSplitOptions split = split_of(tuning);
    setup->plan = ck_split_plan(copy, &split, error);
    return setup->plan && (setup->plan->tasks->len == tuning->tasks->len ||
                           ck_fail(error, CK_ERROR_FAILED,
                                   "%s/Tasks lacks files that cannot be made again", tuning->dir));
}

/* The config's copy is written first, so a folder that has it holds a set-up that was cut short. */
static bool check_folder_is_free(const char *dir, GError **error)
{
    static const char *const areas[] = {"Tasks", "Results", "Logs", CK_TUNE_JOB_SCRIPT};
    for (size_t i = 0; i < G_N_ELEMENTS(areas); i++)
        if (ck_dir_has(dir, areas[i]) && !ck_dir_has(dir, CK_TUNE_STATE_DIR "/config"))
            return ck_fail(error, CK_ERROR_FAILED,
                           "%s has a %s that ck did not make\n"
                           "Use a new folder. 'ck tune merge' can merge the old results.",
                           dir, areas[i]);
    return true;
}

/* From `setup->plan`. */
static CkTuning *new_tuning(const CkTuningSetup *setup, const CkYamlDoc *config, const char *dir,
                            const CkSplitOptions *split)
{
    CkTuning *tuning = ck_tuning_new(dir);
    g_ptr_array_add(tuning->ids, g_strdup_printf("%08x", g_random_int()));
    tuning->config = g_path_get_basename(setup->config_path);
    tuning->task_count = (unsigned)split->tasks;
    if (!split->tasks)
        tuning->task_size =
            split->task_size ? (unsigned)split->task_size : CK_SPLIT_DEFAULT_TASK_SIZE;
    tuning->by_kernels = split->by == CK_SPLIT_BY_KERNELS;
    tuning->makes_logic = setup->plan->makes_logic;
    int group = 0;
    for (guint i = 0; i < setup->plan->tasks->len; i++) {
        const CkSplitTask *planned = ck_split_task(setup->plan, i);
        const CkSplitTask *before = ck_split_task(setup->plan, i ? i - 1 : 0);
        group += planned->problem != before->problem || planned->group != before->group;
        const CkTuningTask task = {g_strdup(planned->name), planned->cost, group, i};
        g_array_append_val(tuning->tasks, task);
    }

    const CkYaml *globals = ck_yaml_get(config->root, "GlobalParameters");
    tuning->allows_failures =
        ck_yaml_get(globals, "ExitOnFails") && !ck_yaml_truthy(globals, "ExitOnFails");
    if (!tuning->makes_logic)
        ck_warn("%s has no LibraryLogic, so its tasks will leave nothing to merge", config->name);
    if (ck_yaml_int(globals, "Device", 0) > 0)
        ck_warn("%s sets Device, but each task sees one GPU, as device 0", config->name);
    return tuning;
}

static bool begin(CkTuningSetup *setup, const CkYamlDoc *config, const char *dir,
                  const CkSplitOptions *split, GError **error)
{
    setup->plan = ck_split_plan(setup->config_path, split, error);
    if (!setup->plan || !check_folder_is_free(dir, error))
        return false;
    setup->tuning = new_tuning(setup, config, dir, split);
    return true;
}

static bool amend(CkTuningSetup *setup, const CkYamlDoc *config, GError **error)
{
    const CkSplitOptions split = split_of(setup->tuning);
    setup->plan = ck_split_plan(setup->config_path, &split, error);
    if (!setup->plan)
        return false;
    setup->before = setup->tuning;
    setup->tuning = new_tuning(setup, config, setup->before->dir, &split);
    setup->tuning->amendments = setup->before->amendments + 1;
    const guint unaltered = ck_amend_name_tasks(setup->before, setup->plan, setup->tuning->tasks);
    ck_note("The config leaves %u of the %u tasks as they were, and has %u new", unaltered,
            setup->before->tasks->len, setup->tuning->tasks->len - unaltered);
    return true;
}

static bool resume(CkTuningSetup *setup, const CkYamlDoc *config, const char *dir,
                   const CkSplitOptions *split, bool may_amend, GError **error)
{
    setup->resumed = true;
    setup->tuning = ck_tuning_open_here(dir, error);
    if (!setup->tuning || !check_same_split(setup->tuning, split, error))
        return false;
    /* Without the config's copy, the tasks' own files still show what they were. */
    g_autofree char *copy = config_copy_path(setup->tuning);
    may_amend |= ck_tuning_file_is_lost(copy);
    if (!check_same_config(setup->tuning, config, may_amend ? NULL : error))
        return may_amend && amend(setup, config, error);
    return has_all_task_files(setup->tuning) || plan_again(setup, error);
}

CkTuningSetup *ck_tuning_setup_new(const char *config_path, const char *dir,
                                   const CkSplitOptions *split, bool may_amend, GError **error)
{
    g_autoptr(CkTuningSetup) setup = g_new0(CkTuningSetup, 1);
    setup->lock = -1;
    setup->config_path = g_strdup(config_path);
    g_autoptr(CkYamlDoc) config = ck_yaml_load(config_path, error);
    if (!config)
        return NULL;
    const bool planned = ck_tuning_is_folder(dir)
                             ? resume(setup, config, dir, split, may_amend, error)
                             : begin(setup, config, dir, split, error);
    if (!planned)
        return NULL;
    /* Paths are stored as JSON, which holds nothing else. */
    if (!g_utf8_validate(setup->tuning->dir, -1, NULL) ||
        !g_utf8_validate(setup->tuning->config, -1, NULL)) {
        ck_error_set(error, CK_ERROR_FAILED, "the names of the config and folder must be UTF-8");
        return NULL;
    }
    return g_steal_pointer(&setup);
}

/* One that is there stays as it is: the user may have edited it. */
static bool write_lost_tasks(const CkTuningSetup *setup, GError **error)
{
    for (guint task = 0; setup->plan && task < setup->tuning->tasks->len; task++) {
        g_autofree char *path = ck_tuning_task_config(setup->tuning, task);
        if (setup->resumed && !ck_tuning_file_is_lost(path))
            continue;
        g_autofree char *dir = g_path_get_dirname(path);
        g_autofree char *text = ck_split_task_text(setup->plan, task);
        if (!ck_dir_make(dir, error) || !ck_file_write(path, text, -1, error))
            return false;
    }
    return true;
}

static bool store_config(const CkTuningSetup *setup, GError **error)
{
    g_autofree char *copy = config_copy_path(setup->tuning);
    g_autofree char *dir = g_path_get_dirname(copy);
    if (!ck_dir_make(dir, error) || !ck_file_copy(setup->config_path, copy, error))
        return false;
    return ck_file_sync(copy, error) && ck_file_sync(dir, error);
}

/* Saving the tuning comes last, and is what makes a new or amended one count. */
static bool create(const CkTuningSetup *setup, GError **error)
{
    return store_config(setup, error) && write_lost_tasks(setup, error) &&
           ck_tuning_save(setup->tuning, error);
}

static bool check_not_overtaken(const CkTuningSetup *setup, GError **error)
{
    const CkTuning *seen = setup->before ?: setup->tuning;
    if (!ck_tuning_is_folder(seen->dir))
        return true;
    g_autoptr(CkTuning) now = setup->resumed ? ck_tuning_open(seen->dir, NULL) : NULL;
    return (now && now->amendments == seen->amendments) ||
           ck_fail(error, CK_ERROR_FAILED,
                   "another ck has just begun or amended a run in %s\nRun this again to resume it.",
                   seen->dir);
}

bool ck_tuning_setup_claim(CkTuningSetup *setup, GError **error)
{
    g_autofree char *records = ck_tuning_state_path(setup->tuning, "tasks");
    if (!ck_dir_make(records, error) ||
        !ck_tuning_lock(setup->tuning, LOCK_WAIT_SECONDS, &setup->lock, error))
        return false;
    if (!check_not_overtaken(setup, error))
        return false;
    if (!setup->resumed || setup->before)
        return create(setup, error);
    return write_lost_tasks(setup, error);
}

void ck_tuning_setup_free(CkTuningSetup *setup)
{
    g_clear_pointer(&setup->tuning, ck_tuning_free);
    g_clear_pointer(&setup->before, ck_tuning_free);
    g_clear_pointer(&setup->plan, ck_split_plan_free);
    g_free(setup->config_path);
    ck_fd_close(&setup->lock);
    g_free(setup);
}
