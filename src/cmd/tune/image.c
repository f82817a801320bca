#include "base/dry_run.h"
#include "cli/json/tune_files.h"
#include "cli/terminal.h"
#include "cmd/tune/tune.h"
#include "tune/image/build.h"
#include "tune/image/contract.h"
#include "tune/image/export.h"

static bool names_github_source(const CkArgs *args)
{
    return ck_args_has(args, "fork") || ck_args_has(args, "branch") || ck_args_has(args, "commit");
}

static bool describes_a_build(const CkArgs *args)
{
    static const char *const names[] = {"base",   "source",       "ref",          "subdir",
                                        "client", "client-build", "requirements", "engine-arg"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (ck_args_has(args, names[i]))
            return true;
    return names_github_source(args);
}

static bool check_options(const CkArgs *args, GError **error)
{
    if (!ck_args_exclusive(args, error, "client", "client-build", NULL) ||
        !ck_args_exclusive(args, error, "source", "fork", NULL) ||
        !ck_args_exclusive(args, error, "ref", "branch", NULL) ||
        !ck_args_exclusive(args, error, "ref", "commit", NULL))
        return false;
    if (!ck_args_has(args, "base"))
        return ck_fail(error, CK_ERROR_USAGE, "name the image to start from with --base IMAGE");
    if (!ck_args_has(args, "source") && !names_github_source(args))
        return ck_fail(error, CK_ERROR_USAGE, "name Tensile's source with --source URL|DIR");
    return ck_args_has(args, "client") || ck_args_has(args, "client-build") ||
           ck_fail(error, CK_ERROR_USAGE,
                   "give the benchmark client with --client FILE or --client-build COMMAND");
}

/* As the old build arguments had it, the commit HEAD means the branch's latest. */
static const char *read_ref(const CkArgs *args)
{
    const char *commit = ck_args_value(args, "commit");
    if (commit && !g_str_equal(commit, "HEAD"))
        return commit;
    const char *ref = ck_args_value(args, "ref") ?: ck_args_value(args, "branch");
    return ref || ck_args_has(args, "source") ? ref : "develop";
}

static CkBuiltImage *build(const CkArgs *args, const CkEngine *engine, const char *tag,
                           GError **error)
{
    g_autofree char *github =
        g_strdup_printf("https://github.com/%s/Tensile.git", ck_args_value(args, "fork") ?: "ROCm");
    g_autoptr(GPtrArray) engine_args = ck_args_values(args, "engine-arg");
    const CkImageRecipe recipe = {
        .base = ck_args_value(args, "base"),
        .tag = tag,
        .source = ck_args_value(args, "source") ?: github,
        .client = ck_args_value(args, "client"),
        .client_command = ck_args_value(args, "client-build"),
        .ref = read_ref(args),
        .subdir = ck_args_value(args, "subdir"),
        .requirements = ck_args_value(args, "requirements"),
        .engine_args = engine_args,
    };
    return ck_image_build(engine, &recipe, error);
}

static void print_result(const CkContext *context, const char *tag, const char *id,
                         const CkBuiltImage *built, const GPtrArray *exports)
{
    if (ck_context_json(context)) {
        ck_json_print_image(tag, id, built, exports);
        return;
    }
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *facts = ck_report_facts(report);
    ck_table_fact(facts, "Image", "%s", tag);
    ck_table_fact(facts, "Id", "%s", id);
    if (built)
        ck_table_fact(facts, "Commit", "%s%s", built->commit ?: "none: the source is not in git",
                      built->dirty ? ", with uncommitted changes" : "");
    for (guint i = 0; i < exports->len; i++)
        ck_table_fact(facts, "Exported", "%s", (const char *)exports->pdata[i]);
    ck_report_print(report, stdout);
}

static bool run_image(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    const char *tag = ck_args_value(args, "tag") ?: CK_TUNE_DEFAULT_IMAGE;
    g_autoptr(GPtrArray) exports = ck_args_values(args, "export");
    const bool builds = exports->len == 0 || describes_a_build(args);
    if (!ck_context_settings(context, error) || (builds && !check_options(args, error)))
        return false;
    if (builds && ck_dry_run()) {
        g_autoptr(CkBuiltImage) planned = build(args, NULL, tag, error);
        if (planned)
            fputs(planned->containerfile, stdout);
        return planned != NULL;
    }

    for (guint i = 0; i < exports->len; i++)
        if (!ck_image_export_check(exports->pdata[i], error))
            return false;
    g_autoptr(CkEngine) engine =
        ck_engine_find(ck_context_value(context, "engine", CK_SETTING_ENGINE).text, error);
    if (!engine || !ck_engine_probe(engine, error))
        return false;
    g_autoptr(CkBuiltImage) built = builds ? build(args, engine, tag, error) : NULL;
    if (builds && !built)
        return false;
    g_autofree char *id = ck_image_export_all(engine, tag, exports, error);
    if (id && !ck_dry_run())
        print_result(context, tag, id, built, exports);
    return id != NULL;
}

static const CkOption options[] = {
    {.name = "base", .value = "IMAGE", .help = "The image to start from, with ROCm in it"},
    {.name = "source",
     .value = "URL|DIR",
     .help = "Tensile's source: a git URL or a folder",
     .completes = CK_COMPLETE_FOLDERS},
    {.name = "ref", .value = "REF", .help = "The branch, tag or commit to take"},
    {.name = "subdir", .value = "PATH", .help = "Where in the source the Tensile folder lies"},
    {.name = "fork", .value = "OWNER", .help = "Take github.com/OWNER/Tensile as the source"},
    {.name = "branch", .value = "NAME", .help = "Its branch (default: develop)"},
    {.name = "commit", .value = "ID", .help = "Its commit (default: the branch's latest)"},
    {.name = "client",
     .value = "FILE",
     .help = "A benchmark client that is already built",
     .completes = CK_COMPLETE_FILES},
    {.name = "client-build",
     .value = "COMMAND",
     .help = "Shell command that builds it, in the image"},
    {.name = "requirements",
     .value = "FILE",
     .help = "Python packages to install, in place of the source's list",
     .completes = CK_COMPLETE_FILES},
    {.name = "tag",
     .value = "NAME",
     .letter = 't',
     .help = "The image's name (default: " CK_TUNE_DEFAULT_IMAGE ")"},
    {.name = "export",
     .value = "FILE",
     .help = "Also write it as a .tar, .tar.gz, .sif or .sqsh; repeatable",
     .completes = CK_COMPLETE_FILES},
    {.name = "engine",
     .value = "NAME",
     .help = "docker or podman",
     .choices = (const char *const[]){"docker", "podman", NULL}},
    {.name = "engine-arg",
     .value = "ARG",
     .help = "An argument for the engine's build; repeatable"},
    {0},
};

const CkCommand ck_tune_image = {
    .name = "image",
    .summary = "Build the image that tuning tasks run in",
    .details = "The client command runs at the top of the source. It must leave the client "
               "at\n" CK_TUNE_CLIENT ", or as the only tensile_client or\n"
               "tensilelite-client in the source. For TensileLite it also builds rocisa.\n"
               "--dry-run prints the Containerfile. --export alone exports an image that exists.\n"
               "\n"
               "Examples:\n"
               "  ck tune image --base rocm/dev-ubuntu-24.04 --source Tensile --client client\n"
               "  ck tune image --export tensile.sif",
    .options = options,
    .flags = CK_TAKES_JSON | CK_TAKES_DRY_RUN,
    .run = run_image,
};
