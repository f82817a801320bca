#include "tune/logic/merge_backup.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/path.h"

static bool is_input(const char *path, const GPtrArray *inputs)
{
    for (guint i = 0; i < inputs->len; i++)
        if (ck_same_file(path, inputs->pdata[i]))
            return true;
    return false;
}

static bool loses_nothing(const char *path, const CkMergeGroup *group, const GString *text)
{
    size_t length = 0;
    g_autofree char *bytes = ck_file_read(path, text->len, &length, NULL);
    if (bytes && (length == 0 || g_str_equal(bytes, text->str)))
        return true;
    g_autoptr(CkLogic) old = ck_logic_load(path, NULL);
    if (!old || old->kind != CK_LOGIC_TABLE)
        return false;
    g_autofree char *difference = ck_merge_group_difference(group, old);
    return !difference && ck_fold_covers(group->fold, old);
}

/* It does not end in .yaml, so neither Tensile nor a later merge takes it for logic. */
static char *unused_path(const char *path)
{
    char *copy = g_strconcat(path, ".orig", NULL);
    for (guint number = 2; g_file_test(copy, G_FILE_TEST_EXISTS); number++) {
        g_free(copy);
        copy = g_strdup_printf("%s.orig%u", path, number);
    }
    return copy;
}

bool ck_merge_back_up(const char *path, const CkMergeGroup *group, const GString *text,
                      const GPtrArray *inputs, GPtrArray *warnings, GError **error)
{
    if (!ck_is_file(path) || is_input(path, inputs) || loses_nothing(path, group, text))
        return true;
    g_autofree char *copy = unused_path(path);
    g_ptr_array_add(warnings, g_strdup_printf("the old %s is no input and holds what the result "
                                              "lacks, so it %s kept as %s. To merge into a file, "
                                              "name it as the first input too",
                                              path, ck_dry_run() ? "would be" : "is", copy));
    return ck_file_copy(path, copy, error);
}
