#include "reftree/defaults.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "graph/file_kinds.h"
#include "project/git.h"
#include "reftree/cmake_code.h"

/* Those of either side, sorted. git ends each name with a NUL, and the captured text has one more.
 */
static GPtrArray *list_cmake_files(const CkChanges *changes)
{
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(CkProc) git = ck_git_command(changes->top, "ls-files", "-z", "--recurse-submodules",
                                           "--", "*CMakeLists.txt", "*.cmake", NULL);
    g_autofree char *names = ck_proc_capture(git, NULL);
    for (const char *name = names; name && *name; name += strlen(name) + 1)
        g_hash_table_add(paths, g_build_filename(changes->top, name, NULL));
    for (guint i = 0; i < changes->paths->len; i++)
        if (ck_file_is_cmake_code(changes->paths->pdata[i]))
            g_hash_table_add(paths, g_strdup(changes->paths->pdata[i]));
    return ck_strings_of_keys(paths);
}

static CkCmakeCode *read_code(const GPtrArray *paths, const CkPathMap *map)
{
    CkCmakeCode *code = ck_cmake_code_new();
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *mapped = map ? ck_path_map_apply(map, path) : g_strdup(path);
        g_autofree char *text = ck_file_read_text(mapped, CK_CMAKE_CODE_MAX_BYTES, NULL);
        if (text)
            ck_cmake_code_add(code, path, text);
    }
    return code;
}

/* Such as a header that a version is read from, or a script that prints the value. */
static bool names_changed_file(const char *calls, const CkChanges *changes)
{
    for (guint i = 0; i < changes->paths->len; i++) {
        g_autofree char *name = g_path_get_basename(changes->paths->pdata[i]);
        if (!ck_file_is_cmake_code(name) && strstr(calls, name))
            return true;
    }
    return false;
}

const char *ck_defaults_find_changed(const CkDifference *difference, const CkChanges *changes)
{
    g_autoptr(GPtrArray) paths = list_cmake_files(changes);
    g_autoptr(CkCmakeCode) own = read_code(paths, NULL);
    g_autoptr(CkCmakeCode) at_ref = read_code(paths, difference->ref->from_user);
    const GPtrArray *names = difference->ref->assumed;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *before = ck_cmake_code_behind(at_ref, name);
        if (!*before && !g_str_has_prefix(name, "CMAKE_") && !ck_cmake_code_mentions(at_ref, name))
            continue;
        g_autofree char *now = ck_cmake_code_behind(own, name);
        if (!g_str_equal(now, before) || names_changed_file(now, changes))
            return name;
    }
    return NULL;
}
