#include "builder/failure.h"

#include "base/path.h"

#include <string.h>

#define REPORT "FAILED: "

/* ninja 1.13 starts with "[code=1] ". */
static char *read_output(const char *report)
{
    const char *text = report + strlen(REPORT);
    if (g_str_has_prefix(text, "[code=") && strstr(text, "] "))
        text = strstr(text, "] ") + strlen("] ");
    return g_strchomp(g_strdup(text));
}

/* CMake's commands have "-c SOURCE" at their end, or for CUDA before "-o OBJECT". */
static char *find_source(const char *build_dir, const char *output, const char *command)
{
    g_auto(GStrv) arguments = NULL;
    if (!g_str_has_prefix(output, "CMakeFiles/") && !strstr(output, "/CMakeFiles/"))
        return NULL;
    if (!strstr(output, ".dir/") || !g_shell_parse_argv(command, NULL, &arguments, NULL))
        return NULL;
    for (guint i = g_strv_length(arguments) - 1; i-- > 0;)
        if (g_str_equal(arguments[i], "-c") && *arguments[i + 1] != '-')
            return g_canonicalize_filename(arguments[i + 1], build_dir);
    return NULL;
}

CkFailure *ck_failure_new(const char *build_dir, const char *root, const char *report,
                          const char *command)
{
    CkFailure *failure = g_new(CkFailure, 1);
    *failure = (CkFailure){
        .build_dir = g_strdup(build_dir),
        .root = g_strdup(root),
        .output = read_output(report),
        .links = g_str_has_prefix(command, ": && ") && g_str_has_suffix(command, " && :"),
        .diagnostics = ck_diagnostics_new(),
    };
    failure->source = find_source(build_dir, failure->output, command);
    return failure;
}

void ck_failure_free(CkFailure *failure)
{
    g_free(failure->build_dir);
    g_free(failure->root);
    g_free(failure->output);
    g_free(failure->source);
    ck_diagnostics_free(failure->diagnostics);
    g_free(failure);
}

const CkDiagnostic *ck_failure_first_error(const CkFailure *failure)
{
    const GPtrArray *errors = ck_diagnostics_errors(failure->diagnostics);
    return ck_diagnostics_start_with_complaint(failure->diagnostics) ? NULL : errors->pdata[0];
}

char *ck_failure_path(const CkFailure *failure, const CkRemark *remark)
{
    if (*remark->file == '<')
        return g_strdup(remark->file);
    return g_canonicalize_filename(remark->file, failure->build_dir);
}

/* In a library such as Composable Kernel all headers are the project's, and few are the user's. */
typedef enum {
    FOREIGN,
    IN_PROJECT,
    BESIDE_SOURCE,
} Nearness;

static Nearness nearness_of(const CkFailure *failure, const CkRemark *remark)
{
    g_autofree char *path = ck_failure_path(failure, remark);
    g_autofree char *dir = g_path_get_dirname(path);
    g_autofree char *source_dir = failure->source ? g_path_get_dirname(failure->source) : NULL;
    if (g_strcmp0(dir, source_dir) == 0)
        return BESIDE_SOURCE;
    const bool in_project = failure->root && ck_path_below(path, failure->root);
    return in_project && !strstr(path, "/_deps/") ? IN_PROJECT : FOREIGN;
}

static CkRemark *find_nearest(const CkFailure *failure, const GPtrArray *remarks, Nearness to_beat)
{
    CkRemark *nearest = NULL;
    for (guint i = 0; i < remarks->len; i++) {
        const Nearness nearness = nearness_of(failure, remarks->pdata[i]);
        if (nearness > to_beat) {
            nearest = remarks->pdata[i];
            to_beat = nearness;
        }
    }
    return nearest;
}

static CkRemark *find_outermost(const CkFailure *failure, const GPtrArray *steps)
{
    for (guint i = steps->len; i-- > 0;)
        if (nearness_of(failure, steps->pdata[i]) != FOREIGN)
            return steps->pdata[i];
    return steps->len > 0 ? steps->pdata[steps->len - 1] : NULL;
}

static bool is_same_line(const CkRemark *a, const CkRemark *b)
{
    return a && b && a->line == b->line && g_str_equal(a->file, b->file);
}

GPtrArray *ck_failure_origins(const CkFailure *failure, const CkDiagnostic *error)
{
    GPtrArray *origins = g_ptr_array_new();
    const Nearness own = nearness_of(failure, &error->said);
    CkRemark *nearest = find_nearest(failure, error->steps, own);
    if (!nearest && own == FOREIGN)
        nearest = find_nearest(failure, error->includes, FOREIGN);
    CkRemark *outermost = find_outermost(failure, error->steps);
    if (nearest)
        g_ptr_array_add(origins, nearest);
    if (outermost && !is_same_line(outermost, nearest))
        g_ptr_array_add(origins, outermost);
    return origins;
}
