/* Clang runs one pass for each GPU and then one for the host. Left alone, version 15 drops the
 * device traces in $TMPDIR and version 19 writes none. But every pass obeys -Xclang -ftime-trace=
 * FILE, and with a pipe for FILE none overwrites another, so one compile yields them all. */
#include "compile_time/traced_compile.h"

#include "base/file.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "compile_time/trace_pipe.h"
#include "sched/link.h"
#include "sched/passes/plan.h"

#include <errno.h>

#define HOST_TRACE "host.json"
/* nvcc adds ".json". */
#define NVCC_TRACE_STEM "nvcc"
#define UNFINISHED_STEM "unfinished"

enum {
    FIRST_CLANG_WITH_TRACE_PATH = 15
};

/* What clang's driver says that it will run. */
typedef struct {
    GArray *is_device; /* of bool, for each pass in order */
    bool emits_device_bitcode;
    bool links;
} Passes;

static void add_pass(const char *line, void *data)
{
    Passes *passes = data;
    g_autoptr(GPtrArray) step = ck_pass_step_split(line);
    if (!step)
        return;
    if (!g_str_equal(step->pdata[1], "-cc1")) {
        passes->links |= ck_regex_matches("(clang-linker-wrapper|lld)$", step->pdata[0]);
        return;
    }
    const bool is_device = ck_strings_contain(step, "-fcuda-is-device") ||
                           ck_strings_contain(step, "-fopenmp-is-device") ||
                           ck_strings_contain(step, "-fopenmp-is-target-device");
    g_array_append_val(passes->is_device, is_device);
    passes->emits_device_bitcode |= is_device && ck_strings_contain(step, "-emit-llvm-bc");
}

/* A command that the driver refuses has no passes, and the compile itself will say why. */
static void ask_driver(const CkProc *compiler, Passes *passes)
{
    g_autoptr(CkProc) driver = ck_proc_new(compiler->argv->pdata[0], "-###", NULL);
    for (guint i = 1; i < compiler->argv->len; i++)
        ck_proc_add(driver, compiler->argv->pdata[i], NULL);
    ck_proc_setenv(driver, "CCACHE_DISABLE", "1");
    ck_proc_run_lines(driver, add_pass, passes, NULL);
}

static bool compile(CkProc *compiler, GError **error)
{
    return ck_proc_start(compiler, error) &&
           (ck_proc_wait(compiler, NULL) ||
            ck_pass_status(MAX(compiler->status, CK_STATUS_FAILED), error));
}

/* A compiler that wrote no trace has still compiled; the analysis will name the gap. */
static bool move_trace(const char *from, const char *folder, const char *name, GError **error)
{
    g_autofree char *to = g_build_filename(folder, name, NULL);
    return rename(from, to) == 0 || errno == ENOENT || ck_fail_errno(error, "cannot write %s", to);
}

/* The host has more than one pass for a C++ module, or with OpenMP's offloading. */
static bool name_traces(const CkTracePipe *pipe, const GArray *is_device, const char *folder,
                        GError **error)
{
    const guint count = ck_trace_pipe_count(pipe);
    for (guint i = 0; i < count; i++) {
        const bool on_device = i < is_device->len && g_array_index(is_device, bool, i);
        g_autofree char *from = ck_trace_pipe_file(pipe, i + 1);
        g_autofree char *name =
            i + 1 == count ? g_strdup(HOST_TRACE)
                           : g_strdup_printf("%s-%u.json", on_device ? "device" : "host", i + 1);
        if (!move_trace(from, folder, name, error))
            return false;
    }
    return true;
}

