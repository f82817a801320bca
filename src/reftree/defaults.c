#include "reftree/defaults.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "graph/file_kinds.h"
#include "project/git.h"
#include "reftree/cmake_code.h"
#include "tree/check.h"
#include "tree/defines.h"

/* Those of either side, sorted. */
static GPtrArray *list_cmake_files(const CkChanges *changes)
{
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(CkProc) git = ck_git_command(changes->top, "ls-files", "-z", "--recurse-submodules",
                                           "--", "*CMakeLists.txt", "*.cmake", NULL);
    g_autoptr(GPtrArray) names = ck_git_list(git, NULL);
    for (guint i = 0; names && i < names->len; i++)
        g_hash_table_add(paths, g_build_filename(changes->top, names->pdata[i], NULL));
    for (guint i = 0; i < changes->paths->len; i++)
        if (ck_file_is_cmake_code(changes->paths->pdata[i]))
            g_hash_table_add(paths, g_strdup(changes->paths->pdata[i]));
    return ck_strings_of_keys(paths);
}

static CkCmakeCode *read_code(const GPtrArray *paths, const CkPathMap *map)
{
    CkCmakeCode *code = ck_cmake_code_new();
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *mapped = map ? ck_path_map_apply(map, path) : g_strdup(path);
        g_autofree char *text = ck_file_read_text(mapped, CK_CMAKE_CODE_MAX_BYTES, NULL);
        if (text)
            ck_cmake_code_add(code, path, text);
    }
    return code;
}

/* Such as a header that a version is read from, or a script that prints the value. */
static bool names_changed_file(const char *calls, const CkChanges *changes)
{
    for (guint i = 0; i < changes->paths->len; i++) {
        g_autofree char *name = g_path_get_basename(changes->paths->pdata[i]);
        if (!ck_file_is_cmake_code(name) && strstr(calls, name))
            return true;
    }
    return false;
}

typedef struct {
    const CkChanges *changes;
    CkCmakeCode *own;
    CkCmakeCode *at_ref;
} Sides;

static Sides read_sides(const CkRefTree *ref, const CkChanges *changes)
{
    g_autoptr(GPtrArray) paths = list_cmake_files(changes);
    return (Sides){changes, read_code(paths, NULL), read_code(paths, ref->from_user)};
}

