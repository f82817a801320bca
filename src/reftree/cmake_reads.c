#include "reftree/cmake_reads.h"

#include "base/file.h"
#include "base/text.h"
#include "project/git.h"

#define MOST_FILE_BYTES (64 * CK_MIB)

GPtrArray *ck_cmake_readers_find(const char *root)
{
    g_autoptr(CkProc) git = ck_git_command(root, "grep", "-lziE", "--no-color", "--no-full-name",
                                           "-e", "file *[(] *(READ|STRINGS|COPY|INSTALL|SHA|MD5|$)",
                                           "--", "*CMakeLists.txt", "*.cmake", NULL);
    g_autoptr(GPtrArray) names = ck_git_list(git, NULL);
    GPtrArray *readers = ck_strings_new();
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(root, name, NULL);
        char *code = ck_file_read_text(path, MOST_FILE_BYTES, NULL);
        if (code)
            g_ptr_array_add(readers, code);
    }
    return readers;
}

static bool copies(const char *code, const char *folder)
{
    g_autofree char *name = g_regex_escape_string(folder, -1);
    g_autofree char *pattern =
        g_strconcat("(?i:file)\\s*\\(\\s*(COPY|INSTALL)\\s((?!DESTINATION)[^)])*(?<!\\w)", name,
                    "(?!\\w)", NULL);
    return g_regex_match_simple(pattern, code, G_REGEX_RAW, 0);
}

bool ck_cmake_readers_name(const GPtrArray *readers, const char *path)
{
    g_auto(GStrv) parts = ck_split_list(path, "/");
    for (guint i = 0; i < readers->len; i++)
        for (size_t j = 0; parts[j]; j++)
            if (parts[j + 1] ? copies(readers->pdata[i], parts[j])
                             : strstr(readers->pdata[i], parts[j]) != NULL)
                return true;
    return false;
}

bool ck_cmake_readers_read(const GPtrArray *readers, const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *name = g_regex_escape_string(base, -1);
    g_autofree char *pattern =
        g_strconcat("(?i:file)\\s*\\(\\s*(READ|STRINGS|COPY|INSTALL|SHA|MD5)[^)]*(?<!\\w)", name,
                    "(?!\\w)", NULL);
    for (guint i = 0; i < readers->len; i++)
        if (strstr(readers->pdata[i], base) &&
            g_regex_match_simple(pattern, readers->pdata[i], G_REGEX_RAW, 0))
            return true;
    return false;
}
