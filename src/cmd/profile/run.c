/* The subcommands that drive a profiler: setup and run. */
#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/json/profile.h"
#include "cli/live.h"
#include "cmd/building/options.h"
#include "cmd/gpu_wait.h"
#include "cmd/launcher.h"
#include "cmd/profile/program.h"
#include "cmd/profile/rocprof.h"
#include "cmd/profile/view.h"
#include "profile/collect/record.h"
#include "profile/collect/saved.h"
#include "profile/collect/setup.h"
#include "profile/collect/tracer.h"

#include <unistd.h>

/* For when the host has no profiler that starts: the image usually has one. */
static void point_to_container(CkContext *context, GError **error)
{
    g_autofree char *container = ck_rocprof_build_container(context);
    if (container)
        ck_error_hint(
            error, "The build is from container %s. To use its profiler: ck docker rocprof %s ...",
            container, context->command->name);
}

static CkProfiler *choose_profiler(CkContext *context, const CkProfilePlaces *places,
                                   GError **error)
{
    int vendor = -1;
    if (!ck_args_choice_among(context->args, "profiler", ck_profiler_names, &vendor, error))
        return NULL;
    CkProfiler *profiler = vendor < 0 ? ck_profiler_choose(places, error)
                                      : ck_profiler_find(places, (CkVendor)vendor, error);
    if (!profiler)
        point_to_container(context, error);
    return profiler;
}

static CkProfiler *choose_tracer(CkContext *context, const CkProfilePlaces *places, GError **error)
{
    static const char *const for_counters[] = {"kernel", "launches", "block", "roofline"};
    for (size_t i = 0; i < G_N_ELEMENTS(for_counters); i++)
        if (!ck_args_exclusive(context->args, error, "trace", for_counters[i], NULL))
            return NULL;
    int vendor = -1;
    if (!ck_args_choice_among(context->args, "profiler", ck_tracer_names, &vendor, error))
        return NULL;
    CkProfiler *tracer = vendor < 0 ? ck_tracer_choose(places->settings, error)
                                    : ck_tracer_find((CkVendor)vendor, error);
    if (!tracer)
        point_to_container(context, error);
    return tracer;
}

static void warn_without_gpu(CkVendor vendor)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autoptr(GPtrArray) usable = ck_gpus_possible(gpus, vendor);
    if (usable->len == 0)
        ck_warn("no %s GPU can be used here, which 'ck rocprof run' needs; see 'ck doctor'",
                vendor == CK_VENDOR_AMD ? "AMD" : "NVIDIA");
}

static bool run_setup(CkContext *context, GError **error)
{
    const char *source = ck_args_value(context->args, "source");
    const char *ref = ck_args_value(context->args, "ref");
    if (ref && !source)
        return ck_fail(error, CK_ERROR_USAGE, "--ref needs --source");
    g_auto(CkProfilePlaces) places = {0};
    if (!ck_args_exclusive(context->args, error, "source", "profiler", NULL) ||
        !ck_rocprof_places(context, &places, error))
        return false;
    places.search_first = true;
    g_autoptr(CkProfiler) profiler = source ? NULL : choose_profiler(context, &places, error);
    if (source && !ck_setup_from_source(&places, source, ref, &profiler, error))
        return false;
    if (!source && (!profiler || !ck_setup_installed(&places, profiler, error)))
        return false;
    if (ck_dry_run())
        return true;
    ck_note("%s %s is ready: %s", ck_profiler_names[profiler->vendor], profiler->version,
            profiler->path);
    if (source && ck_settings_get(places.settings, CK_SETTING_ROCPROF_BIN))
        ck_warn("%s names a profiler, which 'ck rocprof run' takes instead",
                ck_settings_origin(places.settings, CK_SETTING_ROCPROF_BIN));
    warn_without_gpu(profiler->vendor);
    return true;
}

static const CkOption setup_options[] = {
    {"source", "URL|DIR", "Take rocprof-compute from this repository or source tree",
     .completes = CK_COMPLETE_FOLDERS},
    {"ref", "REF", .help = "The branch, tag or commit to fetch from it"},
    {"profiler", "NAME", "rocprof-compute or ncu (default: by the GPU)",
     .choices = ck_profiler_names},
    {0},
};

const CkCommand ck_rocprof_setup = {
    .name = "setup",
    .summary = "Find the profiler, and install the Python packages that it needs",
    .details = "rocprof-compute before 3.6 needs packages, which go into CK_PROFILE_VENV\n"
               "(default: .ck-rocprof-venv in the project). Later versions and ncu need none.\n"
               "\n"
               "Examples:\n"
               "  ck rocprof setup",
    .options = setup_options,
    .flags = CK_USES_SAVED_PROFILES | CK_TAKES_DRY_RUN,
    .run = run_setup,
};

static bool output_ends_in_line;

static void show_output(const char *bytes, size_t length)
{
    ck_live_erase();
    fwrite(bytes, 1, length, stderr);
    output_ends_in_line = bytes[length - 1] != '\n';
}

static void show_progress(const char *step, double seconds)
{
    if (!step || output_ends_in_line) {
        ck_live_erase();
        return;
    }
    g_autofree char *clock = ck_live_clock(seconds);
    g_autoptr(GPtrArray) lines = ck_strings_new();
    ck_strings_addf(lines, "%s, %s", step, clock);
    ck_live_show(lines);
}

static void announce(const CkContext *context, const char *name, const CkWorkload *recorded,
                     const CkProfilePlaces *places)
{
    g_autofree char *description = ck_rocprof_describe(recorded);
    g_autofree char *path = g_build_filename(places->workloads, name, NULL);
    g_autofree char *shown = ck_path_display(path);
    ck_warn_each(recorded->warnings);
    ck_note("Recorded %s in %s.\nNext: ck rocprof analyze %s", description, shown, name);
    if (ck_context_json(context))
        ck_json_print_recorded(name, path, recorded);
}