static void sides_clear(Sides *sides)
{
    ck_cmake_code_free(sides->own);
    ck_cmake_code_free(sides->at_ref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, sides_clear)

static bool may_differ(const Sides *sides, const char *name)
{
    g_autofree char *before = ck_cmake_code_behind(sides->at_ref, name);
    if (!*before && !g_str_has_prefix(name, "CMAKE_") &&
        !ck_cmake_code_mentions(sides->at_ref, name))
        return false;
    g_autofree char *now = ck_cmake_code_behind(sides->own, name);
    return !g_str_equal(now, before) || names_changed_file(now, sides->changes);
}

const char *ck_defaults_find_changed(const CkRefTree *ref, const CkChanges *changes)
{
    g_auto(Sides) sides = read_sides(ref, changes);
    for (guint i = 0; i < ref->assumed->len; i++)
        if (may_differ(&sides, ref->assumed->pdata[i]))
            return ref->assumed->pdata[i];
    return NULL;
}

/* `other` may be NULL. */
static bool is_same_value(const CkTree *tree, const char *name, const char *value,
                          const char *other)
{
    if (other && g_strcmp0(g_hash_table_lookup(tree->types, name), "BOOL") == 0)
        return ck_cmake_is_true(value) == ck_cmake_is_true(other);
    return g_strcmp0(value, other) == 0;
}

void ck_defaults_hint(const CkTree *user_tree, const GPtrArray *withheld, GError **error)
{
    g_autoptr(GPtrArray) options = ck_strings_new();
    for (guint i = 0; i < withheld->len; i++) {
        g_autofree char *name = ck_define_name(withheld->pdata[i]);
        ck_strings_addf(options, "-D%s=%s", name, ck_tree_value(user_tree, name));
    }
    g_autofree char *line = ck_shell_join(options);
    g_autofree char *configure = ck_tree_configure_command(user_tree);
    if (options->len > 0)
        ck_error_hint(error, "To use your values on both sides: %s %s", configure, line);
}

static bool fail_with_cures(const CkTree *user_tree, const GPtrArray *defines, GError **error)
{
    ck_defaults_hint(user_tree, defines, error);
    g_autofree char *configure = ck_tree_configure_command(user_tree);
    ck_error_hint(error, "To give each side its default, add your options to: %s --fresh",
                  configure);
    return false;
}

static bool check_is_current(const Sides *sides, const CkTree *tree, const char *name,
                             GError **error)
{
    const char *value = ck_tree_value(tree, name);
    const char *now = ck_cmake_code_plain_default(sides->own, name);
    if (!now || is_same_value(tree, name, value, now) ||
        !is_same_value(tree, name, value, ck_cmake_code_plain_default(sides->at_ref, name)))
        return true;
    g_autoptr(GPtrArray) defines = ck_strings_new();
    ck_defines_set(defines, name, value);
    ck_error_set(error, CK_ERROR_FAILED,
                 "the default of %s has changed to '%s' since, but your build tree still has '%s'",
                 name, now, value);
    return fail_with_cures(tree, defines, error);
}

bool ck_defaults_withhold(const CkRefTree *ref, const CkTree *user_tree, CkRefOptions *options,
                          GPtrArray *withheld, GError **error)
{
    g_auto(Sides) sides = read_sides(ref, ref->changes);
    g_autoptr(GPtrArray) entries = ck_tree_settable_entries(user_tree);
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *name = ck_define_name(entries->pdata[i]);
        const char *value = ck_define_value(entries->pdata[i]);
        const char *given = ck_defines_lookup(options->defines, name);
        if (given && !ck_strings_contain(options->assumed, name))
            continue;
        if (!check_is_current(&sides, user_tree, name, error))
            return false;
        const char *plain = ck_cmake_code_plain_default(sides.own, name);
        const bool is_choice = plain && !is_same_value(user_tree, name, value, plain);
        const bool is_tool = g_str_has_prefix(name, "CMAKE_") && *value == '/';
        if (!given || is_choice || is_tool || !may_differ(&sides, name))
            continue;
        ck_defines_set(withheld, name, given);
        ck_defines_remove(options->defines, name);
        if (!plain && ck_strings_contain(options->edited, name))
            g_ptr_array_add(options->undecided, g_strdup(name));
    }
    return true;
}

bool ck_defaults_check(const CkRefTree *ref, const CkTree *user_tree, const CkRefOptions *options,
                       const GPtrArray *withheld, GError **error)
{
    g_autoptr(GPtrArray) unclear = ck_strings_new();
    g_autoptr(GPtrArray) names = ck_strings_new();
    for (guint i = 0; i < withheld->len; i++) {
        g_autofree char *name = ck_define_name(withheld->pdata[i]);
        const char *there = ck_tree_value(ref->tree, name);
        if (is_same_value(user_tree, name, ck_define_value(withheld->pdata[i]), there ? there : ""))
            continue;
        if (ck_strings_contain(options->undecided, name)) {
            ck_defines_add(unclear, withheld->pdata[i]);
            g_ptr_array_add(names, g_steal_pointer(&name));
        } else if (there) {
            ck_note("At %s, the default of %s is '%s'", ref->label, name, there);
        }
    }
    if (unclear->len == 0)
        return true;
    g_autofree char *list = ck_strings_join(names, ", ");
    ck_error_set(
        error, CK_ERROR_FAILED,
        "its default differs from your value, which may be a choice or a newer default: %s", list);
    return fail_with_cures(user_tree, unclear, error);
}
