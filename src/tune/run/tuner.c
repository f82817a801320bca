#include "tune/run/tuner.h"

#include "base/lock.h"
#include "base/message.h"
#include "base/proc.h"
#include "base/text.h"
#include "container/engine.h"
#include "tune/run/outcome.h"

#define ID_PREFIX "sha256:"

static char *commit_of_image(const CkTuningOptions *options)
{
    g_autoptr(CkProc) inspect = ck_engine_command(
        &(CkEngine){.program = options->engine}, CK_ENGINE_QUERY, "image", "inspect", "--format",
        "{{index .Config.Labels \"org.opencontainers.image.revision\"}}", "--", options->image_id,
        NULL);
    g_autofree char *label = ck_proc_capture(inspect, NULL);
    /* Without a commit, ck's own images say "none", and Go's templates "<no value>". */
    const bool is_commit =
        label && g_regex_match_simple("^[[:xdigit:]]{7,}$", label, G_REGEX_RAW, 0);
    return is_commit ? g_strdup(g_strchomp(label)) : NULL;
}

void ck_tuner_identify(CkTuningOptions *options)
{
    const char *id = options->image_id;
    ck_identity_clear(&options->tuner);
    if (options->runtime == CK_RUNTIME_NONE) {
        options->tuner = ck_identity_of_program(options->tensile, options->module, options->client);
    } else if (id) { /* as both engines show it */
        id += g_str_has_prefix(id, ID_PREFIX) ? strlen(ID_PREFIX) : 0;
        options->tuner =
            (CkTunerIdentity){g_strdup_printf("image %.12s", id), commit_of_image(options),
                              g_strconcat("image:", id, NULL)};
    } else {
        options->tuner = ck_identity_of_image_file(options->image);
    }
}

CkTunerIdentity ck_tuner_look_again(const CkTuningOptions *options)
{
    if (options->runtime == CK_RUNTIME_NONE) {
        CkTunerIdentity now =
            ck_identity_of_program(options->tensile, options->module, options->client);
        now.commit = now.commit ?: g_strdup(options->tuner.commit); /* a node may have no git */
        return now;
    }
    if (g_strcmp0(options->image, options->image_file) == 0)
        return ck_identity_of_image_file(options->image);
    return ck_identity_copy(&options->tuner);
}

GPtrArray *ck_tuners_describe(const CkTuningProgress *progress)
{
    g_autoptr(GPtrArray) names = ck_strings_new();
    g_autofree guint *counts = g_new0(guint, progress->tuning->tasks->len);
    for (guint task = 0; task < progress->tuning->tasks->len; task++) {
        const CkTaskRecord *record = &progress->tasks[task];
        if (!record->tuner.name ||
            (record->state != CK_TASK_DONE && record->state != CK_TASK_RUNNING))
            continue;
        g_autofree char *name = ck_identity_describe(&record->tuner);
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

/* A task that recorded no end may be at work on some node, or have got as far as its result. */
static bool is_kept(const CkTuningProgress *progress, guint task)
{
    if (progress->tasks[task].state != CK_TASK_RUNNING)
        return progress->tasks[task].state == CK_TASK_DONE;
    g_autofree char *lock = ck_task_lock_path(progress->tuning, task);
    if (ck_lock_is_held(lock))
        return true;
    g_auto(CkTaskRecord) outcome = {0};
    ck_outcome_check(progress->tuning, task, &outcome);
    return outcome.state == CK_TASK_DONE;
}

/* The first release let a tuning mix versions. Such a tuning may go on with any of them. */
static const char *find_change(const CkTuningProgress *progress, const CkTunerIdentity *now)
{
    const char *change = NULL;
    for (guint task = 0; task < progress->tuning->tasks->len; task++) {
        const CkTunerIdentity *used = &progress->tasks[task].tuner;
        if (!used->name || !is_kept(progress, task))
            continue;
        change = ck_identity_difference(used, now);
        if (!change)
            return NULL;
    }
    return change;
}

bool ck_tuner_check_same(const CkTuningProgress *progress, const CkTuningOptions *options,
                         GError **error)
{
    const char *change = find_change(progress, &options->tuner);
    if (!change)
        return true;
    g_autofree char *now = g_str_equal(change, "Tensile") ? ck_identity_describe(&options->tuner)
                                                          : g_strdup(options->client ?: "none");
    g_autoptr(GPtrArray) lines = ck_tuners_describe(progress);
    g_autofree char *list = ck_strings_join(lines, "\n  ");
    g_autofree char *facts = g_strdup_printf(
        "%s has changed during this run: it is now %s\nThe tasks so far ran with:\n  %s", change,
        now, list);
    if (ck_tuning_progress_count(progress, CK_TASK_DONE) < progress->tuning->tasks->len)
        return ck_fail(
            error, CK_ERROR_FAILED,
            "%s\nTheir speeds cannot be compared with its speeds. Resume with what they had, or "
            "use a new folder.",
            facts);
    ck_warn("%s\nNone is run again. To tune all with this one, use a new folder.", facts);
    return true;
}
