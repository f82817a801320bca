#include "tree/presets.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <regex.h>

typedef struct {
    const char *root;
    GPtrArray *paths;                    /* of the files read */
    GPtrArray *documents;                /* of CkJson */
    GPtrArray *presets[CK_PRESET_KINDS]; /* of CkJson, borrowed from the documents */
    GHashTable *by_name[CK_PRESET_KINDS];
    GHashTable *dirs; /* preset -> the folder of its file */
    bool depends_on_release;
} Files;

/* One preset while it is worked out. */
typedef struct {
    const char *root;
    const char *file_dir;
    const char *name;
    GPtrArray *lineage; /* of CkJson: itself, then its ancestors, the strongest first */
    const CkJson *generator;
    unsigned expansions;
    bool has_unknown_macro; /* a vendor's, or a later CMake's */
} Scope;

enum {
    MAX_EXPANSIONS = 10000,
    VERSION_WITH_OWN_FILE_DIR = 12,
};

static const CkJson *inherited(const Scope *scope, const char *key, const char *member)
{
    for (guint i = 0; scope->lineage && i < scope->lineage->len; i++) {
        const CkJson *value = ck_json_get(scope->lineage->pdata[i], key);
        if (member)
            value = ck_json_get(value, member);
        if (value)
            return value;
    }
    return NULL;
}

static char *expand(Scope *scope, const char *text, unsigned depth);

static char *environment_value(Scope *scope, const char *name, unsigned depth)
{
    const char *own = ck_json_string(inherited(scope, "environment", name), NULL);
    return own ? expand(scope, own, depth + 1) : g_strdup(g_getenv(name));
}

