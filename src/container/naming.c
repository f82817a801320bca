#include "container/naming.h"

#include "base/text.h"

#define PLAIN_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

char *ck_naming_branch_part(const char *branch)
{
    GString *part = g_string_new(NULL);
    for (const char *p = branch ? branch : "detached"; *p; p++)
        if (*p == '/' || strchr(PLAIN_BYTES, *p))
            g_string_append_c(part, *p == '/' ? '_' : *p);
    if (part->len == 0)
        g_string_assign(part, "unknown");
    return g_string_free(part, FALSE);
}

char *ck_naming_plain(const char *user, const CkGit *git)
{
    g_autofree char *branch = ck_naming_branch_part(git->top ? git->branch : "");
    return g_strdup_printf("ck_%s_%s", user, branch);
}

char *ck_naming_hashed(const char *user, const char *root, const CkGit *git)
{
    const char *const identity[] = {user, root, git->branch};
    g_autofree char *hash = ck_text_hash(identity, G_N_ELEMENTS(identity), 8);
    g_autofree char *user_part = ck_naming_branch_part(user);
    g_autofree char *start = ck_naming_plain(user_part, git);
    /* 63 bytes in all, so that it is a host name on a container network too. */
    return g_strdup_printf("%.54s_%s", start, hash);
}

bool ck_naming_is_valid(const char *name)
{
    const size_t length = strspn(name, PLAIN_BYTES ".");
    return g_ascii_isalnum(*name) && !name[length] && length >= 2 && length <= 128;
}

char *ck_naming_aim_advice(const char *text, const char *name)
{
    if (!text || !name)
        return g_strdup(text);
    g_autofree char *start = g_strdup_printf("ck start %s --recreate", name);
    g_autofree char *exec = g_strdup_printf("ck exec --name %s --root", name);
    GString *aimed = g_string_new(text);
    g_string_replace(aimed, "ck start --recreate", start, 0);
    g_string_replace(aimed, "ck exec --root", exec, 0);
    return g_string_free(aimed, FALSE);
}
