#include "tune/split/task_files.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/path.h"
#include "base/signals.h"
#include "format/yaml.h"

#define CHECKSUM_LABEL "# Checksum: "

char *ck_split_task_path(const CkSplitPlan *plan, const char *dir, guint index)
{
    g_autofree char *name = g_strconcat(ck_split_task(plan, index)->name, plan->extension, NULL);
    return g_build_filename(dir, name, NULL);
}

static char *read_task(const char *path)
{
    size_t length = 0;
    g_autofree char *text =
        ck_is_file(path) ? ck_file_read(path, CK_YAML_MAX_FILE_BYTES, &length, NULL) : NULL;
    return text && strlen(text) == length ? g_steal_pointer(&text) : NULL;
}

/* The checksum covers the file's name too, so that a copy is the user's. */
static char *with_checksum(const char *path, const char *yaml)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *covered = g_strconcat(name, "/", yaml, NULL);
    g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, covered, -1);
    return g_strconcat(CK_SPLIT_TASK_MARK CHECKSUM_LABEL, checksum, "\n", yaml, NULL);
}

static bool is_unchanged_task(const char *path, const char *text)
{
    if (!text || !g_str_has_prefix(text, CK_SPLIT_TASK_MARK CHECKSUM_LABEL))
        return false;
    const char *line_end = strchr(text + strlen(CK_SPLIT_TASK_MARK), '\n');
    g_autofree char *expected = line_end ? with_checksum(path, line_end + 1) : NULL;
    return g_strcmp0(text, expected) == 0;
}

/* Tasks from before the checksum may break their lines elsewhere. A comment is the user's. */
static bool is_same_task(const char *old, const char *text)
{
    if (g_str_equal(old, text))
        return true;
    if (!g_str_has_prefix(old, CK_SPLIT_TASK_MARK) || strchr(old + strlen(CK_SPLIT_TASK_MARK), '#'))
        return false;
    g_autoptr(CkYamlDoc) before = ck_yaml_parse(old, strlen(old), "", NULL);
    g_autoptr(CkYamlDoc) now = ck_yaml_parse(text, strlen(text), "", NULL);
    return before && now && ck_yaml_equal(before->root, now->root);
}

static bool check_place(const CkSplitPlan *plan, const char *dir, guint index, GError **error)
{
    g_autofree char *path = ck_split_task_path(plan, dir, index);
    if (!g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return true;
    g_autofree char *old = read_task(path);
    if (is_unchanged_task(path, old))
        return true;
    g_autofree char *text = ck_split_task_text(plan, index);
    if (old && (!*old || is_same_task(old, text)))
        return true;
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s has the name of a task, but is not as ck wrote it\n"
                   "Move or remove it, or split into another folder.",
                   path);
}

/* Replacing a file waits for the disk, so one that is right already is left alone. */
static bool write_task(const char *path, const char *text, GError **error)
{
    g_autofree char *old = read_task(path);
    return g_strcmp0(old, text) == 0 || ck_file_write(path, text, -1, error);
}

static bool write_flat(const CkSplitPlan *plan, const char *dir, guint index, GError **error)
{
    g_autofree char *path = ck_split_task_path(plan, dir, index);
    g_autofree char *plain = ck_split_task_text(plan, index);
    g_autofree char *text = with_checksum(path, plain + strlen(CK_SPLIT_TASK_MARK));
    return write_task(path, text, error);
}

typedef bool TaskStep(const CkSplitPlan *plan, const char *dir, guint index, GError **error);

static bool for_each_task(const CkSplitPlan *plan, const char *dir, TaskStep *step, GError **error)
{
    ck_signals_hold();
    guint done = 0;
    while (done < plan->tasks->len && ck_signals_check(error) && step(plan, dir, done, error))
        done++;
    ck_signals_release();
    return done == plan->tasks->len;
}

static bool is_past_last_task(const CkSplitPlan *plan, const char *name)
{
    const size_t stem_length = strlen(plan->stem);
    if (!g_str_has_prefix(name, plan->stem) || name[stem_length] != '_')
        return false;
    const char *number = name + stem_length + 1;
    const size_t digits = strspn(number, "0123456789");
    return digits >= 4 && g_str_equal(number + digits, plan->extension) &&
           g_ascii_strtoull(number, NULL, 10) >= plan->tasks->len;
}

static bool remove_surplus(const CkSplitPlan *plan, const char *dir, GPtrArray *removed,
                           GPtrArray *left, GError **error)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, error);
    for (guint i = 0; names && i < names->len; i++) {
        if (!is_past_last_task(plan, names->pdata[i]))
            continue;
        char *path = g_build_filename(dir, names->pdata[i], NULL);
        g_autofree char *text = read_task(path);
        const bool ours = is_unchanged_task(path, text);
        g_ptr_array_add(ours ? removed : left, path);
        if (ours && !ck_dry_run() && !ck_remove_tree(path, error))
            return false;
    }
    return names != NULL;
}

bool ck_split_write_flat(const CkSplitPlan *plan, const char *dir, GPtrArray *removed,
                         GPtrArray *left, GError **error)
{
    if (!for_each_task(plan, dir, check_place, error) || !ck_dir_make(dir, error))
        return false;
    if (!ck_dry_run() && !for_each_task(plan, dir, write_flat, error))
        return false;
    return !ck_is_dir(dir) || remove_surplus(plan, dir, removed, left, error);
}
