#include "tree/verify.h"

#include "base/proc.h"
#include "base/text.h"
#include "tree/architectures.h"
#include "tree/check.h"
#include "tree/commands.h"
#include "tree/defines.h"

const char *const ck_build_types[] = {"Release",    "Debug", "RelWithDebInfo",
                                      "MinSizeRel", "None",  NULL};

bool ck_build_type_is_standard(const char *type)
{
    for (size_t i = 0; ck_build_types[i]; i++)
        if (g_ascii_strcasecmp(type, ck_build_types[i]) == 0)
            return true;
    return false;
}

bool ck_build_type_has_flags(const char *type, const GPtrArray *defines)
{
    g_autofree char *upper = g_ascii_strup(type, -1);
    g_autofree char *suffix = g_strconcat("_FLAGS_", upper, NULL);
    for (guint i = 0; defines && i < defines->len; i++) {
        g_autofree char *name = ck_define_name(defines->pdata[i]);
        if (g_str_has_suffix(name, suffix) && *ck_define_value(defines->pdata[i]))
            return true;
    }
    return false;
}

bool ck_build_type_explain_unknown(const char *type, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; ck_build_types[i]; i++)
        g_ptr_array_add(names, (gpointer)ck_build_types[i]);
    g_autoptr(GError) unknown = NULL;
    ck_error_set(&unknown, CK_ERROR_FAILED,
                 "there are no flags for the build type '%s', so nothing would be optimised", type);
    const size_t length = strlen(unknown->message);
    ck_error_suggest(&unknown, type, names);
    const bool is_near = strlen(unknown->message) > length;
    ck_error_hint(&unknown, "CMake has Release, Debug, RelWithDebInfo and MinSizeRel. "
                            "-DCMAKE_BUILD_TYPE=NAME passes any other unchecked.");
    g_propagate_error(error, g_steal_pointer(&unknown));
    return is_near;
}

static bool verify_build_type(const CkTree *tree, const CkCommands *commands, const char *asked,
                              GError **error)
{
    const char *type = ck_tree_build_type(tree);
    if (!type || g_ascii_strcasecmp(type, asked) != 0)
        return ck_fail(error, CK_ERROR_FAILED,
                       "the build type %s was asked for, but the project sets %s itself\n"
                       "Change that where its CMake code sets CMAKE_BUILD_TYPE, or configure "
                       "without a build type.",
                       asked, type && *type ? type : "none");
    if (tree->configuration || ck_build_type_is_standard(asked) || commands->has_type_flags ||
        g_hash_table_size(commands->compilers) == 0)
        return true;
    g_autoptr(GPtrArray) entries = ck_tree_settable_entries(tree);
    if (ck_build_type_has_flags(asked, entries))
        return true;
    ck_build_type_explain_unknown(asked, error);
    return false;
}

/* "gfx90a" of "gfx90a:xnack+"; "90" of "90a-real", "sm_90" and "9.0". */
static char *chip_of(const char *name)
{
    if (g_str_has_prefix(name, "sm_"))
        name += strlen("sm_");
    if (!g_ascii_isdigit(*name))
        return g_strndup(name, strcspn(name, ":"));
    GString *digits = g_string_new_len(name, (gssize)strspn(name, G_CSET_DIGITS "."));
    g_string_replace(digits, ".", "", 0);
    return g_string_free(digits, FALSE);
}

static GPtrArray *chips_of_list(const char *list)
{
    g_auto(GStrv) names = ck_split_list(list, ";, ");
    GPtrArray *chips = ck_strings_new();
    for (size_t i = 0; names[i]; i++)
        g_ptr_array_add(chips, chip_of(names[i]));
    return chips;
}

/* Code for plain sm_90 lacks the instructions of sm_90a, and gfx90a:xnack- does not load where
 * gfx90a:xnack+ does. A name with no variant is content with any. */
static bool has_variants(const char *list, const char *asked)
{
    g_autoptr(GString) undotted = g_string_new(list);
    g_string_replace(undotted, ".", "", 0);
    g_auto(GStrv) parts = ck_split_list(asked, ";:");
    for (size_t i = 0; parts[i]; i++) {
        if (g_ascii_isdigit(*parts[i]))
            parts[i][strcspn(parts[i], "-")] = '\0'; /* of "-real" */
        if (!strstr(undotted->str, parts[i]))
            return false;
    }
    return true;
}

