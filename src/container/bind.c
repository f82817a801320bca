#include "container/bind.h"

#include "base/path.h"

#include <unistd.h>

void ck_bind_clear(CkBind *bind)
{
    g_free(bind->source);
    g_free(bind->target);
    g_free(bind->link);
}

bool ck_bind_is_engine_form(const char *value)
{
    return g_str_has_prefix(value, "type=") || strstr(value, ",type=");
}

/* From the right, and only as far as needed: the source may hold colons. */
bool ck_bind_parse(const char *value, CkBind *bind, GError **error)
{
    g_autofree char *source = g_str_has_prefix(value, "~/")
                                  ? g_build_filename(g_get_home_dir(), value + 2, NULL)
                                  : g_strdup(value);
    bind->read_only = g_str_has_suffix(source, ":ro");
    if (bind->read_only || g_str_has_suffix(source, ":rw"))
        *strrchr(source, ':') = '\0';
    char *colon = access(source, F_OK) == 0 ? NULL : g_strrstr(source, ":/");
    if (colon) {
        bind->target = g_strdup(colon + 1);
        *colon = '\0';
    }
    bind->source = ck_path_resolve(source, NULL);
    g_autofree char *written = *source == '/' ? g_canonicalize_filename(source, NULL) : NULL;
    if (written && !g_str_equal(written, bind->source) && ck_same_file(written, bind->source))
        bind->link = g_steal_pointer(&written);
    return access(bind->source, F_OK) == 0 || ck_fail_errno(error, "cannot mount %s", source);
}

char *ck_bind_at_link(const char *value)
{
    g_auto(CkBind) bind = {0};
    if (ck_bind_is_engine_form(value) || !ck_bind_parse(value, &bind, NULL))
        return NULL;
    return bind.link && !bind.target
               ? g_strconcat(bind.source, ":", bind.link, bind.read_only ? ":ro" : "", NULL)
               : NULL;
}

char *ck_bind_normalise(const char *value, bool must_exist, GError **error)
{
    g_auto(CkBind) bind = {0};
    if (ck_bind_is_engine_form(value))
        return g_strdup(value);
    if (!ck_bind_parse(value, &bind, must_exist ? error : NULL) && must_exist)
        return NULL;
    return g_strconcat(bind.source, bind.target ? ":" : "", bind.target ? bind.target : "",
                       bind.read_only ? ":ro" : "", NULL);
}

char *ck_bind_target(const char *value)
{
    g_auto(CkBind) bind = {0};
    if (ck_bind_is_engine_form(value))
        return g_strdup(value);
    ck_bind_parse(value, &bind, NULL);
    return g_canonicalize_filename(bind.target ? bind.target : bind.source, "/");
}
