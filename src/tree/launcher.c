#include "tree/launcher.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/path.h"
#include "tree/tools.h"

#include <sys/stat.h>
#include <unistd.h>

#define HOOK_FILE CK_TREE_STATE_DIR "/hook.cmake"
#define INITIAL_CACHE_FILE CK_TREE_STATE_DIR "/launcher.cmake"

/* CMake copies this variable into CMakeSystem.cmake, which the first project() reads on every run.
 * CMAKE_PROJECT_INCLUDE and its like would serve too, but they are the user's and the project's.
 * A try_compile reads that file as well, and finds no hook in its own binary directory. */
#define HOOK_VARIABLE "CMAKE_SYSTEM_CUSTOM_CODE"
#define HOOK_CALL "include(\"${CMAKE_BINARY_DIR}/" HOOK_FILE "\" OPTIONAL)"

static const char *const variables[] = {
    "CMAKE_C_COMPILER_LAUNCHER",
    "CMAKE_CXX_COMPILER_LAUNCHER",
    "CMAKE_HIP_COMPILER_LAUNCHER",
    "CMAKE_CUDA_COMPILER_LAUNCHER",
};

static const char script[] =
    "#!/bin/sh\n"
    "# Written by ck, format 1. Under `ck build` a command waits here until there is memory\n"
    "# for it. Otherwise it just runs. With no command, this only waits.\n"
    "[ \"${1-}\" = : ] && exit\n"
    "case ${1%%=*} in \"$1\" | *[!A-Za-z0-9_]*) ;; *) set -- env \"$@\" ;; esac\n"
    "[ -x \"${" CK_LAUNCH_PROGRAM_VARIABLE "-}\" ] && "
    "exec \"$" CK_LAUNCH_PROGRAM_VARIABLE "\" launch -- \"$@\"\n"
    "exec \"$@\"\n";

/* Runs after all of the project's code, and puts the script in front of the RULE_LAUNCH_*
 * properties. As a prefix it can run a command again. As a gate it only waits, and leaves the
 * command to the shell: custom commands need that, and so does whatever starts with a builtin. */
static const char hook_start[] =
    "# Written by ck, format 1.\n"
    "if(COMMAND _ck_launch_finish OR CMAKE_VERSION VERSION_LESS 3.19)\n"
    "  return()\n"
    "endif()\n"
    "cmake_policy(PUSH)\n"
    "cmake_policy(VERSION 3.19)\n"
    "function(_ck_launch_wrap kind)\n"
    "  get_property(own ${ARGN} PROPERTY RULE_LAUNCH_${kind})\n"
    "  string(FIND \"${own}\" \"${script}\" wrapped)\n"
    "  if(wrapped GREATER -1)\n"
    "    return()\n"
    "  endif()\n"
    "  set(ours \"${script}\")\n"
    "  if(kind STREQUAL \"CUSTOM\" OR rules MATCHES \";${builtin}\" OR own MATCHES "
    "\"^${builtin}\"\n"
    "     OR own MATCHES \"^ *[A-Za-z0-9_]+=.*[;&|]\" OR \"${kind} ${own}\" MATCHES \"^LINK.* -o "
    "\")\n"
    "    set(ours \"{ ${script} || exit; } &&\")\n"
    "  endif()\n"
    "  if(NOT \"${own}\" STREQUAL \"\")\n"
    "    string(APPEND ours \" ${own}\")\n"
    "  endif()\n"
    "  set_property(${ARGN} PROPERTY RULE_LAUNCH_${kind} \"${ours}\")\n"
    "endfunction()\n"
    "function(_ck_launch_finish tries)\n"
    "  # Go last, but do not wait for ever for a call that wants the same.\n"
    "  cmake_language(DEFER GET_CALL_IDS later)\n"
    "  if(tries GREATER 0 AND NOT \"${later}\" STREQUAL \"\")\n"
    "    math(EXPR tries \"${tries} - 1\")\n"
    "    cmake_language(EVAL CODE \"cmake_language(DEFER CALL _ck_launch_finish ${tries})\")\n"
    "    return()\n"
    "  endif()\n";

