#include "graph/manifest.h"

#include "base/path.h"
#include "base/text.h"
#include "graph/flags.h"

/* What is still to be read. It is not NUL-terminated. */
typedef struct {
    const char *at;
    const char *end;
} Text;

struct CkStep {
    Text text;      /* from its rule's name to the end of the file */
    CkNode *output; /* its first; NULL for a rule */
};

struct CkManifest {
    char *build_dir;
    GPtrArray *files; /* of GMappedFile */
    GPtrArray *steps;
    GHashTable *nodes; /* path -> CkNode, owned */
    GHashTable *variables;
    GHashTable *rules;    /* name -> CkStep, whose text starts at that name */
    GHashTable *bindings; /* those of the step whose command is being read; else empty */
    GHashTable *flags;    /* text -> CkFlags */
    GPtrArray *include_dirs;
    GString *word;
};

static bool skip(Text *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, prefix, length) != 0)
        return false;
    text->at += length;
    return true;
}

static void skip_blanks(Text *text)
{
    while (skip(text, " ") || skip(text, "$\n")) {
    }
}

/* An odd number of dollars before a line break continues the line. */
static void skip_line(Text *text)
{
    for (size_t dollars = 1; dollars % 2 && text->at < text->end;) {
        const char *start = text->at;
        const char *end = memchr(start, '\n', (size_t)(text->end - start));
        text->at = end ? end + 1 : text->end;
        for (dollars = 0; end && end - dollars > start && *(end - dollars - 1) == '$';)
            dollars++;
    }
}

static bool is_name_char(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '-';
}

static char *read_name(Text *text)
{
    const char *start = text->at;
    while (text->at < text->end && is_name_char(*text->at))
        text->at++;
    return g_strndup(start, (size_t)(text->at - start));
}

/* After a dollar. */
static void read_escape(const CkManifest *manifest, Text *text)
{
    if (skip(text, "\n")) {
        skip_blanks(text);
        return;
    }
    const bool braced = skip(text, "{");
    g_autofree char *name = read_name(text);
    const char *value = g_hash_table_lookup(manifest->bindings, name);
    if (!value)
        value = g_hash_table_lookup(manifest->variables, name);
    if (value && manifest->word->len < CK_MANIFEST_MAX_WORD_BYTES)
        g_string_append(manifest->word, value);
    if (braced)
        skip(text, "}");
    else if (!*name && text->at < text->end)
        g_string_append_c(manifest->word, *text->at++);
}

static const char *end_of_literal(Text text, bool is_path)
{
    static const bool ends_value[UCHAR_MAX + 1] = {['\n'] = true, ['$'] = true};
    static const bool ends_path[UCHAR_MAX + 1] = {
        ['\n'] = true, ['$'] = true, [' '] = true, [':'] = true, ['|'] = true};
    const bool *ends = is_path ? ends_path : ends_value;
    while (text.at < text.end && !ends[(guchar)*text.at])
        text.at++;
    return text.at;
}

/* A path, or a value to the end of the line. It lasts until the next is read. */
static const char *read_word(const CkManifest *manifest, Text *text, bool is_path)
{
    g_string_truncate(manifest->word, 0);
    skip_blanks(text);
    for (;;) {
        const char *start = text->at;
        text->at = end_of_literal(*text, is_path);
        g_string_append_len(manifest->word, start, text->at - start);
        if (!skip(text, "$"))
            return manifest->word->str;
        read_escape(manifest, text);
    }
}

static bool may_need_normalising(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (slash[1] == '.' || slash[1] == '/')
            return true;
    return *path == '.';
}

