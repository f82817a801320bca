#include "container/env_file.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "container/layout.h"

#include <unistd.h>

bool ck_env_file_write(const char *path, const GPtrArray *entries, GError **error)
{
    if (ck_dry_run())
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < entries->len; i++)
        g_string_append_len(text, entries->pdata[i], (gssize)strlen(entries->pdata[i]) + 1);
    return g_file_set_contents_full(path, text->str, (gssize)text->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error);
}

GPtrArray *ck_env_file_read(const char *path, GError **error)
{
    size_t length = 0;
    g_autofree char *text = ck_file_read(path, 8 * CK_MIB, &length, error);
    if (!text)
        return NULL;
    GPtrArray *entries = ck_strings_new();
    for (size_t at = 0; at < length; at += strlen(text + at) + 1)
        g_ptr_array_add(entries, g_strdup(text + at));
    return entries;
}

void ck_env_file_remove(const char *path)
{
    /* The path is from a label, maybe of a container that only looks like ours. */
    if (path && !ck_dry_run() && g_pattern_match_simple("*/variables/????????????????", path))
        unlink(path);
}

bool ck_env_file_apply(GError **error)
{
    if (!ck_is_file(CK_INSIDE_ENV_FILE))
        return true;
    g_autoptr(GPtrArray) entries = ck_env_file_read(CK_INSIDE_ENV_FILE, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        g_auto(GStrv) pair = g_strsplit(entries->pdata[i], "=", 2);
        if (pair[0] && pair[1])
            setenv(pair[0], pair[1], 1);
    }
    return entries != NULL;
}
