#include "sched/passes/program.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

/* Anything that starts no other command and redirects nothing. */
#define INERT "[^\\n`;&|<>()]"
#define ASSIGNMENT "\\w+=(?:(?!\\s)" INERT ")*"

enum {
    /* A longer script does more than `exec`. */
    HEAD_BYTES = 4096
};

char *ck_passes_find_program(const char *name)
{
    g_autofree char *found = g_find_program_in_path(name);
    return found ? ck_path_resolve(found, NULL) : NULL;
}

bool ck_passes_is_hipcc(const char *path)
{
    return ck_regex_matches("/hipcc(\\.bin|\\.pl)?$", path);
}

bool ck_passes_is_amdllvm(const char *path)
{
    return g_str_has_suffix(path, "/amdllvm");
}

static bool is_named_as_compiler(const char *path)
{
    return ck_passes_is_hipcc(path) || ck_passes_is_amdllvm(path) ||
           ck_regex_matches("/[\\w-]*clang(\\+\\+)?(-[0-9.]+)?$", path);
}

static char *read_head(const char *path)
{
    g_auto(CkFd) file = open(path, O_RDONLY | O_CLOEXEC);
    char head[HEAD_BYTES];
    const ssize_t length = read(file, head, sizeof head);
    return g_strndup(head, (size_t)MAX(length, 0));
}

static bool is_compiler_itself(const char *path)
{
    if (!is_named_as_compiler(path))
        return false;
    g_autofree char *head = read_head(path);
    return g_str_has_prefix(head, "\177ELF") ||
           (ck_passes_is_hipcc(path) &&
            ck_regex_matches("^#!.*perl.*\n#.*Advanced Micro Devices", head));
}

/* NULL unless the script only sets variables, and then becomes that program. */
static char *find_exec_target(const char *path)
{
    g_autoptr(GRegex) script =
        g_regex_new("^#!.*[/ ](?:ba|da)?sh\\n(?:(?:#.*|set -[eu]+|(?:export )?" ASSIGNMENT ")?\\n)*"
                    "(?:" ASSIGNMENT " )*exec (\"?)(/[\\w./+-]+)\\1 (?:\\\\\\n|" INERT ")*\\n*\\z",
                    G_REGEX_RAW, 0, NULL);
    g_autofree char *head = read_head(path);
    g_autoptr(GMatchInfo) match = NULL;
    if (strlen(head) == HEAD_BYTES || !g_regex_match(script, head, 0, &match))
        return NULL;
    g_autofree char *target = g_match_info_fetch(match, 2);
    return ck_passes_find_program(target);
}

char *ck_passes_find_compiler(const char *name)
{
    g_autofree char *path = ck_passes_find_program(name);
    if (!path || is_compiler_itself(path))
        return g_steal_pointer(&path);
    g_autofree char *target = find_exec_target(path);
    return target && is_compiler_itself(target) ? g_steal_pointer(&target) : NULL;
}
