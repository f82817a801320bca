#include "sched/passes/depfile.h"

#include "base/path.h"
#include "base/text.h"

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

/* NULL for what is no file, such as a name from a line marker. */
static char *path_of_header(const char *line)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *c = line; *c; c++)
        g_string_append_c(path, c[0] == '\\' && c[1] ? *++c : *c);
    if (!ck_is_file(path->str))
        return NULL;
    /* Ninja drops "folder/.." unseen, which after a symlink leads elsewhere. */
    g_autofree char *as_ninja_reads = g_canonicalize_filename(path->str, NULL);
    return ck_same_file(as_ninja_reads, path->str) ? g_strdup(path->str)
                                                   : ck_path_resolve(path->str, NULL);
}

/* Sorted, since passes that run side by side list theirs in any order. */
static GPtrArray *find_missing(const GPtrArray *inputs, const char *headers)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < inputs->len; i++)
        g_hash_table_add(known, g_strdup(inputs->pdata[i]));
    GPtrArray *missing = ck_strings_new();
    g_auto(GStrv) lines = g_strsplit(headers, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        const char *line = lines[i];
        while (g_str_has_prefix(line, "./"))
            line += 1 + strspn(line + 1, "/");
        g_autofree char *path =
            g_hash_table_add(known, spell_for_make(line)) ? path_of_header(line) : NULL;
        if (path)
            g_ptr_array_add(missing, spell_for_make(path));
    }
    ck_strings_sort(missing);
    return missing;
}

char *ck_depfile_add_headers(const char *depfile, const char *headers)
{
    g_autoptr(GPtrArray) inputs = ck_strings_new();
    const char *end = read_inputs(depfile, inputs);
    if (inputs->len == 0)
        return NULL;
    g_autoptr(GPtrArray) missing = find_missing(inputs, headers);
    GString *text = g_string_new_len(depfile, end - depfile);
    for (guint i = 0; i < missing->len; i++)
        g_string_append_printf(text, " \\\n  %s", (const char *)missing->pdata[i]);
    const char *first = inputs->pdata[0];
    g_string_append_printf(text, " \\\n  %s%s%s", *first == '/' ? "/." : "./", first, end);
    return g_string_free(text, FALSE);
}