static char *macro_value(Scope *scope, const char *name)
{
    if (g_str_equal(name, "sourceParentDir"))
        return g_path_get_dirname(scope->root);
    if (g_str_equal(name, "sourceDirName"))
        return g_path_get_basename(scope->root);
    const char *generator = ck_json_string(scope->generator, NULL);
    const char *const values[][2] = {
        {"sourceDir", scope->root}, {"presetName", scope->name}, {"fileDir", scope->file_dir},
        {"generator", generator},   {"hostSystemName", "Linux"}, {"dollar", "$"},
        {"pathListSep", ":"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (g_str_equal(name, values[i][0]))
            return g_strdup(values[i][1]);
    scope->has_unknown_macro = true;
    return NULL;
}

/* Going beyond a limit is left in scope->expansions. */
static char *expand(Scope *scope, const char *text, unsigned depth)
{
    GString *out = g_string_new(NULL);
    while (text && *text && scope->expansions < MAX_EXPANSIONS) {
        const bool own_env = g_str_has_prefix(text, "$env{");
        const bool parent_env = g_str_has_prefix(text, "$penv{");
        const char *end =
            own_env || parent_env || g_str_has_prefix(text, "${") ? strchr(text, '}') : NULL;
        if (!end) {
            scope->has_unknown_macro |= g_str_has_prefix(text, "$vendor{");
            g_string_append_c(out, *text++);
            continue;
        }
        if (depth > CK_PRESETS_MAX_DEPTH || out->len > CK_PRESETS_MAX_VALUE_BYTES)
            scope->expansions = MAX_EXPANSIONS;
        scope->expansions++;
        const char *start = text + strcspn(text, "{") + 1;
        g_autofree char *name = g_strndup(start, (size_t)(end - start));
        g_autofree char *value = own_env      ? environment_value(scope, name, depth)
                                 : parent_env ? g_strdup(g_getenv(name))
                                              : macro_value(scope, name);
        g_string_append(out, value ? value : "");
        text = end + 1;
    }
    return g_string_free(out, FALSE);
}

static char *expand_member(Scope *scope, const CkJson *json, const char *key)
{
    return expand(scope, ck_json_string(json, key), 0);
}

static bool equals_member(Scope *scope, const char *text, const CkJson *json, const char *key)
{
    g_autofree char *other = expand_member(scope, json, key);
    return g_str_equal(text, other);
}

static bool matches(Scope *scope, const char *text, const CkJson *condition)
{
    g_autofree char *pattern = expand_member(scope, condition, "regex");
    regex_t regex;
    /* Counted repeats are no part of CMake's syntax, and can take regcomp gigabytes. */
    if (strlen(pattern) > 256 || strchr(pattern, '{') ||
        regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    const bool found = regexec(&regex, text, 0, NULL, 0) == 0;
    regfree(&regex);
    return found;
}

static bool holds(Scope *scope, const CkJson *condition)
{
    const char *type = ck_json_string(condition, "type");
    if (!type)
        return !ck_json_is(condition, CK_JSON_BOOL) || ck_json_bool(condition, NULL);
    if (g_str_equal(type, "const"))
        return ck_json_bool(condition, "value");
    if (g_str_equal(type, "not"))
        return !holds(scope, ck_json_get(condition, "condition"));
    if (g_str_has_suffix(type, "Of")) {
        const bool any = g_str_equal(type, "anyOf");
        const CkJson *parts = ck_json_get(condition, "conditions");
        for (size_t i = 0; i < ck_json_length(parts); i++)
            if (holds(scope, ck_json_at(parts, i)) == any)
                return any;
        return !any;
    }
    const bool compares = g_str_has_suffix(type, "quals");
    g_autofree char *text = expand_member(scope, condition, compares ? "lhs" : "string");
    const CkJson *list = ck_json_get(condition, "list");
    bool found = compares ? equals_member(scope, text, condition, "rhs")
                          : !list && matches(scope, text, condition);
    for (size_t i = 0; !found && i < ck_json_length(list); i++)
        found = equals_member(scope, text, ck_json_at(list, i), NULL);
    return found != g_str_has_prefix(type, "not");
}

/* In newer files the macro means the file that holds it, not that of the preset that inherits it.
 * CMake 4.4 keeps the old meaning in an environment, and in a text with other macros. */
static void replace_file_dir(CkJson *json, const char *dir)
{
    if (g_strcmp0(json->key, "environment") == 0)
        return;
    for (size_t i = 0; i < ck_json_length(json); i++)
        replace_file_dir(json->items->pdata[i], dir);
    if (!ck_json_is(json, CK_JSON_STRING) || !strstr(json->text, "${fileDir}"))
        return;
    g_autoptr(GString) rest = g_string_new(json->text);
    g_string_replace(rest, "${fileDir}", "", 0);
    if (strchr(rest->str, '$'))
        return;
    g_autoptr(GString) literal = g_string_new(dir);
    g_string_replace(literal, "$", "${dollar}", 0);
    GString *text = g_string_new(json->text);
    g_string_replace(text, "${fileDir}", literal->str, 0);
    g_free(json->text);
    json->text = g_string_free(text, FALSE);
}

static bool add_presets(const Files *files, const CkJson *document, CkPresetKind kind,
                        const char *path, GError **error)
{
    static const char *const keys[] = {"configurePresets", "buildPresets", "testPresets"};
    const CkJson *presets = ck_json_get(document, keys[kind]);
    for (size_t i = 0; i < ck_json_length(presets); i++) {
        gpointer preset = (gpointer)ck_json_at(presets, i);
        const char *name = ck_json_string(preset, "name");
        if (!name)
            return ck_fail(error, CK_ERROR_FORMAT, "%s: preset %zu has no name", path, i + 1);
        if (!g_hash_table_insert(files->by_name[kind], (gpointer)name, preset))
            return ck_fail(error, CK_ERROR_FORMAT, "%s: there are two presets '%s'", path, name);
        g_hash_table_insert(files->dirs, preset, g_path_get_dirname(path));
        g_ptr_array_add(files->presets[kind], preset);
    }
    return true;
}

static bool read_file(Files *files, const char *path, GError **error)
{
    if (ck_strings_contain(files->paths, path))
        return true;
    if (files->paths->len == CK_PRESETS_MAX_FILES)
        return ck_fail(error, CK_ERROR_LIMIT, "%s: presets may span at most %d files", path,
                       CK_PRESETS_MAX_FILES);
    g_ptr_array_add(files->paths, g_strdup(path));
    g_autofree char *text = ck_file_read_text(path, CK_PRESETS_MAX_FILE_BYTES, error);
    CkJson *document = text ? ck_json_parse(text, path, error) : NULL;
    if (!document)
        return false;
    g_ptr_array_add(files->documents, document);

    g_autofree char *dir = g_path_get_dirname(path);
    if (ck_json_int(document, "version", 0) >= VERSION_WITH_OWN_FILE_DIR) {
        replace_file_dir(document, dir);
        files->depends_on_release = true;
    }
    for (CkPresetKind kind = 0; kind < CK_PRESET_KINDS; kind++)
        if (!add_presets(files, document, kind, path, error))
            return false;
    const CkJson *includes = ck_json_get(document, "include");
    for (size_t i = 0; i < ck_json_length(includes); i++) {
        Scope scope = {.root = files->root, .file_dir = dir};
        g_autofree char *named = expand_member(&scope, ck_json_at(includes, i), NULL);
        g_autofree char *included = ck_path_resolve(named, dir);
        if (!read_file(files, included, error))
            return false;
    }
    return true;
}

static bool trace_lineage(GHashTable *by_name, const CkJson *preset, unsigned depth,
                          GPtrArray *lineage, GError **error)
{
    const char *name = ck_json_string(preset, "name");
    if (depth > CK_PRESETS_MAX_DEPTH)
        return ck_fail(error, CK_ERROR_LIMIT, "preset '%s' inherits through more than %d levels",
                       name, CK_PRESETS_MAX_DEPTH);
    if (g_ptr_array_find(lineage, preset, NULL))
        return preset != lineage->pdata[0] ||
               ck_fail(error, CK_ERROR_FORMAT, "preset '%s' inherits from itself", name);
    g_ptr_array_add(lineage, (gpointer)preset);
    const CkJson *parents = ck_json_get(preset, "inherits");
    const bool single = ck_json_is(parents, CK_JSON_STRING);
    for (size_t i = 0; i < (single ? 1 : ck_json_length(parents)); i++) {
        const char *wanted = ck_json_string(single ? parents : ck_json_at(parents, i), NULL);
        const CkJson *parent = wanted ? g_hash_table_lookup(by_name, wanted) : NULL;
        if (!parent)
            return ck_fail(error, CK_ERROR_FORMAT, "preset '%s' inherits from the unknown '%s'",
                           name, wanted ? wanted : "");
        if (!trace_lineage(by_name, parent, depth + 1, lineage, error))
            return false;
    }
    return true;
}

/* A variable is a string, a bool, an object with a value, or null for "not set". */
static GHashTable *merge_variables(Scope *scope, const char *key)
{
    GHashTable *merged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = scope->lineage->len; i-- > 0;) {
        const CkJson *variables = ck_json_get(scope->lineage->pdata[i], key);
        for (size_t j = 0; ck_json_is(variables, CK_JSON_OBJECT) && j < ck_json_length(variables);
             j++) {
            const CkJson *entry = ck_json_at(variables, j);
            const CkJson *value =
                ck_json_is(entry, CK_JSON_OBJECT) ? ck_json_get(entry, "value") : entry;
            if (ck_json_is(value, CK_JSON_STRING) || ck_json_is(value, CK_JSON_BOOL))
                g_hash_table_replace(merged, g_strdup(entry->key), expand(scope, value->text, 0));
            else
                g_hash_table_remove(merged, entry->key);
        }
    }
    return merged;
}

static const char *inherited_text(const Scope *scope, const char *key)
{
    return ck_json_string(inherited(scope, key, NULL), NULL);
}

/* One string stands for a list of one. */
static GPtrArray *expand_list(Scope *scope, const char *key)
{
    const CkJson *list = inherited(scope, key, NULL);
    GPtrArray *strings = ck_strings_new();
    if (ck_json_is(list, CK_JSON_STRING))
        g_ptr_array_add(strings, expand_member(scope, list, NULL));
    for (size_t i = 0; i < ck_json_length(list); i++)
        g_ptr_array_add(strings, expand_member(scope, ck_json_at(list, i), NULL));
    return strings;
}

static void read_test_options(Scope *scope, CkPreset *preset)
{
    g_autofree char *log = expand_member(scope, inherited(scope, "output", "outputLogFile"), NULL);
    const char *action = ck_json_string(inherited(scope, "execution", "noTestsAction"), NULL);
    preset->output_log = *log ? ck_path_resolve(log, scope->root) : NULL;
    preset->is_quiet = ck_json_bool(inherited(scope, "output", "quiet"), NULL);
    preset->only_lists = ck_json_is(inherited(scope, "execution", "showOnly"), CK_JSON_STRING);
    preset->may_select_nothing = g_strcmp0(action, "ignore") == 0;
}

static CkPreset *resolve(Scope *scope, CkPresetKind kind)
{
    const CkJson *own = scope->lineage->pdata[0];
    const char *title = ck_json_string(own, "displayName");
    CkPreset *preset = g_new0(CkPreset, 1);
    preset->kind = kind;
    preset->name = g_strdup(scope->name);
    preset->description = g_strdup(title ? title : ck_json_string(own, "description"));
    preset->variables = merge_variables(scope, "cacheVariables");
    preset->environment = merge_variables(scope, "environment");
    preset->targets = expand_list(scope, "targets");
    preset->ninja_arguments = expand_list(scope, "nativeToolOptions");
    preset->configure_preset = g_strdup(inherited_text(scope, "configurePreset"));
    preset->configuration = g_strdup(inherited_text(scope, "configuration"));
    const int64_t jobs = ck_json_int(inherited(scope, "jobs", NULL), NULL, 0);
    preset->jobs = (unsigned)CLAMP(jobs, 0, G_MAXUINT16);
    preset->cleans_first = ck_json_bool(inherited(scope, "cleanFirst", NULL), NULL);
    preset->verbose = ck_json_bool(inherited(scope, "verbose", NULL), NULL);
    read_test_options(scope, preset);
    g_autofree char *dir = expand_member(scope, inherited(scope, "binaryDir", NULL), NULL);
    preset->binary_dir = *dir ? ck_path_resolve(dir, scope->root) : NULL;
    preset->generator = g_strdup(ck_json_string(scope->generator, NULL));
    const CkJson *toolchain = inherited(scope, "toolchainFile", NULL);
    if (toolchain)
        g_hash_table_replace(preset->variables, g_strdup("CMAKE_TOOLCHAIN_FILE"),
                             expand_member(scope, toolchain, NULL));
    return preset;
}

/* A build or test preset has its configure preset's generator and, unless it says not, its
 * environment, whose macros are then expanded as the inheriting preset's own. */
static bool add_configure_lineage(const Files *files, Scope *scope, GError **error)
{
    const char *name = inherited_text(scope, "configurePreset");
    GHashTable *by_name = files->by_name[CK_PRESET_CONFIGURE];
    const CkJson *json = name ? g_hash_table_lookup(by_name, name) : NULL;
    g_autoptr(GPtrArray) lineage = g_ptr_array_new();
    if (json && !trace_lineage(by_name, json, 0, lineage, error))
        return false;
    scope->generator = inherited(&(Scope){.lineage = lineage}, "generator", NULL);
    const CkJson *inherits = inherited(scope, "inheritConfigureEnvironment", NULL);
    if (!inherits || ck_json_bool(inherits, NULL))
        g_ptr_array_extend(scope->lineage, lineage, NULL, NULL);
    return true;
}

static bool add_if_usable(const Files *files, const CkJson *json, CkPresetKind kind,
                          GPtrArray *usable, GError **error)
{
    g_autoptr(GPtrArray) lineage = g_ptr_array_new();
    if (!trace_lineage(files->by_name[kind], json, 0, lineage, error))
        return false;
    Scope scope = {files->root, g_hash_table_lookup(files->dirs, json),
                   ck_json_string(json, "name"), lineage};
    const CkJson *condition = inherited(&scope, "condition", NULL);
    scope.generator = inherited(&scope, "generator", NULL);
    if (kind != CK_PRESET_CONFIGURE && !add_configure_lineage(files, &scope, error))
        return false;
    if (!ck_json_bool(json, "hidden") && holds(&scope, condition)) {
        g_autoptr(CkPreset) preset = resolve(&scope, kind);
        preset->depends_on_release = files->depends_on_release;
        if (!scope.has_unknown_macro)
            g_ptr_array_add(usable, g_steal_pointer(&preset));
    }
    return scope.expansions < MAX_EXPANSIONS ||
           ck_fail(error, CK_ERROR_LIMIT,
                   "the variables of preset '%s' name each other in a circle, or grow too large",
                   scope.name);
}

static GPtrArray *read_presets(Files *files, GError **error)
{
    static const char *const names[] = {"CMakePresets.json", "CMakeUserPresets.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(files->root, names[i], NULL);
        if (ck_is_file(path) && !read_file(files, path, error))
            return NULL;
    }
    if (files->paths->len == 0) {
        ck_error_set(error, CK_ERROR_NOT_FOUND, "%s has no %s or %s", files->root, names[0],
                     names[1]);
        return NULL;
    }
    g_autoptr(GPtrArray) usable = g_ptr_array_new_with_free_func((GDestroyNotify)ck_preset_free);
    for (CkPresetKind kind = 0; kind < CK_PRESET_KINDS; kind++)
        for (guint i = 0; i < files->presets[kind]->len; i++)
            if (!add_if_usable(files, files->presets[kind]->pdata[i], kind, usable, error))
                return NULL;
    return g_steal_pointer(&usable);
}

GPtrArray *ck_presets_load(const char *root, GError **error)
{
    g_autoptr(GPtrArray) paths = ck_strings_new();
    g_autoptr(GPtrArray) documents = g_ptr_array_new_with_free_func((GDestroyNotify)ck_json_free);
    g_autoptr(GHashTable) dirs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Files files = {root, paths, documents, .dirs = dirs};
    for (CkPresetKind kind = 0; kind < CK_PRESET_KINDS; kind++) {
        files.presets[kind] = g_ptr_array_new();
        files.by_name[kind] = g_hash_table_new(g_str_hash, g_str_equal);
    }
    GPtrArray *usable = read_presets(&files, error);
    for (CkPresetKind kind = 0; kind < CK_PRESET_KINDS; kind++) {
        g_ptr_array_unref(files.presets[kind]);
        g_hash_table_unref(files.by_name[kind]);
    }
    return usable;
}

static CkPreset *find(const GPtrArray *presets, CkPresetKind kind, const char *name)
{
    for (guint i = 0; i < presets->len; i++) {
        CkPreset *preset = presets->pdata[i];
        if (preset->kind == kind && g_strcmp0(preset->name, name) == 0)
            return preset;
    }
    return NULL;
}

static CkPreset *take(GPtrArray *presets, const CkPreset *preset)
{
    guint index = 0;
    return g_ptr_array_find(presets, preset, &index) ? g_ptr_array_steal_index(presets, index)
                                                     : NULL;
}

static bool fail_on_name(const GPtrArray *presets, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = ck_strings_new();
    for (guint i = 0; i < presets->len; i++)
        ck_strings_add_once(names, ((const CkPreset *)presets->pdata[i])->name);
    ck_error_set(error, CK_ERROR_NOT_FOUND, "no usable configure preset is called '%s'", name);
    ck_error_suggest(error, name, names);
    ck_error_hint(error, "'ck configure --list-presets' shows them all.");
    return false;
}

CkPreset *ck_preset_load(const char *root, const char *name, GError **error)
{
    g_autoptr(GPtrArray) presets = ck_presets_load(root, error);
    CkPreset *preset = presets ? take(presets, find(presets, CK_PRESET_CONFIGURE, name)) : NULL;
    if (presets && !preset)
        fail_on_name(presets, name, error);
    return preset;
}

bool ck_presets_select(const char *root, const char *name, CkPresetKind preferred,
                       CkPreset *selected[CK_PRESET_KINDS], GError **error)
{
    g_autoptr(GPtrArray) presets = ck_presets_load(root, error);
    if (!presets)
        return false;
    const CkPreset *named = find(presets, preferred, name);
    for (CkPresetKind kind = 0; !named && kind < CK_PRESET_KINDS; kind++)
        named = find(presets, kind, name);
    const char *configure_name = named && named->configure_preset ? named->configure_preset : name;
    CkPreset *configure = take(presets, find(presets, CK_PRESET_CONFIGURE, configure_name));
    if (!configure)
        return fail_on_name(presets, configure_name, error);
    selected[CK_PRESET_CONFIGURE] = configure;
    for (CkPresetKind kind = CK_PRESET_BUILD; kind < CK_PRESET_KINDS; kind++) {
        const CkPreset *preset = find(presets, kind, name);
        const bool fits = preset && g_strcmp0(preset->configure_preset, configure->name) == 0;
        selected[kind] = fits ? take(presets, preset) : NULL;
    }
    return true;
}

void ck_preset_free(CkPreset *preset)
{
    g_free(preset->name);
    g_free(preset->description);
    g_free(preset->binary_dir);
    g_free(preset->generator);
    g_free(preset->configure_preset);
    g_free(preset->configuration);
    g_free(preset->output_log);
    g_ptr_array_unref(preset->targets);
    g_ptr_array_unref(preset->ninja_arguments);
    g_hash_table_unref(preset->variables);
    g_hash_table_unref(preset->environment);
    g_free(preset);
}
