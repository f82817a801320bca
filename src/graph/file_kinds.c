#include "graph/file_kinds.h"

#include "base/path.h"
#include "tree/tree.h"

#include <fnmatch.h>

bool ck_file_name_matches(const char *path, const char *patterns)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *list = g_strdup(patterns);
    for (char *rest = list; rest;) {
        const char *pattern = strsep(&rest, " ");
        if (strpbrk(pattern, "*?[") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
                                    : g_ascii_strcasecmp(pattern, name) == 0)
            return true;
    }
    return false;
}

bool ck_file_is_source(const char *path)
{
    return ck_file_name_matches(path, CK_SOURCE_PATTERNS);
}

bool ck_file_is_header(const char *path)
{
    return ck_file_name_matches(path, CK_HEADER_PATTERNS);
}

bool ck_file_is_code(const char *path)
{
    return ck_file_is_source(path) || ck_file_is_header(path);
}

bool ck_file_is_cmake_code(const char *path)
{
    return ck_file_name_matches(path, "CMakeLists.txt *.cmake *.cmake.in");
}

bool ck_file_is_script(const char *path)
{
    return ck_file_name_matches(path, "*.sh *.bash *.py *.pl *.cmake");
}

bool ck_dir_is_build_tree(const char *dir)
{
    return (ck_dir_has(dir, "CMakeCache.txt") || ck_dir_has(dir, CK_TREE_STATE_DIR)) &&
           !ck_dir_has(dir, "CMakeLists.txt");
}

bool ck_file_is_bystander(const char *path, const char *root)
{
    const char *inside = ck_path_below(path, root);
    if (ck_file_is_code(path) || ck_file_is_cmake_code(path))
        return false;
    return ck_file_name_matches(
               path, "*.md *.rst *.adoc *.pdf *.svg README* LICEN[CS]E* COPYING* NOTICE* "
                     "CHANGELOG* CITATION* AUTHORS CODEOWNERS TODO* Doxyfile* Jenkinsfile "
                     "CMakeUserPresets.json compile_commands.json .* *~ #*# *.orig *.rej "
                     "*.log *.pyc") ||
           (inside && (*inside == '.' || g_str_has_prefix(inside, "docs/") ||
                       g_str_has_prefix(inside, "doc/")));
}