static bool check_mounted(const char *workloads, GError **error)
{
    const char *container = ck_getenv(CK_INSIDE_VARIABLE);
    return !container || !ck_is_on_root_mount(workloads) ||
           ck_fail(error, CK_ERROR_FAILED,
                   "%s is not mounted, so the run would stay in container %s\n"
                   "CK_WORKLOAD_DIR can name a folder in the checkout.",
                   workloads, container);
}

/* The GPU that the profiler will see is known here only without a launcher. */
static bool check_block_names(const GPtrArray *names, GError **error)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autoptr(GPtrArray) amd = ck_gpus_for_work(gpus, CK_VENDOR_AMD);
    return amd->len == 0 || ck_blocks_check_names(names, ((CkGpu *)amd->pdata[0])->target, error);
}

static bool run_run(CkContext *context, GError **error)
{
    static const CkCollectionView view = {show_output, show_progress};
    const CkArgs *args = context->args;
    const char *name = ck_args_operand(args, 0);
    g_auto(CkProfilePlaces) places = {0};
    int64_t gpu_wait = 0;
    int64_t launches = 0;
    if (!ck_profile_check_name(name, error) ||
        !ck_rocprof_places_with_workloads(context, &places, error) ||
        !check_mounted(places.workloads, error) || !ck_cmd_gpu_wait(context, &gpu_wait, error) ||
        !ck_args_int(args, "launches", 1, G_MAXINT, &launches, error))
        return false;
    g_autoptr(GPtrArray) block_names = ck_args_values(args, "block");
    g_autoptr(GPtrArray) kernels = ck_args_values(args, "kernel");
    g_autoptr(GPtrArray) extra = ck_args_values(args, "profiler-arg");
    g_autoptr(GArray) blocks = ck_blocks_parse(block_names, error);
    g_autoptr(GPtrArray) launcher = blocks ? ck_cmd_launcher(context, error) : NULL;
    if (!launcher)
        return false;
    g_autoptr(CkProfiler) profiler = ck_args_has(args, "trace")
                                         ? choose_tracer(context, &places, error)
                                         : choose_profiler(context, &places, error);
    if (!profiler)
        return false;
    const bool on_amd_here = profiler->vendor == CK_VENDOR_AMD && launcher->len == 0;
    if (on_amd_here && !check_block_names(block_names, error))
        return false;
    g_auto(CkProfiledProgram) program = {0};
    if (!ck_rocprof_make_program(context, launcher->len > 0, &program, error))
        return false;
    const CkCollection collection = {
        .name = name,
        .command = program.command->argv,
        .environment = program.command->env,
        .launcher = launcher,
        .blocks = blocks,
        .kernels = kernels,
        .launches = (guint)launches,
        .extra = extra,
        .roofline = ck_args_has(args, "roofline"),
        .all_gpus = ck_args_has(args, "all-gpus"),
        .gpu_wait_seconds = gpu_wait,
        .output_to_stderr = ck_context_json(context),
        .view = ck_is_terminal(STDERR_FILENO) ? &view : NULL,
        .check = ck_runtime_deps_check,
        .deps = program.deps,
    };
    ck_runtime_deps_watch(program.deps);
    g_autoptr(CkWorkload) recorded = NULL;
    if (!ck_profile_record(&places, profiler, &collection, &recorded, error)) {
        if (!profiler->version && !profiler->traces)
            point_to_container(context, error);
        return false;
    }
    if (recorded)
        announce(context, name, recorded, &places);
    return true;
}

static const CkOption run_options[] = {
    {"trace", .help = "Record only kernel times, in one pass, with rocprofv3 or nsys"},
    {"kernel", "NAME", "Only kernels with this in their name; may be repeated", .letter = 'k'},
    {"launches", "N", .help = "Only the first N launches of each kernel"},
    {"block", "BLOCK", "Collect only what these blocks need, as in lds,l2", .letter = 'b'},
    {"roofline", .help = "Also measure the roofline"},
    CK_LAUNCHER_OPTION,
    CK_ALL_GPUS_OPTION,
    {"profiler", "NAME",
     "rocprof-compute or ncu; with --trace, rocprofv3 or nsys (default: by the GPU)",
     .choices = (const char *const[]){"rocprof-compute", "ncu", "rocprofv3", "nsys", NULL}},
    {"profiler-arg", "ARG", .help = "Pass an argument on to the profiler; may be repeated"},
    CK_NINJA_OPTIONS,
    CK_PRESET_OPTION,
    {0},
};

const CkCommand ck_rocprof_run = {
    .name = "run",
    .operands = "NAME PROGRAM [ARG...]",
    .summary = "Build and profile a program, and save the run under a name",
    .details = "PROGRAM is a target, a path or a command. Options go before it; what follows\n"
               "it is the program's. An earlier run of the same name is kept, as NAME.1.\n"
               "Runs are in CK_WORKLOAD_DIR (default: workloads in the build directory).\n"
               "The program runs several times, on one free GPU, for which ck waits up to\n"
               "CK_GPU_WAIT seconds (600).\n"
               "\n"
               "Examples:\n"
               "  ck rocprof run before transpose_bench --pad 0\n"
               "  ck rocprof run quick -k transpose --launches 5 transpose_bench\n"
               "  ck rocprof run whole --trace transpose_bench",
    .options = run_options,
    .flags = CK_RUNS_IN_TREE | CK_RUNS_PROGRAMS | CK_USES_SAVED_PROFILES | CK_TAKES_JSON |
             CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_TARGETS,
    .options_end_after = 2,
    .run = run_run,
    .needs_tree = ck_rocprof_needs_tree,
};
