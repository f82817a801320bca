#include "cmd/kernel/inputs.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "base/text.h"
#include "builder/builder.h"
#include "builder/files.h"
#include "cmd/building/options.h"
#include "graph/file_kinds.h"
#include "graph/targets.h"
#include "kernel/baseline.h"
#include "kernel/scan.h"
#include "project/git_commit.h"
#include "reftree/ref_tree.h"
#include "tree/toolchain.h"

void ck_kernel_inputs_clear(CkKernelInputs *inputs)
{
    g_clear_pointer(&inputs->now, ck_kernel_set_free);
    g_clear_pointer(&inputs->before, ck_kernel_set_free);
}

/* A pipe counts. */
static bool is_file(const char *argument)
{
    return g_file_test(argument, G_FILE_TEST_EXISTS) && !ck_is_dir(argument);
}

static bool is_target(const char *operand)
{
    return !strchr(operand, '/') && !is_file(operand);
}

static bool is_source(const char *operand)
{
    return ck_file_is_source(operand) && ck_is_file(operand);
}

/* The baseline, if it is no file. */
static const char *ref_of(const CkArgs *args)
{
    const char *baseline = ck_args_value(args, "baseline");
    return baseline && !is_file(baseline) ? baseline : NULL;
}

/* ninja's name for a file in the build folder, or NULL. The caller frees it. */
static char *name_in_tree(const CkTree *tree, const char *file)
{
    g_autofree char *path = ck_path_resolve(file, NULL);
    return g_strdup(ck_path_below(path, tree->dir));
}

static bool are_in_tree(const CkTree *tree, const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *name = name_in_tree(tree, files->pdata[i]);
        if (!name)
            return false;
    }
    return true;
}

bool ck_kernels_need_tree(CkContext *context)
{
    const CkArgs *args = context->args;
    bool builds = ref_of(args) != NULL;
    for (guint i = 0; i < args->operands->len; i++)
        builds |= is_target(args->operands->pdata[i]) || is_source(args->operands->pdata[i]);
    const bool disassembles =
        ck_args_has(args, "loops") || ck_args_has(args, "asm") || ck_args_has(args, "diff");
    const CkTree *tree = builds || disassembles ? ck_context_tree(context, NULL) : NULL;
    return tree && (builds || are_in_tree(tree, args->operands));
}

static void add_compiler(GPtrArray *compilers, char *path)
{
    if (path)
        g_ptr_array_add(compilers, path);
}

GPtrArray *ck_kernels_find_compilers(CkContext *context)
{
    static const char *const variables[] = {"CMAKE_HIP_COMPILER", "CMAKE_CUDA_COMPILER",
                                            "CMAKE_CXX_COMPILER"};
    GPtrArray *compilers = ck_strings_new();
    const CkTree *tree = ck_context_tree(context, NULL);
    for (size_t i = 0; tree && i < G_N_ELEMENTS(variables); i++) {
        const char *named = ck_tree_value(tree, variables[i]);
        add_compiler(compilers, named && *named ? ck_toolchain_locate(named) : NULL);
    }
    add_compiler(compilers, ck_toolchain_find_rocm_compiler());
    add_compiler(compilers, ck_toolchain_find_cuda_compiler());
    return compilers;
}

typedef struct {
    GPtrArray *files;
    GPtrArray *targets; /* as ninja knows them */
} Operands;

