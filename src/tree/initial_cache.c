#include "tree/initial_cache.h"

#include "base/file.h"
#include "base/path.h"
#include "base/signals.h"
#include "tree/defines.h"

#include <ftw.h>
#include <stdio.h>

/* A toolchain file may set plain variables. CMake writes its cache even after an error. */
static const char question[] =
    "if(NOT CMAKE_TOOLCHAIN_FILE AND DEFINED ENV{CMAKE_TOOLCHAIN_FILE})\n"
    "  set(CMAKE_TOOLCHAIN_FILE \"$ENV{CMAKE_TOOLCHAIN_FILE}\" CACHE FILEPATH \"\" FORCE)\n"
    "endif()\n"
    "if(CMAKE_TOOLCHAIN_FILE)\n"
    "  get_filename_component(ck_file \"${CMAKE_TOOLCHAIN_FILE}\" ABSOLUTE\n"
    "                         BASE_DIR \"${CMAKE_SOURCE_DIR}\")\n"
    "  include(\"${ck_file}\" OPTIONAL)\n"
    "  get_cmake_property(ck_names VARIABLES)\n"
    "  list(FILTER ck_names INCLUDE REGEX "
    "\"GPU|ARCH|_TYPES?$|COMPILER$|^BUILD_TESTING$|^DTYPES$\")\n"
    "  foreach(ck_name IN LISTS ck_names)\n"
    "    set(${ck_name} \"${${ck_name}}\" CACHE STRING \"\" FORCE)\n"
    "  endforeach()\n"
    "endif()\n"
    "message(FATAL_ERROR \"ck stops here, before the project's own code\")\n";

/* For editors. Any other source of the value wins. */
static const char export_commands[] =
    "if(NOT DEFINED CMAKE_EXPORT_COMPILE_COMMANDS AND NOT DEFINED "
    "ENV{CMAKE_EXPORT_COMPILE_COMMANDS})\n"
    "  set(CMAKE_EXPORT_COMPILE_COMMANDS ON CACHE BOOL \"Write compile_commands.json\")\n"
    "endif()\n";

static int remove_one(const char *path, const struct stat *info G_GNUC_UNUSED,
                      int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

static GPtrArray *ask_in(const char *dir, CkProc *cmake, GError **error)
{
    g_autofree char *script = g_build_filename(dir, "question.cmake", NULL);
    if (!g_file_set_contents(script, question, -1, error))
        return NULL;
    ck_proc_add(cmake, "-B", dir, "-C", script, NULL);
    g_autoptr(GError) stop = NULL;
    g_autofree char *output G_GNUC_UNUSED = ck_proc_capture(cmake, &stop);
    if (!ck_signals_check(error))
        return NULL;
    if (stop && !ck_dir_has(dir, "CMakeCache.txt")) {
        g_propagate_error(error, g_steal_pointer(&stop));
        return NULL;
    }
    g_autoptr(CkTree) answer = ck_tree_new(NULL, dir);
    return ck_tree_settable_entries(answer);
}

/* This only asks, so it happens under --dry-run too, when base/file.h would do nothing. */
GPtrArray *ck_initial_cache_ask(CkProc *cmake, GError **error)
{
    g_autofree char *dir = g_dir_make_tmp("ck-configure-XXXXXX", error);
    if (!dir)
        return NULL;
    GPtrArray *defines = ask_in(dir, cmake, error);
    nftw(dir, remove_one, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return defines;
}

char *ck_initial_cache_ask_folder(const char *root, const char *preset)
{
    static const char marker[] = "-- ck: ";
    g_autofree char *script = NULL;
    g_auto(CkFd) file = g_file_open_tmp("ck-preset-XXXXXX.cmake", &script, NULL);
    if (file < 0)
        return NULL;
    g_file_set_contents(script, "message(STATUS \"ck: ${CMAKE_BINARY_DIR}\")\n", -1, NULL);
    g_autoptr(CkProc) cmake =
        ck_proc_new("cmake", "-S", root, "--preset", preset, "-N", "-C", script, NULL);
    g_autofree char *output = ck_proc_capture(cmake, NULL);
    remove(script);
    const char *line = output ? strstr(output, marker) : NULL;
    const char *dir = line ? line + strlen(marker) : NULL;
    return dir ? g_strndup(dir, strcspn(dir, "\n")) : NULL;
}

static void append_quoted(GString *script, const char *text)
{
    g_string_append_c(script, '"');
    for (; *text; text++) {
        if (strchr("\"\\$@", *text))
            g_string_append_c(script, '\\');
        g_string_append_c(script, *text);
    }
    g_string_append(script, "\" ");
}

bool ck_initial_cache_add(const CkTree *tree, const GPtrArray *defines, const GPtrArray *optional,
                          CkProc *cmake, GError **error)
{
    const bool is_new = !ck_dir_has(tree->dir, "CMakeCache.txt");
    if (defines->len == 0 && optional->len == 0 && !is_new)
        return true;
    g_autoptr(GString) script = g_string_new("# Written by ck, format 1.\n");
    for (guint i = 0; i < defines->len; i++) {
        const char *define = defines->pdata[i];
        g_autofree char *name = ck_define_name(define);
        const char *type = define + strlen(name) + (define[strlen(name)] == ':');
        g_autofree char *type_name = g_strndup(type, strcspn(type, "="));
        g_string_append(script, "set(");
        append_quoted(script, name);
        append_quoted(script, ck_define_value(define));
        g_string_append(script, "CACHE ");
        append_quoted(script, *type_name ? type_name : "UNINITIALIZED");
        g_string_append(script, "\"Kept from the earlier cache\" FORCE)\n");
    }
    for (guint i = 0; i < optional->len; i++) {
        g_autofree char *name = ck_define_name(optional->pdata[i]);
        if (!name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")])
            g_string_append_printf(script, "set(ck_counts_as_used \"${%s}\")\n", name);
    }
    g_string_append(script, is_new ? export_commands : "");
    g_autofree char *path = g_build_filename(tree->dir, CK_TREE_STATE_DIR, "values.cmake", NULL);
    ck_proc_add(cmake, "-C", path, NULL);
    return ck_file_write(path, script->str, -1, error);
}
