#include "source/mentions.h"

#include "base/text.h"

#define BLANKS " \t\r\n"

typedef struct {
    const char *prefix;
    CkAbility ability;
} Family;

static const char *after_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static const char *after_name(const char *at)
{
    while (g_ascii_isalnum(*at) || *at == '_')
        at++;
    return at;
}

static bool is_one_of(const char *name, const char *end, const char *const *names)
{
    const size_t length = (size_t)(end - name);
    for (; *names; names++)
        if (**names == *name && strncmp(name, *names, length) == 0 && !(*names)[length])
            return true;
    return false;
}

/* `at` follows the opening quote. An unclosed string ends with its line. */
static const char *end_of_string(const char *at)
{
    while (*at && *at != '"' && *at != '\n')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at;
}

/* "NAME" or <NAME>, else the empty string. In a C string the quotes have backslashes. */
static char *read_file_name(const char *at)
{
    at = after_blanks(at);
    at += *at == '\\';
    const bool is_named = *at == '"' || *at == '<';
    return is_named ? g_strndup(at + 1, strcspn(at + 1, "\">\\\r\n")) : g_strdup("");
}

static const char *read_string(CkMentions *mentions, const char *at)
{
    const char *end = end_of_string(at);
    char *string = g_strndup(at, (size_t)(end - at));
    g_ptr_array_add(mentions->strings, string);
    for (const char *found = string; (found = strstr(found, ".incbin")); found++)
        g_ptr_array_add(mentions->embedded, read_file_name(found + strlen(".incbin")));
    return end + (*end == '"');
}

/* `at` follows a '#'. */
static const char *read_directive(CkMentions *mentions, const char *at)
{
    static const char *const embed[] = {"embed", NULL};
    static const char *const silent[] = {"include", "include_next", "import", "error",
                                         "warning", "pragma",       "line",   NULL};
    const char *name = after_blanks(at);
    const char *end = after_name(name);
    if (is_one_of(name, end, embed))
        g_ptr_array_add(mentions->embedded, read_file_name(end));
    return is_one_of(name, end, silent) ? strchrnul(end, '\n') : at;
}

/* As in system("sync"), which can reach only what it names; else NULL. `at` follows the "(". */
static char *read_plain_argument(const char *at)
{
    at += strspn(at, BLANKS);
    if (*at++ != '"')
        return NULL;
    const char *end = at + strcspn(at, "\"$*/\\");
    const char *next = *end == '"' ? end + 1 + strspn(end + 1, BLANKS) : "";
    return *next == ')' || *next == ',' ? g_strndup(at, (size_t)(end - at)) : NULL;
}

static void read_call(CkMentions *mentions, const char *name, const char *end, const char *inside)
{
    static const char *const shells[] = {"system", "popen", NULL};
    static const char *const loaders[] = {"dlopen", NULL};
    static const char *const listers[] = {"opendir", "scandir", "glob", "nftw", NULL};
    g_autofree char *plain = read_plain_argument(inside);
    mentions->can[CK_STARTS_PROGRAMS] |= !plain && is_one_of(name, end, shells);
    mentions->can[CK_LOADS_CODE] |= !plain && is_one_of(name, end, loaders);
    if (plain && is_one_of(name, end, shells))
        g_ptr_array_add(mentions->commands, g_steal_pointer(&plain));
    mentions->can[CK_LISTS_FOLDERS] |= is_one_of(name, end, listers);
    /* Many projects wrap it in a macro, such as FMT_HAS_INCLUDE. */
    for (const char *part = name; (part = memchr(part, '_', (size_t)(end - part))); part++)
        if (g_ascii_strncasecmp(part, "_has_include", strlen("_has_include")) == 0 ||
            g_str_has_prefix(part, "_has_embed"))
            g_ptr_array_add(mentions->probed, read_file_name(inside));
}

static const char *read_name(CkMentions *mentions, const char *name, char before)
{
    static const Family families[] = {
        {"execl", CK_STARTS_PROGRAMS},
        {"execv", CK_STARTS_PROGRAMS},
        {"posix_spawn", CK_STARTS_PROGRAMS},
        {"MPI_Comm_spawn", CK_STARTS_PROGRAMS},
        {"g_spawn_", CK_STARTS_PROGRAMS},
        {"subprocess", CK_STARTS_PROGRAMS},
        {"QProcess", CK_STARTS_PROGRAMS},
        {"boost::process", CK_STARTS_PROGRAMS},
        {"dlmopen", CK_LOADS_CODE},
        {"boost::dll", CK_LOADS_CODE},
        {"hipModuleLoad", CK_LOADS_CODE},
        {"hipLibraryLoad", CK_LOADS_CODE},
        {"hsa_code_object_reader_create", CK_LOADS_CODE},
        {"cuModuleLoad", CK_LOADS_CODE},
        {"cuLibraryLoad", CK_LOADS_CODE},
        {"cudaLibraryLoad", CK_LOADS_CODE},
        {"clCreateProgramWithBinary", CK_LOADS_CODE},
        {"hiprtcCreateProgram", CK_COMPILES_CODE},
        {"nvrtcCreateProgram", CK_COMPILES_CODE},
        {"clCreateProgramWithSource", CK_COMPILES_CODE},
        {"jitify", CK_COMPILES_CODE},
        {"directory_iterator", CK_LISTS_FOLDERS},
        {"recursive_directory_iterator", CK_LISTS_FOLDERS},
    };
    static const char *const incbin[] = {"incbin", NULL};
    const char *end = after_name(name);
    const char *next = after_blanks(end);
    if (before == '.' || before == '>') {
        if (is_one_of(name, end, incbin))
            g_ptr_array_add(mentions->embedded, read_file_name(end));
        return end;
    }
    for (const Family *family = families; family < families + G_N_ELEMENTS(families); family++)
        if (*family->prefix == *name && g_str_has_prefix(name, family->prefix))
            mentions->can[family->ability] = true;
    if (*next == '(')
        read_call(mentions, name, end, next + 1);
    return end;
}

static const char *after_comment(const char *at)
{
    const char *end = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    return end ? end + 2 : strchrnul(at, '\n');
}

CkMentions *ck_mentions_scan(const char *text)
{
    CkMentions *mentions = g_new(CkMentions, 1);
    *mentions = (CkMentions){.embedded = ck_strings_new(),
                             .probed = ck_strings_new(),
                             .strings = ck_strings_new(),
                             .commands = ck_strings_new()};
    for (const char *at = text; *at;) {
        if (g_ascii_isalnum(*at) || *at == '_')
            at = read_name(mentions, at, at > text ? at[-1] : *at);
        else if (*at == '/' && (at[1] == '/' || at[1] == '*'))
            at = after_comment(at);
        else if (*at == '"')
            at = read_string(mentions, at + 1);
        else if (*at == '#')
            at = read_directive(mentions, at + 1);
        else if (*at == '\'' && (g_str_has_prefix(at, "'\"'") || g_str_has_prefix(at, "'\\\"'")))
            at += 3;
        else
            at++;
    }
    return mentions;
}

void ck_mentions_free(CkMentions *mentions)
{
    g_ptr_array_unref(mentions->embedded);
    g_ptr_array_unref(mentions->probed);
    g_ptr_array_unref(mentions->strings);
    g_ptr_array_unref(mentions->commands);
    g_free(mentions);
}
