#include "container/results.h"

#include "base/path.h"

#include <fnmatch.h>

/* Arguments and variables whose value is a file to write. */
static const char *const writers[] = {
    "--gtest_output=*",     "GTEST_OUTPUT=*",       "--benchmark_out=*",      "BENCHMARK_OUT=*",
    "LLVM_PROFILE_FILE=*",  "GCOV_PREFIX=*",        "?CCL_DEBUG_FILE=*",      "?CCL_*_DUMP_FILE=*",
    "AMD_LOG_LEVEL_FILE=*", "CUDA_COREDUMP_FILE=*", "HSA_COREDUMP_PATTERN=*", "*_LOG_FILE=*",
    "*_LOG_*PATH=*",
};

static bool is_writer(const char *text)
{
    g_autofree char *name = g_strndup(text, strcspn(text, "=") + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
        if (fnmatch(writers[i], name, 0) == 0)
            return true;
    return false;
}

/* Sanitizers take a list of options, in which the last log_path wins. */
static char *sanitizer_log(const char *variable)
{
    const char *option = g_strrstr(variable, "log_path=");
    if (!option || fnmatch("*SAN_OPTIONS=*", variable, 0) != 0)
        return NULL;
    const char *path = option + strlen("log_path=");
    path += strspn(path, "\"'");
    return g_strndup(path, strcspn(path, ":, \"'"));
}

static bool is_personal(const char *path)
{
    const char *const places[] = {g_get_home_dir(), g_get_tmp_dir(), "/tmp", "/var/tmp"};
    for (size_t i = 0; *path == '/' && i < G_N_ELEMENTS(places); i++) {
        const char *below = ck_path_below(path, places[i]);
        if (below && *below && !g_str_equal(places[i], "/"))
            return true;
    }
    return false;
}

/* `path` is as the command will see it. A link on the way may lead out of the mounts again. */
static bool reaches_host(const CkInside *inside, const char *path, const char *dir)
{
    const CkContainer *container = inside->connection->container;
    g_autofree char *absolute = g_canonicalize_filename(path, dir);
    if (ck_path_below(absolute, "/dev") || ck_path_below(absolute, "/proc"))
        return true;
    g_autofree char *host = ck_container_host_path(container, absolute);
    g_autofree char *real = host ? ck_path_resolve(host, NULL) : NULL;
    g_autofree char *mounted = real ? ck_container_inside_path(container, real) : NULL;
    return mounted != NULL;
}

static bool check_path(const CkInside *inside, const char *text, const char *path, GError **error)
{
    const char *dir = inside->request->dir ? inside->request->dir : "/";
    if (!*path || reaches_host(inside, path, dir))
        return true;
    /* A test's relative path starts where the test runs, usually in the build directory. */
    g_autofree char *build_dir = inside->host_paths && inside->spec->build_dir
                                     ? ck_inside_path(inside, inside->spec->build_dir)
                                     : NULL;
    if (build_dir && *path != '/' && reaches_host(inside, path, build_dir))
        return true;
    return ck_fail(
        error, CK_ERROR_FAILED,
        "%.*s names a place that is not mounted, so a result would stay in container %s\n"
        "Name one in the checkout, or mount it: ck start --recreate --mount DIR",
        (int)(*text == '/' || *text == '-' ? strlen(text) : strcspn(text, "=")), text,
        inside->connection->name);
}

bool ck_results_check(const CkInside *inside, GError **error)
{
    if (!inside->connection->container)
        return true;
    const GPtrArray *argv = inside->request->argv;
    for (guint i = 0; i < argv->len; i++) {
        const char *path = ck_inside_find_path(argv->pdata[i]);
        const bool is_result =
            is_writer(argv->pdata[i]) || (inside->host_paths && is_personal(path));
        if (is_result && !check_path(inside, argv->pdata[i], path, error))
            return false;
    }
    const GPtrArray *env = inside->request->env;
    for (guint i = 0; i < env->len; i++) {
        const char *variable = env->pdata[i];
        g_autofree char *path =
            is_writer(variable) ? g_strdup(ck_inside_find_path(variable)) : sanitizer_log(variable);
        if (path && !check_path(inside, variable, path, error))
            return false;
    }
    return true;
}