static const char hook_end[] =
    "  set(builtin \" *([({!]|(cd|export|exec|eval|command|set|unset|ulimit|umask|trap|time\")\n"
    "  string(APPEND builtin \"|if|for|while|case|source|[.]) )\")\n"
    "  set(rules \"\")\n"
    "  get_cmake_property(names VARIABLES)\n"
    "  list(FILTER names INCLUDE REGEX\n"
    "       \"^CMAKE_.*_(COMPILE_OBJECT|LINK_EXECUTABLE|CREATE_.*|ARCHIVE_.*)$\")\n"
    "  foreach(name IN LISTS names)\n"
    "    string(APPEND rules \";${${name}}\")\n"
    "  endforeach()\n"
    "  set(kinds COMPILE LINK CUSTOM)\n"
    "  foreach(kind IN LISTS kinds)\n"
    "    _ck_launch_wrap(${kind} GLOBAL)\n"
    "  endforeach()\n"
    "  # Parents first: what a directory or target inherits is then wrapped already.\n"
    "  set(level \"${CMAKE_SOURCE_DIR}\")\n"
    "  set(seen \"${level}\")\n"
    "  while(NOT \"${level}\" STREQUAL \"\")\n"
    "    set(below \"\")\n"
    "    foreach(dir IN LISTS level)\n"
    "      foreach(kind IN LISTS kinds)\n"
    "        _ck_launch_wrap(${kind} DIRECTORY \"${dir}\")\n"
    "      endforeach()\n"
    "      get_property(targets DIRECTORY \"${dir}\" PROPERTY BUILDSYSTEM_TARGETS)\n"
    "      foreach(target IN LISTS targets)\n"
    "        _ck_launch_wrap(COMPILE TARGET \"${target}\")\n"
    "        _ck_launch_wrap(LINK TARGET \"${target}\")\n"
    "      endforeach()\n"
    "      get_property(children DIRECTORY \"${dir}\" PROPERTY SUBDIRECTORIES)\n"
    "      list(APPEND below ${children})\n"
    "    endforeach()\n"
    "    list(REMOVE_ITEM below ${seen})\n"
    "    list(APPEND seen ${below})\n"
    "    set(level \"${below}\")\n"
    "  endwhile()\n"
    "endfunction()\n"
    "cmake_language(DEFER DIRECTORY \"${CMAKE_SOURCE_DIR}\" CALL _ck_launch_finish 100)\n"
    "cmake_policy(POP)\n";

/* A tree that exists has its CMakeSystem.cmake already. */
static const char add_hook[] =
    "if(NOT DEFINED CACHE{" HOOK_VARIABLE "})\n"
    "  set(_ck_file "
    "\"${CMAKE_CURRENT_LIST_DIR}/../CMakeFiles/${CMAKE_VERSION}/CMakeSystem.cmake\")\n"
    "  if(EXISTS \"${_ck_file}\")\n"
    "    file(APPEND \"${_ck_file}\" [[" HOOK_CALL "]] \"\\n\")\n"
    "  endif()\n"
    "endif()\n"
    "set(" HOOK_VARIABLE " [[" HOOK_CALL "]] CACHE INTERNAL \"Lets ck schedule the build\")\n";

/* Version 0.1 put the script first in these variables. */
static const char migrate_variables[] =
    "foreach(_ck_language C CXX HIP CUDA)\n"
    "  set(_ck_name CMAKE_${_ck_language}_COMPILER_LAUNCHER)\n"
    "  if(\"$CACHE{${_ck_name}}\" MATCHES \"^[^;]*/" CK_LAUNCHER_SCRIPT ";(.+)\")\n"
    "    set(${_ck_name} \"${CMAKE_MATCH_1}\" CACHE STRING \"Compiler launcher\" FORCE)\n"
    "  elseif(\"$CACHE{${_ck_name}}\" MATCHES \"^[^;]*/" CK_LAUNCHER_SCRIPT "$\")\n"
    "    unset(${_ck_name} CACHE)\n"
    "  endif()\n"
    "endforeach()\n";