static bool run_clang(CkProc *compiler, const char *folder, int64_t granularity_us, GError **error)
{
    g_autoptr(GArray) is_device = g_array_new(FALSE, FALSE, sizeof(bool));
    Passes passes = {is_device};
    ask_driver(compiler, &passes);
    g_autoptr(CkTracePipe) compiles = ck_trace_pipe_open(folder, UNFINISHED_STEM, error);
    g_autoptr(CkTracePipe) links =
        compiles ? ck_trace_pipe_open(folder, "device-link", error) : NULL;
    if (!links)
        return false;
    ck_proc_add(compiler, "-Xclang", NULL);
    ck_proc_addf(compiler, "-ftime-trace=%s", ck_trace_pipe_path(compiles));
    /* So it is under the new offload driver: lld optimises the device's code, and generates it. */
    if (passes.emits_device_bitcode && passes.links) {
        ck_proc_add(compiler, "-Xoffload-linker-amdgcn-amd-amdhsa", NULL);
        ck_proc_addf(compiler, "--time-trace=%s", ck_trace_pipe_path(links));
        ck_proc_add(compiler, "-Xoffload-linker-amdgcn-amd-amdhsa", NULL);
        ck_proc_addf(compiler, "--time-trace-granularity=%" G_GINT64_FORMAT, granularity_us);
    }
    if (!compile(compiler, error))
        return false;
    if (!ck_trace_pipe_finish(links, error) || !ck_trace_pipe_finish(compiles, error))
        return false;
    return name_traces(compiles, is_device, folder, error);
}

static bool run_old_clang(CkProc *compiler, const char *folder, const char *object, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    ck_proc_setenv(compiler, "TMPDIR", absolute);
    const char *dot = strrchr(object, '.');
    g_autofree char *trace =
        g_strdup_printf("%.*s.json", (int)(dot ? (size_t)(dot - object) : strlen(object)), object);
    return compile(compiler, error) && move_trace(trace, folder, HOST_TRACE, error);
}

static bool run_nvcc(CkProc *compiler, const char *folder, GError **error)
{
    g_autofree char *stem = g_build_filename(folder, UNFINISHED_STEM, NULL);
    g_autofree char *trace = g_strconcat(stem, ".json", NULL);
    ck_proc_add(compiler, "--fdevice-time-trace", stem, NULL);
    return compile(compiler, error) && move_trace(trace, folder, NVCC_TRACE_STEM ".json", error);
}

/* These would make passes write at once, split one in several, or put a trace elsewhere. */
static bool disturbs_tracing(const char *argument)
{
    static const char *const options[] = {
        "-parallel-jobs=", "--offload-jobs=",      "-save-temps",           "--save-temps",
        "-ftime-trace=",   "-fdevice-time-trace=", "--fdevice-time-trace=",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (g_str_has_prefix(argument, options[i]))
            return true;
    return false;
}

static CkProc *plain_command(const GPtrArray *command)
{
    CkProc *compiler = ck_proc_new(command->pdata[0], NULL);
    for (guint i = 1; i < command->len; i++)
        if (!disturbs_tracing(command->pdata[i]) || g_str_equal(command->pdata[i - 1], "-Xclang"))
            ck_proc_add(compiler, command->pdata[i], NULL);
    /* The compiler itself may be a link to a cache. */
    ck_proc_setenv(compiler, "CCACHE_DISABLE", "1");
    ck_proc_setenv(compiler, "SCCACHE_RECACHE", "1");
    return compiler;
}

char *ck_traced_compile_last_trace(const char *folder)
{
    const bool by_nvcc = ck_dir_has(folder, NVCC_TRACE_STEM ".json");
    return g_build_filename(folder, by_nvcc ? NVCC_TRACE_STEM ".json" : HOST_TRACE, NULL);
}

bool ck_traced_compile(const GPtrArray *command, int64_t clang_version, int64_t granularity_us,
                       GError **error)
{
    g_autofree const char **arguments = g_new0(const char *, command->len + 1);
    memcpy(arguments, command->pdata, command->len * sizeof *arguments);
    const char *object = ck_sched_argument_after(arguments, "-o");
    if (!object)
        return ck_fail(error, CK_ERROR_FAILED, "a traced compile must name its output with -o");
    g_autofree char *folder = g_strconcat(object, CK_TRACES_SUFFIX, NULL);
    if (!ck_remove_tree(folder, error) || !ck_dir_make(folder, error))
        return false;

    g_autoptr(CkProc) compiler = plain_command(command);
    if (clang_version == CK_TRACED_NVCC)
        return run_nvcc(compiler, folder, error);
    /* Without -Xclang, version 19 gives the granularity to the host pass alone. */
    ck_proc_add(compiler, "-ftime-trace", "-Xclang", NULL);
    ck_proc_addf(compiler, "-ftime-trace-granularity=%" G_GINT64_FORMAT, granularity_us);
    if (clang_version < FIRST_CLANG_WITH_TRACE_PATH)
        return run_old_clang(compiler, folder, object, error);
    return run_clang(compiler, folder, granularity_us, error);
}
