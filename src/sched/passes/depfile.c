#include "sched/passes/depfile.h"

#include "base/path.h"
#include "base/text.h"
#include "sched/passes/probes.h"

static size_t blanks_at(const char *text)
{
    const char *end = text;
    while (*end == ' ' || (end[0] == '\\' && end[1] == '\n'))
        end += *end == ' ' ? 1 : 2;
    return (size_t)(end - text);
}

static size_t word_at(const char *text)
{
    const char *end = text;
    while (*end && *end != '\n' && blanks_at(end) == 0)
        end += end[0] == '\\' && end[1] ? 2 : 1;
    return (size_t)(end - text);
}

/* Adds the inputs of the first rule, as they are written. Returns where that rule ends. */
static const char *read_inputs(const char *text, GPtrArray *inputs)
{
    bool after_targets = false;
    for (size_t length; (length = word_at(text += blanks_at(text))) > 0; text += length) {
        if (after_targets)
            g_ptr_array_add(inputs, g_strndup(text, length));
        after_targets |= text[length - 1] == ':';
    }
    return text;
}

static char *spell_for_make(const char *path)
{
    GString *word = g_string_new(NULL);
    for (const char *c = path; *c; c++) {
        if (strchr(" #$", *c))
            g_string_append_c(word, *c == '$' ? '$' : '\\');
        g_string_append_c(word, *c);
    }
    return g_string_free(word, FALSE);
}

static char *unescape_input(const char *word)
{
    GString *path = g_string_new(NULL);
    for (const char *c = word; *c; c++)
        g_string_append_c(path, strchr("\\$", c[0]) && c[1] && strchr(" #$", c[1]) ? *++c : *c);
    return g_string_free(path, FALSE);
}

static char *unescape_header(const char *line)
{
    GString *path = g_string_new(NULL);
    for (const char *c = line; *c; c++)
        g_string_append_c(path, c[0] == '\\' && c[1] ? *++c : *c);
    return g_string_free(path, FALSE);
}

/* The source, and then each header once. */
static GPtrArray *list_files(const char *first_input, const char *headers)
{
    GPtrArray *files = ck_strings_new();
    g_ptr_array_add(files, unescape_input(first_input));
    g_auto(GStrv) lines = g_strsplit(headers, "\n", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; lines[i]; i++)
        if (g_hash_table_add(seen, lines[i]))
            g_ptr_array_add(files, unescape_header(lines[i]));
    return files;
}

/* NULL for what is no file, such as a name from a line marker. */
static char *path_for_ninja(const char *path)
{
    if (!ck_is_file(path))
        return NULL;
    /* Ninja drops "folder/.." unseen, which after a symlink leads elsewhere. */
    g_autofree char *as_ninja_reads = g_canonicalize_filename(path, NULL);
    return ck_same_file(as_ninja_reads, path) ? g_strdup(path) : ck_path_resolve(path, NULL);
}

/* Sorted, since passes that run side by side list theirs in any order. */
static GPtrArray *find_missing(const GPtrArray *inputs, const GPtrArray *files)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < inputs->len; i++)
        g_hash_table_add(known, g_strdup(inputs->pdata[i]));
    GPtrArray *missing = ck_strings_new();
    for (guint i = 0; i < files->len; i++) {
        const char *file = files->pdata[i];
        while (g_str_has_prefix(file, "./"))
            file += 1 + strspn(file + 1, "/");
        g_autofree char *path =
            g_hash_table_add(known, spell_for_make(file)) ? path_for_ninja(file) : NULL;
        if (path)
            g_ptr_array_add(missing, spell_for_make(path));
    }
    ck_strings_sort(missing);
    return missing;
}

GPtrArray *ck_depfile_inputs(const char *depfile)
{
    g_autoptr(GPtrArray) words = ck_strings_new();
    read_inputs(depfile, words);
    GPtrArray *inputs = ck_strings_new();
    for (guint i = 0; i < words->len; i++)
        g_ptr_array_add(inputs, unescape_input(words->pdata[i]));
    return inputs;
}

char *ck_depfile_add_headers(const char *depfile, const char *headers, const GPtrArray *arguments)
{
    g_autoptr(GPtrArray) inputs = ck_strings_new();
    const char *end = read_inputs(depfile, inputs);
    if (inputs->len == 0)
        return NULL;
    const char *first = inputs->pdata[0];
    g_autoptr(GPtrArray) files = list_files(first, headers);
    const bool is_complete = ck_probes_add_files(files, arguments);
    g_autoptr(GPtrArray) missing = find_missing(inputs, files);
    GString *text = g_string_new_len(depfile, end - depfile);
    for (guint i = 0; i < missing->len; i++)
        g_string_append_printf(text, " \\\n  %s", (const char *)missing->pdata[i]);
    if (is_complete)
        g_string_append_printf(text, " \\\n  %s%s", *first == '/' ? "/." : "./", first);
    return g_string_free(g_string_append(text, end), FALSE);
}