char *ck_launcher_find_cache(GError **error)
{
    char *path = g_find_program_in_path("ccache");
    if (!path && !(path = g_find_program_in_path("sccache")))
        ck_error_set(error, CK_ERROR_NOT_FOUND,
                     "--cache needs sccache or ccache, and neither is on PATH\n"
                     "Install one, for example with: apt install ccache");
    return path;
}

bool ck_launcher_remove_cache(CkTree *tree, const char *program, GError **error)
{
    g_autoptr(CkProc) cmake = ck_proc_new(ck_tree_cmake_program(tree), tree->dir, NULL);
    ck_tree_add_test_environment(tree, cmake);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_strcmp0(ck_tree_value(tree, variables[i]), program) == 0)
            ck_proc_add(cmake, "-U", variables[i], NULL);
    const bool configured = ck_proc_run_quietly(cmake, error);
    ck_tree_reload(tree);
    return configured;
}

static bool has_hook(const CkTree *tree)
{
    return g_strcmp0(ck_tree_value(tree, HOOK_VARIABLE), HOOK_CALL) == 0;
}

static bool has_script_in_variables(const CkTree *tree)
{
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *launcher = ck_tree_value(tree, variables[i]);
        if (launcher && strstr(launcher, "/" CK_LAUNCHER_SCRIPT))
            return true;
    }
    return false;
}

bool ck_launcher_is_installed(const CkTree *tree)
{
    return has_hook(tree) || has_script_in_variables(tree);
}

char *ck_launcher_strip(const char *command)
{
    g_autoptr(GRegex) ours = g_regex_new("(?<![^ ])(\\{ )?(\"/[^\"]*|/[^ ]*)/" CK_LAUNCHER_SCRIPT
                                         "\"? (\\|\\| exit; \\} && )?",
                                         G_REGEX_RAW, 0, NULL);
    char *stripped = g_regex_replace_literal(ours, command, -1, 0, "", 0, NULL);
    return stripped ? stripped : g_strdup(command);
}

bool ck_command_has_device_passes(const char *command)
{
    static const char signs[] =
        "--(offload|cuda-gpu)-arch|--amdgpu-target|"
        "(?<![\\w-])-x[\\s\"']*(hip|cuda)\\b|\\bhipcc(?![\\w/-])|\\.hip(?!\\S)";
    /* It is asked for each object of a tree. */
    static GRegex *regex;
    if (!regex)
        regex = g_regex_new(signs, G_REGEX_RAW, 0, NULL);
    return g_regex_match(regex, command, 0, NULL);
}

/* Quoted exactly as CMake quotes a CMAKE_<LANG>_COMPILER_LAUNCHER for ninja, so that the commands
 * of a migrated tree stay the same. */
static char *quote_script(const CkTree *tree)
{
    g_autofree char *path = g_build_filename(tree->dir, CK_LAUNCHER_SCRIPT, NULL);
    if (!strpbrk(path, " \t\"'`;#&$()~<>|*^\\"))
        return g_steal_pointer(&path);
    GString *quoted = g_string_new("\"");
    for (const char *c = path; *c; c++) {
        if (strchr("\\\"`$", *c))
            g_string_append_c(quoted, '\\');
        g_string_append_len(quoted, *c == '$' ? "$$" : c, *c == '$' ? 2 : 1);
    }
    return g_string_free(g_string_append_c(quoted, '"'), FALSE);
}

static bool write_file(const CkTree *tree, const char *name, const char *text, mode_t mode,
                       GError **error)
{
    if (ck_dry_run())
        return true;
    g_autofree char *path = g_build_filename(tree->dir, name, NULL);
    g_autofree char *dir = g_path_get_dirname(path);
    if (!ck_dir_make(dir, error) || !ck_file_write(path, text, -1, error))
        return false;
    return !mode || chmod(path, mode) == 0 || ck_fail_errno(error, "cannot write %s", path);
}

static bool write_hook(const CkTree *tree, GError **error)
{
    g_autofree char *quoted = quote_script(tree);
    g_autofree char *text =
        g_strconcat(hook_start, "  set(script [===[", quoted, "]===])\n", hook_end, NULL);
    return write_file(tree, HOOK_FILE, text, 0, error);
}

