#include "container/branches.h"

#include "base/text.h"
#include "project/git.h"

#define RENAMED "Branch: renamed refs/heads/"

GPtrArray *ck_branches_list(const char *checkout)
{
    g_autofree char *listing =
        ck_git_ask(checkout, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", NULL);
    if (!listing)
        return NULL;
    g_autoptr(CkGit) current = ck_git_open(checkout);
    g_auto(GStrv) lines = ck_split_list(listing, "\n");
    GPtrArray *branches = ck_strings_new();
    for (size_t i = 0; lines[i]; i++)
        g_ptr_array_add(branches, g_strdup(lines[i]));
    if (current->branch)
        g_ptr_array_add(branches, g_strdup(current->branch));
    return branches;
}

GPtrArray *ck_branches_former_names(const char *checkout, const char *branch)
{
    g_autofree char *logs = ck_git_ask(checkout, "config", "--bool", "core.logAllRefUpdates", NULL);
    if (g_strcmp0(logs, "false") == 0)
        return NULL;
    g_autofree char *which =
        branch ? g_strconcat("refs/heads/", branch, NULL) : g_strdup("--branches");
    g_autofree char *log = ck_git_ask(checkout, "log", "--walk-reflogs", "--no-show-signature",
                                      "--format=%gs", which, "--", NULL);
    if (!log)
        return NULL;
    g_auto(GStrv) lines = ck_split_list(log, "\n");
    GPtrArray *names = ck_strings_new();
    for (size_t i = 0; lines[i]; i++) {
        if (!g_str_has_prefix(lines[i], RENAMED))
            continue;
        const char *name = lines[i] + strlen(RENAMED);
        g_ptr_array_add(names, g_strndup(name, strcspn(name, " ")));
    }
    return names;
}