CkNode *ck_manifest_node(CkManifest *manifest, const char *path)
{
    g_autofree char *plain =
        may_need_normalising(path) ? g_canonicalize_filename(path, manifest->build_dir) : NULL;
    const char *key = plain ? plain : path;
    const char *inside = *key == '/' ? ck_path_below(key, manifest->build_dir) : NULL;
    if (inside && *inside)
        key = inside;
    CkNode *node = g_hash_table_lookup(manifest->nodes, key);
    if (node)
        return node;
    const size_t size = strlen(key) + 1;
    node = g_malloc0(sizeof *node + size);
    node->id = g_hash_table_size(manifest->nodes);
    memcpy(node->path, key, size);
    g_hash_table_insert(manifest->nodes, node->path, node);
    return node;
}

static const CkFlags *read_flags(CkManifest *manifest, Text text)
{
    const char *words = read_word(manifest, &text, false);
    CkFlags *flags = g_hash_table_lookup(manifest->flags, words);
    if (flags)
        return flags;
    flags = ck_flags_parse(words, manifest->build_dir);
    g_hash_table_insert(manifest->flags, g_strdup(words), flags);
    g_ptr_array_extend(manifest->include_dirs, flags->include_dirs, NULL, NULL);
    return flags;
}

static void read_rule(CkManifest *manifest, Text text)
{
    CkStep *rule = g_new0(CkStep, 1);
    rule->text = text;
    g_hash_table_replace(manifest->rules, g_strdup(read_word(manifest, &text, true)), rule);
}

static void read_outputs(CkManifest *manifest, Text *text)
{
    CkStep *step = g_new0(CkStep, 1);
    g_ptr_array_add(manifest->steps, step);
    for (const char *path; *(path = read_word(manifest, text, true)) || skip(text, "|");) {
        if (!*path)
            continue;
        CkNode *output = ck_manifest_node(manifest, path);
        output->step = step;
        step->output = step->output ? step->output : output;
    }
    skip(text, ":");
    step->text = *text;
}

static void read_variable(const CkManifest *manifest, Text text, GHashTable *variables)
{
    g_autofree char *name = read_name(&text);
    skip_blanks(&text);
    if (!*name || !skip(&text, "="))
        return;
    const char *value = read_word(manifest, &text, false);
    g_hash_table_replace(variables, g_steal_pointer(&name),
                         g_strndup(value, strnlen(value, CK_MANIFEST_MAX_WORD_BYTES)));
}

static bool read_file(CkManifest *manifest, const char *name, GError **error);

static bool read_text(CkManifest *manifest, Text text, GError **error)
{
    while (text.at < text.end) {
        if (skip(&text, "build "))
            read_outputs(manifest, &text);
        else if (skip(&text, "  INCLUDES =") || skip(&text, "  FLAGS ="))
            read_flags(manifest, text);
        else if (skip(&text, "rule "))
            read_rule(manifest, text);
        else if (skip(&text, "include ") || skip(&text, "subninja ")) {
            if (!read_file(manifest, read_word(manifest, &text, true), error))
                return false;
        } else if (is_name_char(*text.at))
            read_variable(manifest, text, manifest->variables);
        skip_line(&text);
    }
    return true;
}

static bool read_file(CkManifest *manifest, const char *name, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(name, manifest->build_dir);
    if (manifest->files->len == CK_MANIFEST_MAX_FILES)
        return ck_fail(error, CK_ERROR_LIMIT, "%s: build.ninja may span at most %d files", path,
                       CK_MANIFEST_MAX_FILES);
    if (!ck_is_file(path))
        return ck_fail(error, CK_ERROR_NOT_FOUND, "%s is missing", path);
    GMappedFile *file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return false;
    g_ptr_array_add(manifest->files, file);
    const size_t length = g_mapped_file_get_length(file);
    if (length > CK_MANIFEST_MAX_BYTES)
        return ck_fail(error, CK_ERROR_LIMIT, "%s is larger than the limit of 16 GiB", path);
    const char *start = g_mapped_file_get_contents(file);
    return length == 0 || read_text(manifest, (Text){start, start + length}, error);
}