static GPtrArray *chips_of_commands(const CkCommands *commands)
{
    g_autofree char *amd = ck_strings_join(commands->gpus[CK_VENDOR_AMD], ";");
    g_autofree char *nvidia = ck_strings_join(commands->gpus[CK_VENDOR_NVIDIA], ";");
    g_autofree char *both = g_strconcat(amd, ";", nvidia, NULL);
    return chips_of_list(both);
}

static guint count_among(const GPtrArray *some, const GPtrArray *others)
{
    guint count = 0;
    for (guint i = 0; i < some->len; i++)
        count += ck_strings_contain(others, some->pdata[i]);
    return count;
}

static bool name_is_about_gpus(const char *name)
{
    return g_regex_match_simple("ARCH|GPU|GFX|CAPABILIT|(^|_)(SMS?|CC)(_|$)", name,
                                G_REGEX_CASELESS, 0);
}

/* Whether the entry is a list of GPUs that accounts for the commands. */
static bool lists_gpus(const char *name, const char *value, const GPtrArray *built)
{
    g_autoptr(GPtrArray) chips = chips_of_list(value);
    if (g_str_has_prefix(value, "gfx"))
        return count_among(chips, built) > 0;
    return name_is_about_gpus(name) && (count_among(chips, built) > 0 ||
                                        g_str_equal(value, "all") || g_str_equal(value, "native"));
}

/* As a switch like Kokkos_ARCH_AMPERE80 does, or a variable of flags. */
static bool mentions_gpus(const char *name, const char *value, const GPtrArray *built)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (guint i = 0; ck_cmake_is_true(value) && i < built->len; i++)
        if ((name_is_about_gpus(name) && strstr(lower, built->pdata[i])) ||
            (strstr(value, "arch") && *value == '-' && strstr(value, built->pdata[i])))
            return true;
    return false;
}

/* `list` in the form that `example` has. */
static char *write_like(const char *list, const char *example)
{
    g_auto(GStrv) names = ck_split_list(list, ";");
    for (size_t i = 0; names[i] && g_ascii_isdigit(*names[i]); i++) {
        GString *name = g_string_new(names[i]);
        if (g_str_has_prefix(example, "sm_"))
            g_string_prepend(name, "sm_");
        else if (strchr(example, '.'))
            g_string_insert_c(name, (gssize)strspn(name->str, G_CSET_DIGITS) - 1, '.');
        g_free(names[i]);
        names[i] = g_string_free(name, FALSE);
    }
    return g_strjoinv(";", names);
}

static void append_define(GString *command, const char *name, const char *value)
{
    g_autofree char *define = g_strconcat("-D", name, "=", value, NULL);
    g_autofree char *quoted = ck_shell_quote(define);
    g_string_append_printf(command, " %s", quoted);
}

/* `lists` are the defines that hold the wrong GPUs. They come sorted, so X_ARCHS is before the
 * X_ARCHS_ENABLED that the project derived from it, and that only a new cache derives again. */
static void hint_at_lists(const GPtrArray *lists, const CkChoices *choices, const char *command,
                          GError **error)
{
    g_autoptr(GString) defines = g_string_new(NULL);
    g_autofree char *first = ck_define_name(lists->pdata[0]);
    bool has_derived = false;
    for (guint i = 0; i < lists->len; i++) {
        g_autofree char *name = ck_define_name(lists->pdata[i]);
        g_autofree char *list =
            write_like(choices->unverified_gpu, ck_define_value(lists->pdata[i]));
        if (i > 0 && g_str_has_prefix(name, first) && !ck_choices_has_own_value(choices, name))
            has_derived = true;
        else
            append_define(defines, name, list);
    }
    ck_error_hint(error, "The project has a variable of its own: %s%s%s", command,
                  has_derived ? " --reconfigure" : "", defines->str);
}

