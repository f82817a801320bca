#include "container/root_only.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40
};

static char *read_interpreter(const char *script)
{
    char line[256] = "";
    g_autoptr(FILE) file = ck_is_file(script) ? fopen(script, "re") : NULL;
    if (!file || !fgets(line, sizeof line, file) || !g_str_has_prefix(line, "#!"))
        return NULL;
    const char *start = g_strchug(line + 2);
    return *start == '/' ? g_strndup(start, strcspn(start, " \t\r\n")) : NULL;
}

/* The first folder or program on the way to `path` (absolute) that root may use and we may not. */
static char *find_closed(const char *path, int links)
{
    for (const char *rest = path; *rest && links < MOST_LINKS;) {
        rest += 1 + strcspn(rest + 1, "/");
        g_autofree char *part = g_strndup(path, (size_t)(rest - path));
        g_autofree char *link = g_file_read_link(part, NULL);
        if (link) {
            g_autofree char *dir = g_path_get_dirname(part);
            g_autofree char *target = g_canonicalize_filename(link, dir);
            g_autofree char *onward = g_strconcat(target, rest, NULL);
            return find_closed(onward, links + 1);
        }
        struct stat info;
        if (stat(part, &info) != 0)
            return NULL;
        if (info.st_uid == 0 && (info.st_mode & S_IXUSR) && !(info.st_mode & S_IXOTH) &&
            access(part, X_OK) != 0)
            return g_steal_pointer(&part);
    }
    g_autofree char *interpreter = links < MOST_LINKS ? read_interpreter(path) : NULL;
    return interpreter ? find_closed(interpreter, links + 1) : NULL;
}

static char *explain(const char *subject, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *closed = find_closed(absolute, 0);
    if (!closed)
        return NULL;
    g_autofree char *quoted = ck_shell_quote(closed);
    return g_strdup_printf("%s leads to %s, which only root can use, and commands run as you\n"
                           "To open it in this container: ck exec --root chmod o+rx %s",
                           subject, closed, quoted);
}

static GStrv path_folders(void)
{
    return ck_split_list(ck_getenv("PATH") ? ck_getenv("PATH") : "", ":");
}

char *ck_root_only_explain(const char *program)
{
    if (strchr(program, '/'))
        return explain(program, program);
    g_autofree char *found = g_find_program_in_path(program);
    if (found)
        return explain(found, found);
    g_auto(GStrv) folders = path_folders();
    char *explanation = NULL;
    for (size_t i = 0; folders[i] && !explanation; i++) {
        g_autofree char *candidate = g_build_filename(folders[i], program, NULL);
        g_autofree char *subject = g_strconcat("the search for ", program, NULL);
        explanation = explain(subject, candidate);
    }
    return explanation;
}

char *ck_root_only_explain_path(void)
{
    g_auto(GStrv) folders = path_folders();
    char *explanation = NULL;
    for (size_t i = 0; folders[i] && !explanation; i++)
        explanation = explain("the image's PATH", folders[i]);
    return explanation;
}
