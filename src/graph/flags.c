#include "graph/flags.h"

#include "base/path.h"
#include "base/text.h"

/* The value that arguments[*i] gives one of `options`, attached or in the next argument; else NULL.
 */
static const char *take_value(char *const *arguments, size_t *i, const char *const *options)
{
    while (*options && !g_str_has_prefix(arguments[*i], *options))
        options++;
    if (!*options)
        return NULL;
    const char *value = arguments[*i] + strlen(*options);
    value += *value == '=';
    while (arguments[*i + 1] && (!*value || g_str_equal(value, "-Xclang")))
        value = arguments[++*i];
    return value;
}

static void read_text(CkFlags *flags, const char *text, const char *dir);

static void read_response_file(CkFlags *flags, const char *name, const char *dir)
{
    g_autofree char *path = g_canonicalize_filename(name, dir);
    if (ck_strings_contain(flags->response_files, path))
        return;
    g_autofree char *text = NULL;
    if (flags->response_files->len < CK_RESPONSE_MAX_FILES) {
        g_ptr_array_add(flags->response_files, g_strdup(path));
        text = ck_is_file(path) ? ck_file_read_text(path, CK_RESPONSE_FILE_MAX_BYTES, NULL) : NULL;
    }
    flags->is_partial |= !text;
    if (text)
        read_text(flags, text, dir);
}

static void read_text(CkFlags *flags, const char *text, const char *dir)
{
    static const char *const response[] = {"@", "--options-file", "-optf", NULL};
    static const char *const folders[] = {
        "-I",          "-isystem", "-iquote", "-idirafter", "--include-path", "--include-directory",
        "--embed-dir", NULL};
    static const char *const forced[] = {"-include", "--include", "-imacros", "--pre-include",
                                         NULL};
    static const char *const defines[] = {"-D", NULL};
    g_auto(GStrv) arguments = NULL;
    if (!g_shell_parse_argv(text, NULL, &arguments, NULL))
        return;
    for (size_t i = 0; arguments[i]; i++) {
        const char *value = NULL;
        if ((value = take_value(arguments, &i, response)))
            read_response_file(flags, value, dir);
        else if ((value = take_value(arguments, &i, folders)))
            g_ptr_array_add(flags->include_dirs, g_strdup(value));
        else if ((value = take_value(arguments, &i, forced)))
            g_ptr_array_add(flags->forced_includes, g_strdup(value));
        else if ((value = take_value(arguments, &i, defines)))
            g_ptr_array_add(flags->definitions, g_strdup(value));
    }
}

CkFlags *ck_flags_parse(const char *text, const char *dir)
{
    CkFlags *flags = g_new(CkFlags, 1);
    *flags =
        (CkFlags){ck_strings_new(), ck_strings_new(), ck_strings_new(), ck_strings_new(), false};
    read_text(flags, text, dir);
    return flags;
}

void ck_flags_free(CkFlags *flags)
{
    g_ptr_array_unref(flags->include_dirs);
    g_ptr_array_unref(flags->forced_includes);
    g_ptr_array_unref(flags->definitions);
    g_ptr_array_unref(flags->response_files);
    g_free(flags);
}
