#include "tune/run/task_output.h"

#include "base/file.h"
#include "base/path.h"
#include "tune/run/task_record.h"

#include <errno.h>
#include <unistd.h>

/* To `to`, or to a numbered name beside it when that is taken. */
static bool move_aside(const char *from, const char *to, GError **error)
{
    g_autofree char *target = g_strdup(to);
    for (unsigned number = 2; access(target, F_OK) == 0; number++) {
        g_free(target);
        target = g_strdup_printf("%s.%u", to, number);
    }
    return rename(from, target) == 0 || errno == ENOENT ||
           ck_fail_errno(error, "cannot move %s to %s", from, target);
}

/* Anything else in `dir` stays, and then so does `dir`. */
static bool remove_tensile_output(const char *dir, GError **error)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        const bool is_tensiles = g_regex_match_simple(
            "^(0_Build|1_BenchmarkProblems|2_BenchmarkData|" CK_TUNE_LOGIC_DIR "|4_LibraryClient)$",
            names->pdata[i], G_REGEX_RAW, 0);
        if (is_tensiles && !ck_remove_tree(path, error))
            return false;
    }
    rmdir(dir);
    return true;
}

bool ck_task_output_set_aside(const CkTuning *tuning, guint task, GError **error)
{
    g_autofree char *results = ck_tuning_task_dir(tuning, "Results", task);
    g_autofree char *success = ck_task_state_path(tuning, task, "done.json");
    g_autofree char *previous = ck_task_state_path(tuning, task, "previous");
    g_autofree char *kept = ck_task_state_path(tuning, task, "kept");
    /* The result of a task that was done may be one that the user has edited. */
    if (ck_is_file(success))
        return move_aside(results, kept, error) && ck_remove_tree(success, error);
    if (!ck_is_dir(results))
        return true;
    if (!remove_tensile_output(previous, error))
        return false;
    return move_aside(previous, kept, error) && move_aside(results, previous, error);
}

bool ck_task_output_renew(const CkTuning *tuning, guint task, unsigned last, GError **error)
{
    g_autofree char *results = ck_tuning_task_dir(tuning, "Results", task);
    g_autofree char *logs = ck_tuning_task_dir(tuning, "Logs", task);
    g_autofree char *log = ck_tuning_task_log(tuning, task);
    g_autofree char *old_log = g_strdup_printf("%s/runlog.%u.log", logs, last);
    if (!ck_task_output_set_aside(tuning, task, error) || !move_aside(log, old_log, error))
        return false;
    return ck_dir_make(results, error) && ck_dir_make(logs, error);
}
