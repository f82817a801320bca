#include "tune/run/tuner.h"

#include "base/message.h"
#include "base/proc.h"
#include "base/text.h"
#include "project/git.h"

#include <sys/stat.h>

#define ID_PREFIX "sha256:"

static char *commit_of_image(const CkTuningOptions *options)
{
    g_autoptr(CkProc) inspect =
        ck_proc_new(options->engine, "image", "inspect", "--format",
                    "{{index .Config.Labels \"org.opencontainers.image.revision\"}}", "--",
                    options->image_id, NULL);
    g_autofree char *label = ck_proc_capture(inspect, NULL);
    /* Without a commit, ck's own images say "none", and Go's templates "<no value>". */
    const bool is_commit =
        label && g_regex_match_simple("^[[:xdigit:]]{7,}$", label, G_REGEX_RAW, 0);
    return is_commit ? g_strdup(g_strchomp(label)) : NULL;
}

/* Without reading gigabytes, and the same after a move. */
static char *describe_file(const char *path)
{
    struct stat info = {0};
    stat(path, &info);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(info.st_mtime);
    g_autofree char *written = time ? g_date_time_format_iso8601(time) : g_strdup("?");
    return g_strdup_printf("image file of %jd bytes from %s", (intmax_t)info.st_size, written);
}

void ck_tuner_identify(CkTuningOptions *options)
{
    const char *id = options->image_id;
    if (options->runtime == CK_RUNTIME_NONE) {
        ck_tuning_option_take(&options->tuner, g_strdup(options->tensile));
        ck_tuning_option_take(&options->commit, ck_git_commit_of(options->tensile));
    } else if (id) { /* as both engines show it */
        id += g_str_has_prefix(id, ID_PREFIX) ? strlen(ID_PREFIX) : 0;
        ck_tuning_option_take(&options->tuner, g_strdup_printf("image %.12s", id));
        ck_tuning_option_take(&options->commit, commit_of_image(options));
    } else {
        ck_tuning_option_take(&options->tuner, describe_file(options->image));
        ck_tuning_option_take(&options->commit, NULL);
    }
}

void ck_tuner_look_again(CkTuningOptions *options)
{
    if (options->runtime == CK_RUNTIME_NONE) {
        char *commit = ck_git_commit_of(options->tensile);
        if (commit) /* a node may have no git */
            ck_tuning_option_take(&options->commit, commit);
    } else if (g_strcmp0(options->image, options->image_file) == 0) {
        ck_tuning_option_take(&options->tuner, describe_file(options->image));
    }
}

static char *describe(const char *tuner, const char *commit)
{
    return commit ? g_strdup_printf("%s (commit %.12s)", tuner, commit) : g_strdup(tuner);
}

GPtrArray *ck_tuners_describe(const CkTuningProgress *progress)
{
    g_autoptr(GPtrArray) names = ck_strings_new();
    g_autofree guint *counts = g_new0(guint, progress->tuning->tasks->len);
    for (guint task = 0; task < progress->tuning->tasks->len; task++) {
        const CkTaskRecord *record = &progress->tasks[task];
        if (!record->tuner || (record->state != CK_TASK_DONE && record->state != CK_TASK_RUNNING))
            continue;
        g_autofree char *name = describe(record->tuner, record->commit);
        guint index = names->len;
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index))
            g_ptr_array_add(names, g_steal_pointer(&name));
        counts[index]++;
    }
    GPtrArray *lines = ck_strings_new();
    for (guint i = 0; i < names->len; i++)
        g_ptr_array_add(lines, g_strdup_printf("%s: %u task%s", (const char *)names->pdata[i],
                                               counts[i], ck_plural(counts[i])));
    return lines;
}

void ck_tuner_warn_of_change(const CkTuningProgress *progress, const CkTuningOptions *options)
{
    g_autofree char *now = describe(options->tuner, options->commit);
    g_autofree char *own_line = g_strconcat(now, ": ", NULL);
    g_autoptr(GPtrArray) lines = ck_tuners_describe(progress);
    if (lines->len == 0 || (lines->len == 1 && g_str_has_prefix(lines->pdata[0], own_line)))
        return;
    g_autofree char *list = ck_strings_join(lines, "\n  ");
    const bool all_done =
        ck_tuning_progress_count(progress, CK_TASK_DONE) == progress->tuning->tasks->len;
    ck_warn("Tensile has changed during this run: it is now %s\n"
            "The tasks so far ran with:\n  %s\n%s To tune all with this one, use a new folder.",
            now, list,
            all_done ? "None is run again." : "They are kept, so the result will mix versions.");
}
