#include "compile_time/names.h"

#include <glib.h>

bool ck_phase_is_nvcc_host_step(const char *phase)
{
    return g_str_equal(phase, CK_NVCC_HOST_FRONT_END) || g_str_has_suffix(phase, " (compiling)") ||
           g_str_has_suffix(phase, " (preprocessing 4)");
}

char *ck_nvcc_instantiation_name(const char *detail)
{
    const char *start = strstr(detail, " [");
    if (!start || !g_str_has_suffix(detail, "]"))
        return g_strdup(detail);
    start += strlen(" [");
    return g_strndup(start, strlen(start) - 1);
}

char *ck_template_family(const char *name)
{
    name += strspn(name, " ");
    const char *end = name + strcspn(name, "<(");
    /* "(anonymous namespace)::", "(lambda at a.cpp:1:2)::" and the like name a scope. */
    while (*end == '(' && (end == name || end[-1] == ':') && strchr(end, ')')) {
        end = strchr(end, ')');
        end += strcspn(end, "<(");
    }
    while (end > name && end[-1] == ' ')
        end--;
    if (g_str_has_prefix(name, "ck::"))
        name += strlen("ck::");
    return g_strndup(name, (size_t)(end - name));
}

/* Only the end counts: sources are called device_gemm.cpp and fmha_gfx942.cpp too. */
bool ck_time_trace_is_named_as_device(const char *path)
{
    return g_regex_match_simple("(-gfx[0-9][^./]*|-sm_[0-9]+[a-z]?|[./]device(-link)?(-[0-9]+)?)"
                                "(\\.trace)?\\.json(\\.gz)?$",
                                path, G_REGEX_RAW, 0);
}

bool ck_time_trace_is_named_as_json(const char *path)
{
    return g_str_has_suffix(path, ".json") || g_str_has_suffix(path, ".json.gz");
}