static CkManifest *manifest_new(const char *build_dir)
{
    CkManifest *manifest = g_new(CkManifest, 1);
    *manifest = (CkManifest){
        .build_dir = g_strdup(build_dir),
        .files = g_ptr_array_new_with_free_func((GDestroyNotify)g_mapped_file_unref),
        .steps = g_ptr_array_new_with_free_func(g_free),
        .nodes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .rules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .bindings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .flags =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ck_flags_free),
        .include_dirs = g_ptr_array_new(),
        .word = g_string_new(NULL),
    };
    return manifest;
}

CkManifest *ck_manifest_load(const char *build_dir, GError **error)
{
    g_autoptr(CkManifest) manifest = manifest_new(build_dir);
    return read_file(manifest, "build.ninja", error) ? g_steal_pointer(&manifest) : NULL;
}

CkManifest *ck_manifest_parse(const char *build_dir, const char *text, size_t length,
                              GError **error)
{
    g_autoptr(CkManifest) manifest = manifest_new(build_dir);
    return read_text(manifest, (Text){text, text + length}, error) ? g_steal_pointer(&manifest)
                                                                   : NULL;
}

void ck_manifest_free(CkManifest *manifest)
{
    g_free(manifest->build_dir);
    g_ptr_array_unref(manifest->files);
    g_ptr_array_unref(manifest->steps);
    g_hash_table_unref(manifest->nodes);
    g_hash_table_unref(manifest->variables);
    g_hash_table_unref(manifest->rules);
    g_hash_table_unref(manifest->bindings);
    g_hash_table_unref(manifest->flags);
    g_ptr_array_unref(manifest->include_dirs);
    g_string_free(manifest->word, TRUE);
    g_free(manifest);
}

GPtrArray *ck_manifest_nodes(const CkManifest *manifest)
{
    GPtrArray *nodes = g_ptr_array_new();
    g_ptr_array_set_size(nodes, (gint)g_hash_table_size(manifest->nodes));
    GHashTableIter all;
    g_hash_table_iter_init(&all, manifest->nodes);
    for (gpointer node = NULL; g_hash_table_iter_next(&all, NULL, &node);)
        nodes->pdata[((const CkNode *)node)->id] = node;
    return nodes;
}

const GPtrArray *ck_manifest_include_dirs(const CkManifest *manifest)
{
    return manifest->include_dirs;
}

const char *ck_manifest_find_output_outside(const CkManifest *manifest, const char *dir)
{
    g_autoptr(GPtrArray) nodes = ck_manifest_nodes(manifest);
    for (guint i = 0; i < nodes->len; i++) {
        const CkNode *node = nodes->pdata[i];
        if (!node->step || *node->path != '/' || ck_path_below(node->path, dir))
            continue;
        Text text = node->step->text;
        if (!g_str_equal(read_word(manifest, &text, true), "phony"))
            return node->path;
    }
    return NULL;
}

static void add_flags(CkManifest *manifest, Text text, CkStepInputs *inputs)
{
    const CkFlags *flags = read_flags(manifest, text);
    g_ptr_array_extend(inputs->forced_includes, flags->forced_includes, NULL, NULL);
    g_ptr_array_extend(inputs->definitions, flags->definitions, NULL, NULL);
    for (guint i = 0; i < flags->response_files->len; i++)
        g_ptr_array_add(inputs->inputs,
                        ck_manifest_node(manifest, flags->response_files->pdata[i]));
    inputs->has_unknown_flags |= flags->is_partial;
}

static void read_bindings(CkManifest *manifest, Text text, CkStepInputs *inputs)
{
    for (skip_line(&text); skip(&text, "  "); skip_line(&text)) {
        inputs->has_depfile |= skip(&text, "depfile =");
        if (inputs->compiles && (skip(&text, "FLAGS =") || skip(&text, "DEFINES =")))
            add_flags(manifest, text, inputs);
        else if (skip(&text, "COMMAND =") || skip(&text, "PRE_LINK =") ||
                 skip(&text, "POST_BUILD ="))
            inputs->has_own_command |= !g_str_equal(read_word(manifest, &text, false), ":");
    }
}

