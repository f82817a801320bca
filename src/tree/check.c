#include "tree/check.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "container/layout.h"
#include "tree/tree.h"

#include <unistd.h>

bool ck_tree_lock(const char *build_dir, CkFd *lock, GError **error)
{
    g_autofree char *dir = g_build_filename(build_dir, CK_TREE_STATE_DIR, NULL);
    g_autofree char *path = g_build_filename(build_dir, CK_TREE_LOCK, NULL);
    g_autofree char *note =
        g_strdup_printf("Waiting for another ck to finish in %s: two at once would overwrite "
                        "each other's files.",
                        build_dir);
    /* The one we waited for may have removed the whole tree. */
    while (ck_dir_make(dir, error)) {
        g_autoptr(GError) cause = NULL;
        if (ck_lock_take(path, note, lock, &cause))
            return true;
        if (!g_error_matches(cause, CK_ERROR, CK_ERROR_NOT_FOUND) ||
            g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            break;
        }
    }
    return false;
}

bool ck_tree_is_from_other_side(const char *build_dir)
{
    g_autofree char *container = ck_tree_origin_container(build_dir);
    return ck_dir_has(build_dir, CK_TREE_ORIGIN) && !container != !ck_getenv(CK_INSIDE_VARIABLE);
}

static void hint_at_ways_out(const char *build_dir, bool was_in_container, GError **error)
{
    g_autofree char *container = ck_tree_origin_container(build_dir);
    const bool inside = ck_getenv(CK_INSIDE_VARIABLE);
    if (!inside && (container || was_in_container))
        ck_error_hint(error, "It was configured in a container: use 'ck docker build'.");
    else if (inside && !container)
        ck_error_hint(error, "If it was configured on the host, use 'ck build --native' there.");
    ck_error_hint(error, "To start it afresh here: ck build --reconfigure. To leave it alone, name "
                         "another folder with --build-dir.");
}

static bool check_tools(const char *build_dir, GHashTable *cache, GError **error)
{
    static const char *const tools[] = {"CMAKE_CXX_COMPILER", "CMAKE_C_COMPILER",
                                        "CMAKE_HIP_COMPILER", "CMAKE_CUDA_COMPILER"};
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        const char *tool = g_hash_table_lookup(cache, tools[i]);
        if (tool && *tool == '/' && !strchr(tool, ';') && !ck_is_file(tool))
            return ck_fail(error, CK_ERROR_FAILED, "%s was configured with %s, which is not here",
                           build_dir, tool);
    }
    return true;
}

bool ck_tree_check(const char *root, const char *build_dir, GHashTable *cache, GError **error)
{
    const char *generator = g_hash_table_lookup(cache, "CMAKE_GENERATOR");
    const char *place = g_hash_table_lookup(cache, "CMAKE_CACHEFILE_DIR");
    const char *source = g_hash_table_lookup(cache, "CMAKE_HOME_DIRECTORY");
    if (generator && !strstr(generator, "Ninja"))
        ck_error_set(error, CK_ERROR_FAILED, "%s holds a build for %s, and ck builds with ninja",
                     build_dir, generator);
    else if (place && !ck_same_file(place, build_dir))
        ck_error_set(error, CK_ERROR_FAILED,
                     "%s was configured as %s, and CMake's trees cannot move", build_dir, place);
    else if (root && source && !ck_same_file(source, root))
        ck_error_set(error, CK_ERROR_FAILED, "%s was configured for the source in %s, not %s",
                     build_dir, source, root);
    else if (!ck_tree_is_configured(build_dir) || check_tools(build_dir, cache, error))
        return true;
    hint_at_ways_out(build_dir, g_strcmp0(source, CK_WORKSPACE) == 0, error);
    return false;
}

/* "name: phony" */
static void add_ninja_target(const char *line, void *names)
{
    const char *end = strrchr(line, ':');
    if (end && !memchr(line, '/', (size_t)(end - line)))
        g_hash_table_insert(names, g_strndup(line, (size_t)(end - line)), NULL);
}

GPtrArray *ck_tree_targets(const char *build_dir, GError **error)
{
    g_autoptr(GHashTable) names = ck_tree_target_dirs(build_dir);
    if (g_hash_table_size(names) > 0) {
        g_hash_table_insert(names, g_strdup("all"), NULL);
        g_hash_table_insert(names, g_strdup("clean"), NULL);
    } else {
        g_autoptr(CkProc) ninja =
            ck_proc_new("ninja", "-C", build_dir, "-t", "targets", "all", NULL);
        if (!ck_proc_capture_lines(ninja, add_ninja_target, names, error))
            return NULL;
    }
    return ck_strings_of_keys(names);
}

bool ck_tree_clean(const char *build_dir, bool to_stderr, GError **error)
{
    /* The target `clean` loads build.ninja twice, and is needed only for a project's own list. */
    const bool has_list = ck_dir_has(build_dir, "CMakeFiles/clean_additional.cmake");
    g_autoptr(CkProc) ninja =
        ck_proc_new("ninja", "-C", build_dir, has_list ? "clean" : "-t", NULL);
    if (!has_list)
        ck_proc_add(ninja, "clean", NULL);
    if (to_stderr)
        ninja->fds[1] = STDERR_FILENO;
    return ck_proc_run(ninja, error);
}
