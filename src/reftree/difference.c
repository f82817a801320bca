#include "reftree/difference.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "graph/file_kinds.h"
#include "tree/launcher.h"

#define MOST_FILE_BYTES (256 * CK_MIB)

CkDifference *ck_difference_new(const CkTree *tree, const char *name, GError **error)
{
    g_autoptr(CkRefTree) ref = ck_ref_tree_open_to_read(tree, name, error);
    if (ref && !ref->generated)
        ck_error_set(error, CK_ERROR_FAILED, "--dry-run does not set up %s", ref->label);
    CkManifest *manifest = ref && ref->generated ? ck_manifest_load(ref->tree->dir, error) : NULL;
    if (!manifest)
        return NULL;
    CkDifference *difference = g_new(CkDifference, 1);
    *difference = (CkDifference){tree, g_steal_pointer(&ref), manifest};
    return difference;
}

void ck_difference_free(CkDifference *difference)
{
    ck_manifest_free(difference->manifest);
    ck_ref_tree_free(difference->ref);
    g_free(difference);
}

static bool is_same_text(const CkDifference *difference, const char *own, const char *at_ref)
{
    g_autofree char *mapped = ck_path_map_apply(difference->ref->to_user, at_ref);
    return g_str_equal(own, mapped);
}

static bool is_same_file(const CkDifference *difference, const char *own_path, const char *ref_path)
{
    size_t own_length = 0;
    size_t ref_length = 0;
    g_autofree char *own = ck_file_read(own_path, MOST_FILE_BYTES, &own_length, NULL);
    g_autofree char *at_ref = ck_file_read(ref_path, MOST_FILE_BYTES, &ref_length, NULL);
    if (!own || !at_ref)
        return false;
    if (own_length == ref_length && memcmp(own, at_ref, own_length) == 0)
        return true;
    return strlen(own) == own_length && strlen(at_ref) == ref_length &&
           is_same_text(difference, own, at_ref);
}

bool ck_difference_has_same_file(const CkDifference *difference, const char *path)
{
    g_autofree char *at_ref = ck_path_map_apply(difference->ref->from_user, path);
    return ck_is_file(at_ref) && is_same_file(difference, path, at_ref);
}

static GStrv arguments_of(const char *command)
{
    g_autofree char *plain = ck_launcher_strip(command);
    GStrv arguments = NULL;
    return g_shell_parse_argv(plain, NULL, &arguments, NULL) ? arguments : NULL;
}

/* Only one side may have ck's launcher, or paths that need quotes. */
static bool is_same_command(const CkDifference *difference, const char *own, const char *at_ref)
{
    if (strlen(own) >= CK_MANIFEST_MAX_WORD_BYTES)
        return false;
    if (is_same_text(difference, own, at_ref))
        return true;
    g_auto(GStrv) own_arguments = arguments_of(own);
    g_auto(GStrv) ref_arguments = arguments_of(at_ref);
    if (!own_arguments || !ref_arguments ||
        g_strv_length(own_arguments) != g_strv_length(ref_arguments))
        return false;
    for (size_t i = 0; own_arguments[i]; i++)
        if (!is_same_text(difference, own_arguments[i], ref_arguments[i]))
            return false;
    return true;
}

static bool are_same_nodes(const CkDifference *difference, const GPtrArray *own,
                           const GPtrArray *at_ref)
{
    for (guint i = 0; own->len == at_ref->len && i < own->len; i++)
        if (!is_same_text(difference, ((const CkNode *)own->pdata[i])->path,
                          ((const CkNode *)at_ref->pdata[i])->path))
            return false;
    return own->len == at_ref->len;
}

static const char *compare_steps(const CkDifference *difference, CkManifest *manifest,
                                 const CkStep *step, const CkStepInputs *own, const CkNode *other)
{
    if (!other->step)
        return "is new in the build";
    g_auto(CkStepInputs) at_ref = {0};
    ck_manifest_read_step(difference->manifest, other->step, &at_ref);
    if (!are_same_nodes(difference, own->inputs, at_ref.inputs) ||
        (!own->compiles && !are_same_nodes(difference, own->order_only, at_ref.order_only)))
        return "has other inputs";
    g_autofree char *own_command = ck_manifest_command(manifest, step);
    g_autofree char *ref_command = ck_manifest_command(difference->manifest, other->step);
    return is_same_command(difference, own_command, ref_command) ? NULL : "has another command";
}

/* CMake has a phony step for each file that it read, so that one may go missing. */
static bool is_real_step(const CkStepInputs *step)
{
    return step->inputs && !(step->is_phony && step->inputs->len + step->order_only->len == 0);
}

const char *ck_difference_of_node(const CkDifference *difference, CkManifest *manifest,
                                  const CkNode *node)
{
    g_autofree char *mapped = ck_path_map_apply(difference->ref->from_user, node->path);
    const CkNode *other = ck_manifest_node(difference->manifest, mapped);
    g_auto(CkStepInputs) own = {0};
    g_auto(CkStepInputs) at_ref = {0};
    if (node->step)
        ck_manifest_read_step(manifest, node->step, &own);
    if (is_real_step(&own))
        return compare_steps(difference, manifest, node->step, &own, other);
    if (other->step)
        ck_manifest_read_step(difference->manifest, other->step, &at_ref);
    if (is_real_step(&at_ref))
        return "is no longer built";
    /* Git speaks for sources, but not for what CMake writes among them. */
    g_autofree char *own_path = g_canonicalize_filename(node->path, difference->tree->dir);
    g_autofree char *ref_path = g_canonicalize_filename(other->path, difference->ref->tree->dir);
    if (g_str_equal(own_path, ref_path) || !ck_is_file(ref_path))
        return NULL;
    return is_same_file(difference, own_path, ref_path) ? NULL : "differs";
}

static bool is_for_tools(const char *path)
{
    return ck_file_name_matches(path,
                                "*.ninja CMakeCache.txt cmake_install.cmake CTest*.cmake "
                                "CPack*.cmake *Config.cmake *-config.cmake *Version.cmake "
                                "*-version.cmake *Targets.cmake *-targets.cmake *_include*.cmake "
                                "compile_commands.json DartConfiguration.tcl *.pc *.log Doxyfile*");
}

/* What a link leads to has its own entry, or is git's to judge. */
static bool is_same_link(const CkDifference *difference, const char *own_path, const char *ref_path)
{
    g_autofree char *own = g_file_read_link(own_path, NULL);
    g_autofree char *at_ref = g_file_read_link(ref_path, NULL);
    return own && at_ref && is_same_text(difference, own, at_ref);
}

GPtrArray *ck_difference_list_generated(const CkDifference *difference)
{
    const GPtrArray *names = difference->ref->generated;
    GPtrArray *paths = ck_strings_new();
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *own = g_build_filename(difference->tree->dir, names->pdata[i], NULL);
        g_autofree char *at_ref =
            g_build_filename(difference->ref->tree->dir, names->pdata[i], NULL);
        if (!is_for_tools(own) && !is_same_link(difference, own, at_ref) &&
            !is_same_file(difference, own, at_ref))
            g_ptr_array_add(paths, g_steal_pointer(&own));
    }
    return paths;
}