bool ck_launcher_restore(const CkTree *tree, GError **error)
{
    if (has_hook(tree) && !ck_dir_has(tree->dir, HOOK_FILE) && !write_hook(tree, error))
        return false;
    g_autofree char *path = g_build_filename(tree->dir, CK_LAUNCHER_SCRIPT, NULL);
    if (!ck_launcher_is_installed(tree) || access(path, X_OK) == 0)
        return true;
    return write_file(tree, CK_LAUNCHER_SCRIPT, script, 0755, error);
}

static bool defines(const CkProc *cmake, const char *name)
{
    for (guint i = 1; i < cmake->argv->len; i++) {
        const char *argument = cmake->argv->pdata[i];
        const char *entry = argument + (g_str_has_prefix(argument, "-D") ? 2 : 0);
        if (g_str_has_prefix(entry, name) && entry[strlen(name)] &&
            strchr(":=", entry[strlen(name)]))
            return true;
    }
    return false;
}

static bool changes_a_launcher(const CkLauncherSetup *setup, const CkProc *cmake)
{
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (defines(cmake, variables[i]))
            return true;
    return setup->cache_program != NULL;
}

/* `line` is one of `ninja -t compdb`. Links start with ":", and custom commands with "cd". */
static void find_unwrapped_compile(const char *line, void *found)
{
    static const char key[] = "\"command\": \"";
    const char *command = strstr(line, key);
    if (!command || !strstr(command, " -o "))
        return;
    command += strlen(key);
    if (g_str_has_prefix(command, ": ") || g_str_has_prefix(command, "cd "))
        return;
    const bool quoted = g_str_has_prefix(command, "\\\"");
    const char *end = strstr(command + 2, quoted ? "\\\" " : " ");
    g_autofree char *program = g_strndup(command, end ? (size_t)(end - command) : 0);
    *(bool *)found |= !g_str_has_suffix(program, "/" CK_LAUNCHER_SCRIPT);
}

/* The hook puts the script first in every compile command. Where it is not first now, as in a
 * project with a launcher of its own or an assembler file, ninja would compile again. */
static bool migration_would_recompile(const CkTree *tree)
{
    g_autoptr(CkProc) ninja = ck_tree_ninja(tree);
    ck_proc_add(ninja, "-t", "compdb", NULL);
    bool found = false;
    return !ck_proc_capture_lines(ninja, find_unwrapped_compile, &found, NULL) || found;
}

static bool is_left_alone(const CkLauncherSetup *setup, const CkProc *cmake)
{
    const CkTree *tree = setup->tree;
    const bool exists = ck_dir_has(tree->dir, "CMakeCache.txt") && ck_tree_is_configured(tree);
    if (setup->fresh || !exists || has_hook(tree))
        return false;
    if (!has_script_in_variables(tree))
        return !setup->cache_program;
    return !changes_a_launcher(setup, cmake) && migration_would_recompile(tree);
}

bool ck_launcher_configure(const CkLauncherSetup *setup, CkProc *cmake, GError **error)
{
    const CkTree *tree = setup->tree;
    if (is_left_alone(setup, cmake))
        return ck_launcher_restore(tree, error);

    /* A file rather than -D, which CMake would report as unused for each absent language. */
    g_autoptr(GString) text = g_string_new("# Written by ck, format 1.\n");
    g_string_append(g_string_append(text, add_hook), migrate_variables);
    for (size_t i = 0; setup->cache_program && i < G_N_ELEMENTS(variables); i++)
        if (!defines(cmake, variables[i]))
            g_string_append_printf(text, "set(%s [===[%s]===] CACHE STRING \"--cache\" FORCE)\n",
                                   variables[i], setup->cache_program);
    g_autofree char *path = g_build_filename(tree->dir, INITIAL_CACHE_FILE, NULL);
    ck_proc_add(cmake, "-C", path, NULL);
    if (!write_file(tree, CK_LAUNCHER_SCRIPT, script, 0755, error) || !write_hook(tree, error))
        return false;
    return write_file(tree, INITIAL_CACHE_FILE, text->str, 0, error);
}
