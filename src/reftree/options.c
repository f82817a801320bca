#include "reftree/options.h"

#include "base/path.h"
#include "base/text.h"
#include "tree/choices.h"
#include "tree/defines.h"
#include "tree/kept_values.h"
#include "tree/relocate.h"

enum {
    HASH_DIGITS = 32
};

typedef struct {
    const CkTree *tree;
    const CkChoices *choices;
    const CkPathMap *map;
} Reader;

/* A program, library or package outside the project, which the environment may have led CMake to.
 */
static bool was_found(const Reader *reader, const char *name, const char *value)
{
    const char *type = g_hash_table_lookup(reader->tree->types, name);
    if (*value != '/' || !g_str_has_suffix(type, "PATH") || !g_file_test(value, G_FILE_TEST_EXISTS))
        return false;
    g_autofree char *mapped = ck_path_map_apply(reader->map, value);
    return g_str_equal(mapped, value) || ck_is_package_dir(reader->tree, value);
}

static GPtrArray *choose_defines(const Reader *reader, GPtrArray *assumed)
{
    g_autoptr(GPtrArray) chosen = ck_kept_values_for_new_cache(reader->tree, reader->choices);
    g_autoptr(GPtrArray) entries = ck_tree_settable_entries(reader->tree);
    GPtrArray *defines = ck_strings_new();
    for (guint i = 0; i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        g_autofree char *name = ck_define_name(entry);
        const char *value = ck_define_value(entry);
        const bool is_chosen = ck_defines_lookup(chosen, name) ||
                               ck_defines_lookup(reader->choices->preset_values, name);
        const bool is_wanted =
            is_chosen || g_str_has_prefix(name, "CMAKE_") || was_found(reader, name, value);
        if (!is_wanted || g_str_has_suffix(value, "NOTFOUND"))
            continue;
        if (ck_strings_contain(reader->choices->edited, name) || !is_chosen)
            g_ptr_array_add(assumed, g_strdup(name));
        g_autofree char *mapped = ck_relocate_list(reader->tree, reader->map, name, value, ";");
        ck_strings_addf(defines, "%.*s%s", (int)(value - entry), entry, mapped);
    }
    /* A project may take one of the user's out of the cache, or hide it there. */
    for (guint i = 0; i < reader->choices->defines->len; i++) {
        const char *define = reader->choices->defines->pdata[i];
        g_autofree char *name = ck_define_name(define);
        g_autofree char *mapped =
            ck_relocate_list(reader->tree, reader->map, name, ck_define_value(define), ";");
        if (!ck_defines_lookup(defines, name))
            ck_defines_set(defines, name, mapped);
    }
    return defines;
}

static CkPreset *read_preset(const Reader *reader)
{
    const CkTree *tree = reader->tree;
    const char *name = reader->choices->preset;
    if (!name && tree->preset)
        name = tree->preset->name;
    CkPreset *preset = name ? ck_preset_load(tree->root, name, NULL) : NULL;
    if (!preset)
        return NULL;
    g_autoptr(GPtrArray) names = ck_strings_of_keys(preset->environment);
    for (guint i = 0; i < names->len; i++) {
        const char *value = g_hash_table_lookup(preset->environment, names->pdata[i]);
        if (value)
            g_hash_table_replace(
                preset->environment, g_strdup(names->pdata[i]),
                ck_relocate_list(reader->tree, reader->map, names->pdata[i], value, ":"));
    }
    return preset;
}

bool ck_ref_options_read(const CkTree *tree, const CkPathMap *map, CkRefOptions *options,
                         GError **error)
{
    g_autoptr(CkChoices) choices = ck_choices_load(tree->dir, error);
    if (!choices)
        return false;
    ck_kept_values_note_edits(tree, choices);
    const Reader reader = {tree, choices, map};
    options->assumed = ck_strings_new();
    options->defines = choose_defines(&reader, options->assumed);
    options->edited = g_ptr_array_ref(choices->edited);
    options->undecided = ck_strings_new();
    options->environment = g_ptr_array_ref(choices->environment);
    options->preset = read_preset(&reader);
    options->initial_caches = ck_strings_new();
    for (guint i = 0; i < choices->initial_caches->len; i++) {
        const char *script = choices->initial_caches->pdata[i];
        g_autofree char *mapped = ck_path_map_apply(map, script);
        if (ck_is_file(script))
            ck_strings_add_once(options->initial_caches, ck_is_file(mapped) ? mapped : script);
    }
    return true;
}

void ck_ref_options_clear(CkRefOptions *options)
{
    g_clear_pointer(&options->defines, g_ptr_array_unref);
    g_clear_pointer(&options->initial_caches, g_ptr_array_unref);
    g_clear_pointer(&options->assumed, g_ptr_array_unref);
    g_clear_pointer(&options->edited, g_ptr_array_unref);
    g_clear_pointer(&options->undecided, g_ptr_array_unref);
    g_clear_pointer(&options->environment, g_ptr_array_unref);
    g_clear_pointer(&options->preset, ck_preset_free);
}

char *ck_ref_options_hash(const CkTree *tree, const CkRefOptions *options)
{
    g_autofree char *defines = ck_strings_join(options->defines, "\n");
    g_autofree char *scripts = ck_strings_join(options->initial_caches, "\n");
    const char *const parts[] = {
        defines,
        scripts,
        options->preset ? options->preset->name : NULL,
        ck_tree_value(tree, "CMAKE_GENERATOR"),
        ck_tree_value(tree, "CMAKE_COMMAND"),
    };
    return ck_text_hash(parts, G_N_ELEMENTS(parts), HASH_DIGITS);
}