static void clear_operands(Operands *operands)
{
    g_ptr_array_unref(operands->files);
    g_ptr_array_unref(operands->targets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Operands, clear_operands)

/* A ref can be built only if the tree has a rule for the file. */
static bool add_as_target(const CkTree *tree, const char *file, Operands *operands, GError **error)
{
    g_autoptr(CkTargets) targets = ck_targets_new(tree);
    g_autofree char *name = name_in_tree(tree, file);
    if (!name || ck_targets_file_kind(targets, name) == CK_FILE_NOT_BUILT_HERE)
        return ck_fail(error, CK_ERROR_FAILED,
                       "%s cannot be built at a git ref, as the build tree does not make it\n"
                       "Name a target, or give an earlier copy of the file as --baseline.",
                       file);
    g_ptr_array_add(operands->targets, g_steal_pointer(&name));
    return true;
}

/* Here --gpu chooses among what is built, and must not configure the tree. */
static bool make_request(const CkContext *context, const GPtrArray *targets,
                         CkBuildRequest *request, GError **error)
{
    *request = (CkBuildRequest){.configure = ck_cmd_configure_request(context),
                                .ninja = {.arguments = targets, .quiet_when_idle = true}};
    if (ck_args_has(context->args, "gpu")) {
        const CkValue setting = ck_context_value(context, "", CK_SETTING_GPU_TARGET);
        request->configure.asked.gpu = setting.from_file ? NULL : setting.text;
        request->configure.defaults.gpu = setting.from_file ? setting.text : NULL;
        request->configure.gpu_origin = setting.origin;
    }
    request->configure.to_stderr = true;
    return ck_cmd_ninja_request(context, true, &request->ninja, error);
}

static bool add_source(CkContext *context, const char *source, Operands *operands, GError **error)
{
    CkTree *tree = ck_context_tree(context, error);
    CkBuildRequest request;
    return tree && make_request(context, operands->targets, &request, error) &&
           ck_builder_find_objects(tree, &request, source, operands->targets, error);
}

static bool fail_on_baseline(const CkTree *tree, const char *baseline, GError **error)
{
    ck_error_set(error, CK_ERROR_NOT_FOUND,
                 "the baseline '%s' is neither a file nor a git ref of the project", baseline);
    g_autoptr(GPtrArray) refs =
        tree && tree->root ? ck_git_list_refs(tree->root) : ck_strings_new();
    ck_error_suggest(error, baseline, refs);
    return false;
}

static bool sort_operands(CkContext *context, Operands *operands, GError **error)
{
    const char *ref = ref_of(context->args);
    const CkTree *tree = ref ? ck_context_tree(context, NULL) : NULL;
    if (ref && !(tree && ck_ref_is_commit(tree, ref)))
        return fail_on_baseline(tree, ref, error);
    for (guint i = 0; i < context->args->operands->len; i++) {
        const char *operand = ck_args_operand(context->args, i);
        if (is_target(operand) && !ck_context_tree(context, error)) {
            g_prefix_error(
                error, "there is no file '%s', and it cannot be looked up as a target: ", operand);
            return false;
        }
        bool added = true;
        if (is_target(operand))
            g_ptr_array_add(operands->targets, g_strdup(operand));
        else if (is_source(operand))
            added = add_source(context, operand, operands, error);
        else if (ref)
            added = add_as_target(tree, operand, operands, error);
        else
            g_ptr_array_add(operands->files, g_strdup(operand));
        if (!added)
            return false;
    }
    return true;
}

/* A custom target may depend on generated sources and the like. */
static bool add_files(const CkTree *tree, const char *target, GPtrArray *files, GError **error)
{
    g_autoptr(GPtrArray) outputs = ck_strings_new();
    if (!ck_graph_target_files(tree, target, outputs, error))
        return false;
    bool has_any = false;
    for (guint i = 0; i < outputs->len; i++) {
        g_autoptr(GBytes) contents = ck_scan_load(outputs->pdata[i], error);
        if (!contents)
            return false;
        /* What a lone output is instead, reading it will say. */
        if (outputs->len > 1 && !ck_scan_recognises(contents))
            continue;
        ck_strings_add_once(files, outputs->pdata[i]);
        has_any = true;
    }
    return has_any || ck_fail(error, CK_ERROR_NOT_FOUND,
                              "the build declares no program, library or object for target '%s'\n"
                              "Name the file that it writes.",
                              target);
}

static CkKernelSet *read_built(const CkTree *tree, const Operands *operands, GError **error)
{
    g_autoptr(GPtrArray) files = ck_strings_new();
    for (guint i = 0; i < operands->files->len; i++)
        g_ptr_array_add(files, g_strdup(operands->files->pdata[i]));
    for (guint i = 0; i < operands->targets->len; i++)
        if (!add_files(tree, operands->targets->pdata[i], files, error))
            return NULL;
    return ck_scan_files(files, error);
}

static bool read_at_ref(const CkTree *tree, const char *name, const CkNinjaRequest *request,
                        const Operands *operands, CkKernelInputs *inputs, GError **error)
{
    g_autoptr(CkRefTree) ref = ck_ref_tree_open(tree, name, error);
    g_auto(CkNinjaResult) result = {0};
    if (!ref || !ck_ref_tree_build(ref, request, &result, error))
        return false;
    return ck_dry_run() || (inputs->before = read_built(ref->tree, operands, error));
}

bool ck_kernels_read_inputs(CkContext *context, CkKernelInputs *inputs, GError **error)
{
    g_auto(Operands) operands = {ck_strings_new(), ck_strings_new()};
    if (!sort_operands(context, &operands, error))
        return false;
    const char *ref = ref_of(context->args);
    const char *saved = ref ? NULL : ck_args_value(context->args, "baseline");
    if (saved && !(inputs->before = ck_kernels_read_baseline(saved, error)))
        return false;
    if (operands.targets->len == 0)
        return (inputs->now = ck_scan_files(operands.files, error));

    CkTree *tree = ck_context_tree(context, error);
    CkBuildRequest request;
    g_auto(CkNinjaResult) result = {0};
    if (!tree || !make_request(context, operands.targets, &request, error) ||
        !ck_builder_make(tree, &request, &result, error))
        return false;
    if (!ck_dry_run() && !(inputs->now = read_built(tree, &operands, error)))
        return false;
    return !ref || !ck_tree_is_configured(tree) ||
           read_at_ref(tree, ref, &request.ninja, &operands, inputs, error);
}
