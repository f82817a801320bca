#include "tree/launcher.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/text.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *const variables[] = {
    "CMAKE_C_COMPILER_LAUNCHER",
    "CMAKE_CXX_COMPILER_LAUNCHER",
    "CMAKE_HIP_COMPILER_LAUNCHER",
    "CMAKE_CUDA_COMPILER_LAUNCHER",
};

static const char script[] =
    "#!/bin/sh\n"
    "# Written by ck, format 1. Under `ck build` a compiler waits here until there is memory\n"
    "# for it. Otherwise it just runs.\n"
    "[ -x \"${" CK_LAUNCH_PROGRAM_VARIABLE "-}\" ] && "
    "exec \"$" CK_LAUNCH_PROGRAM_VARIABLE "\" launch -- \"$@\"\n"
    "exec \"$@\"\n";

char *ck_launcher_find_cache(GError **error)
{
    char *path = g_find_program_in_path("sccache");
    if (!path && !(path = g_find_program_in_path("ccache")))
        ck_error_set(error, CK_ERROR_NOT_FOUND,
                     "--cache needs sccache or ccache, and neither is on PATH\n"
                     "Install one, for example with: apt install ccache");
    return path;
}

/* The rest of a launcher list after our script; NULL when it does not start with that. */
static const char *after_script(const char *list)
{
    static const char name[] = "/" CK_LAUNCHER_SCRIPT;
    const size_t first = list ? strcspn(list, ";") : 0;
    if (first < strlen(name) || strncmp(list + first - strlen(name), name, strlen(name)) != 0)
        return NULL;
    return list + first + (list[first] == ';');
}

static size_t count_installed(GHashTable *cache)
{
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        count += after_script(g_hash_table_lookup(cache, variables[i])) != NULL;
    return count;
}

static bool install_script(const char *build_dir, GError **error)
{
    g_autofree char *path = g_build_filename(build_dir, CK_LAUNCHER_SCRIPT, NULL);
    if (ck_dry_run() || access(path, X_OK) == 0)
        return true;
    g_autofree char *dir = g_path_get_dirname(path);
    return ck_dir_make(dir, error) && ck_file_write(path, script, -1, error) &&
           (chmod(path, 0755) == 0 || ck_fail_errno(error, "cannot make %s executable", path));
}

/* The value that the last -D gives `name`, "" after a -U of it, or NULL. */
static const char *value_on_line(const GPtrArray *argv, const char *name)
{
    const char *value = NULL;
    for (guint i = 1; i < argv->len; i++) {
        const char *word = argv->pdata[i];
        if (!g_str_has_prefix(word, "-D") && !g_str_has_prefix(word, "-U"))
            continue;
        const char *entry = word[2] || i + 1 == argv->len ? word + 2 : argv->pdata[++i];
        const char *equals = strchr(entry, '=');
        if (word[1] == 'U' && g_pattern_match_simple(entry, name))
            value = "";
        else if (equals && g_str_has_prefix(entry, name) && strchr(":=", entry[strlen(name)]))
            value = equals + 1;
    }
    return value;
}

static const char *look_up(GHashTable *table, const char *name)
{
    return table ? g_hash_table_lookup(table, name) : NULL;
}

/* The launcher that CMake would use without us, in CMake's own order; "" for none. */
static const char *chained_launcher(const CkLauncherSetup *setup, const CkProc *cmake,
                                    GHashTable *cache, const char *name)
{
    const char *const candidates[] = {
        value_on_line(cmake->argv, name),         setup->cache_program,
        look_up(setup->preset_variables, name),   look_up(cache, name),
        look_up(setup->preset_environment, name), g_getenv(name),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if (candidates[i])
            return after_script(candidates[i]) ? after_script(candidates[i]) : candidates[i];
    return "";
}

bool ck_launcher_configure(const CkLauncherSetup *setup, CkProc *cmake, GError **error)
{
    GHashTable *cache = setup->fresh ? NULL : setup->tree->cache;
    if (cache && ck_tree_is_configured(setup->tree) && count_installed(cache) == 0 &&
        !setup->cache_program)
        return true;

    /* A file rather than -D, which CMake would report as unused for each absent language. */
    g_autoptr(GString) text = g_string_new("# Written by ck, format 1.\n");
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *chained = chained_launcher(setup, cmake, cache, variables[i]);
        g_string_append_printf(text,
                               "set(%s [===[%s/" CK_LAUNCHER_SCRIPT "%s%s]===]\n"
                               "    CACHE STRING \"ck's scheduler, then any other\" FORCE)\n",
                               variables[i], setup->tree->dir, *chained ? ";" : "", chained);
    }
    g_autofree char *path =
        g_build_filename(setup->tree->dir, CK_TREE_STATE_DIR, "launcher.cmake", NULL);
    ck_proc_add(cmake, "-C", path, NULL);
    return install_script(setup->tree->dir, error) && ck_file_write(path, text->str, -1, error);
}

void ck_launcher_state_clear(CkLauncherState *state)
{
    g_clear_pointer(&state->source_dir, g_free);
}

bool ck_launcher_inspect(const CkTree *tree, CkLauncherState *state, GError **error)
{
    GHashTable *cache = tree->cache;
    const size_t installed = count_installed(cache);
    *state = (CkLauncherState){
        .installed = installed == G_N_ELEMENTS(variables),
        .source_dir = g_strdup(look_up(cache, "CMAKE_HOME_DIRECTORY")),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *list = look_up(cache, variables[i]);
        state->has_sccache |= list && strstr(list, "sccache");
    }
    return installed == 0 || install_script(tree->dir, error);
}