CkNode *ck_manifest_source_of(CkManifest *manifest, const CkStep *step)
{
    Text text = step->text;
    const bool compiles = strstr(read_word(manifest, &text, true), "_COMPILER_") != NULL;
    return compiles ? ck_manifest_node(manifest, read_word(manifest, &text, true)) : NULL;
}

GHashTable *ck_manifest_compiled_sources(CkManifest *manifest)
{
    GHashTable *sources = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < manifest->steps->len; i++) {
        CkNode *source = ck_manifest_source_of(manifest, manifest->steps->pdata[i]);
        if (source)
            g_hash_table_add(sources, source);
    }
    return sources;
}

GPtrArray *ck_manifest_objects(const CkManifest *manifest)
{
    GPtrArray *objects = g_ptr_array_new();
    for (guint i = 0; i < manifest->steps->len; i++) {
        const CkStep *step = manifest->steps->pdata[i];
        Text text = step->text;
        if (step->output && strstr(read_word(manifest, &text, true), "_COMPILER_"))
            g_ptr_array_add(objects, step->output);
    }
    return objects;
}

char *ck_manifest_command(CkManifest *manifest, const CkStep *step)
{
    Text text = step->text;
    const CkStep *rule = g_hash_table_lookup(manifest->rules, read_word(manifest, &text, true));
    if (!rule)
        return g_strdup("");
    for (skip_line(&text); skip(&text, "  "); skip_line(&text))
        read_variable(manifest, text, manifest->bindings);
    GString *command = g_string_new(NULL);
    text = rule->text;
    for (skip_line(&text); skip(&text, "  "); skip_line(&text))
        if (skip(&text, "command =") || skip(&text, "rspfile_content ="))
            g_string_append_c(g_string_append(command, read_word(manifest, &text, false)), ' ');
    g_hash_table_remove_all(manifest->bindings);
    return g_string_free(command, FALSE);
}

char *ck_manifest_post_build(const CkManifest *manifest, const CkStep *step)
{
    Text text = step->text;
    for (skip_line(&text); skip(&text, "  "); skip_line(&text))
        if (skip(&text, "POST_BUILD ="))
            return g_strdup(read_word(manifest, &text, false));
    return NULL;
}

void ck_manifest_read_step(CkManifest *manifest, const CkStep *step, CkStepInputs *inputs)
{
    Text text = step->text;
    const char *rule = read_word(manifest, &text, true);
    *inputs = (CkStepInputs){
        .is_phony = g_str_equal(rule, "phony"),
        .compiles = strstr(rule, "_COMPILER_") != NULL,
        .links_program = strstr(rule, "_EXECUTABLE_LINKER_") != NULL ||
                         g_str_equal(rule, "CMAKE_SYMLINK_EXECUTABLE"),
        .inputs = g_ptr_array_new(),
        .order_only = g_ptr_array_new(),
        .forced_includes = g_ptr_array_new(),
        .definitions = g_ptr_array_new(),
    };
    for (GPtrArray *list = inputs->inputs;;) {
        const char *path = read_word(manifest, &text, true);
        if (*path)
            g_ptr_array_add(list, ck_manifest_node(manifest, path));
        else if (skip(&text, "||"))
            list = inputs->order_only;
        else if (skip(&text, "|@") || !skip(&text, "|"))
            break;
    }
    read_bindings(manifest, text, inputs);
}

void ck_step_inputs_clear(CkStepInputs *inputs)
{
    g_clear_pointer(&inputs->inputs, g_ptr_array_unref);
    g_clear_pointer(&inputs->order_only, g_ptr_array_unref);
    g_clear_pointer(&inputs->forced_includes, g_ptr_array_unref);
    g_clear_pointer(&inputs->definitions, g_ptr_array_unref);
}