static bool hint_at_own_variable(const CkTree *tree, const GPtrArray *built,
                                 const CkChoices *choices, const char *command, GError **error)
{
    g_autoptr(GPtrArray) entries = ck_tree_settable_entries(tree);
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    g_autoptr(GPtrArray) mentions = ck_strings_new();
    g_autoptr(GPtrArray) wanted = chips_of_list(choices->unverified_gpu);
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *name = ck_define_name(entries->pdata[i]);
        const char *value = ck_define_value(entries->pdata[i]);
        g_autoptr(GPtrArray) chips = chips_of_list(value);
        if (chips->len == wanted->len && count_among(chips, wanted) == wanted->len &&
            has_variants(value, choices->unverified_gpu))
            continue;
        if (lists_gpus(name, value, built))
            g_ptr_array_add(lists, entries->pdata[i]);
        else if (mentions_gpus(name, value, built))
            g_ptr_array_add(mentions, g_steal_pointer(&name));
    }
    g_autofree char *names = ck_strings_join(mentions, ", ");
    if (lists->len)
        hint_at_lists(lists, choices, command, error);
    else if (mentions->len)
        ck_error_hint(error, "The project takes its GPUs from %s: change that with -D.", names);
    return lists->len > 0 || mentions->len > 0;
}

/* CMake's own variables are text, and those of FindCUDA and FindHIP are lists. */
static void hint_at_flags(const CkTree *tree, const char *name, const char *asked,
                          const char *command, GError **error)
{
    const char separator = g_str_has_prefix(name, "CMAKE_") ? ' ' : ';';
    g_autoptr(GString) flags = g_string_new(ck_tree_value(tree, name));
    g_auto(GStrv) gpus = ck_split_list(asked, ";");
    for (size_t i = 0; gpus[i]; i++) {
        if (flags->len > 0)
            g_string_append_c(flags, separator);
        g_autofree char *number = g_strndup(gpus[i], strcspn(gpus[i], "-"));
        if (g_ascii_isdigit(*number))
            g_string_append_printf(flags, "-gencode=arch=compute_%s,code=sm_%s", number, number);
        else
            g_string_append_printf(flags, "--offload-arch=%s", gpus[i]);
    }
    g_autoptr(GString) cure = g_string_new(command);
    append_define(cure, name, flags->str);
    ck_error_hint(error, "Tell the compiler itself: %s", cure->str);
}

static bool verify_gpus(const CkTree *tree, const CkCommands *commands, const CkChoices *choices,
                        GError **error)
{
    const char *asked = choices->unverified_gpu;
    if (!ck_commands_have_gpu_code(commands) || g_str_has_prefix(asked, "all"))
        return true;
    g_autoptr(GPtrArray) wanted = chips_of_list(asked);
    g_autoptr(GPtrArray) built = chips_of_commands(commands);
    const bool has_others = count_among(built, wanted) < built->len;
    g_autofree char *described = ck_commands_describe_gpus(commands);
    const bool has_all =
        count_among(wanted, built) == wanted->len && has_variants(described, asked);
    if (has_all && !commands->default_gpu_flags && (!has_others || choices->allows_other_gpus))
        return true;

    g_autofree char *typed = ck_architectures_as_typed(asked);
    ck_error_set(error, CK_ERROR_FAILED, "%s was asked for, but the project compiles for %s", typed,
                 described);
    g_autofree char *configure = ck_tree_configure_command(tree);
    g_autofree char *command = g_strconcat(configure, " --gpu ", typed, NULL);
    const char *flags = commands->default_gpu_flags;
    if (flags && g_str_has_prefix(asked, "gfx") == !strstr(flags, "CUDA"))
        hint_at_flags(tree, flags, asked, command, error);
    else if (!hint_at_own_variable(tree, built, choices, command, error))
        ck_error_hint(error, "No variable in the cache holds that: its CMake code sets it.");
    ck_error_hint(error, "To take the tree as it is: %s%s",
                  choices->gpu_variable ? "unset CK_GPU_TARGET GPU_TARGET; " : "", configure);
    return false;
}

bool ck_tree_verify(const CkTree *tree, CkChoices *choices, GError **error)
{
    if (!choices->unverified_gpu && !choices->unverified_build_type)
        return true;
    g_autoptr(CkCommands) commands = ck_commands_read(tree);
    if (choices->unverified_gpu && !verify_gpus(tree, commands, choices, error))
        return false;
    if (choices->unverified_build_type &&
        !verify_build_type(tree, commands, choices->unverified_build_type, error))
        return false;
    g_clear_pointer(&choices->unverified_gpu, g_free);
    g_clear_pointer(&choices->unverified_build_type, g_free);
    return ck_choices_save(choices, tree->dir, error);
}

bool ck_tree_is_unverified(const CkTree *tree)
{
    g_autoptr(CkChoices) choices = ck_choices_load(tree->dir, NULL);
    return choices && (choices->unverified_gpu || choices->unverified_build_type);
}
