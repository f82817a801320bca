#include "reftree/cmake_code.h"

#include "base/text.h"
#include "graph/file_kinds.h"

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define BLANKS " \t\r\n"

typedef struct Call Call;
struct Call {
    guint number;
    char *name; /* in lower case */
    GPtrArray *arguments;
    const Call *around; /* its block or branch, or the branch before it; NULL at a file's top */
    const Call *opener; /* of a branch, its `if`; else itself */
    const char *unit;   /* the name by which its function or its file is run */
};

struct CkCmakeCode {
    GPtrArray *calls;
    GPtrArray *caching; /* those that may give a cache variable its first value */
    /* From a name to an array of Call. */
    GHashTable *setters;
    GHashTable *callers;
    GHashTable *bodies;
    GHashTable *words;
    GStringChunk *texts;
};

static void call_free(Call *call)
{
    g_free(call->name);
    g_ptr_array_unref(call->arguments);
    g_free(call);
}

static GHashTable *index_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

static void index_add(GHashTable *index, const char *name, Call *call)
{
    if (!g_hash_table_contains(index, name))
        g_hash_table_insert(index, g_strdup(name), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(index, name), call);
}

CkCmakeCode *ck_cmake_code_new(void)
{
    CkCmakeCode *code = g_new(CkCmakeCode, 1);
    *code = (CkCmakeCode){
        .calls = g_ptr_array_new_with_free_func((GDestroyNotify)call_free),
        .caching = g_ptr_array_new(),
        .setters = index_new(),
        .callers = index_new(),
        .bodies = index_new(),
        .words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .texts = g_string_chunk_new(4096),
    };
    return code;
}

void ck_cmake_code_free(CkCmakeCode *code)
{
    g_ptr_array_unref(code->calls);
    g_ptr_array_unref(code->caching);
    g_hash_table_unref(code->setters);
    g_hash_table_unref(code->callers);
    g_hash_table_unref(code->bodies);
    g_hash_table_unref(code->words);
    g_string_chunk_free(code->texts);
    g_free(code);
}

/* What follows [==[ ... ]==], or NULL when `at` starts no such text. */
static const char *after_brackets(const char *at)
{
    const size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
    if (*at != '[' || at[level + 1] != '[')
        return NULL;
    g_autofree char *closer = g_strdup_printf("]%.*s]", (int)level, at + 1);
    const char *end = strstr(at + level + 2, closer);
    return end ? end + strlen(closer) : strchr(at, '\0');
}

static const char *after_blanks(const char *at)
{
    while (*(at += strspn(at, BLANKS)) == '#') {
        const char *end = after_brackets(at + 1);
        at = end ? end : at + strcspn(at, "\n");
    }
    return at;
}

static const char *after_argument(const char *at)
{
    const char *end = *at == '(' || *at == ')' ? at + 1 : after_brackets(at);
    if (end)
        return end;
    for (bool quoted = false; *at && (quoted || !strchr(BLANKS "()#", *at)); at++) {
        quoted ^= *at == '"';
        at += *at == '\\' && at[1];
    }
    return at;
}

/* `at` follows the opening parenthesis. Returns what follows the closing one. */
static const char *read_arguments(const char *at, GPtrArray *arguments)
{
    for (size_t depth = 1; *(at = after_blanks(at));) {
        depth += *at == '(';
        if (*at == ')' && --depth == 0)
            return at + 1;
        const char *end = after_argument(at);
        const size_t quotes = end - at >= 2 && *at == '"' && end[-1] == '"';
        g_ptr_array_add(arguments, g_strndup(at + quotes, (size_t)(end - at) - 2 * quotes));
        at = end;
    }
    return at;
}

static bool is_call_of(const Call *call, const char *patterns)
{
    return ck_file_name_matches(call->name, patterns);
}

static const char *first_argument(const Call *call)
{
    return call->arguments->len > 0 ? call->arguments->pdata[0] : "";
}

static bool may_be_variable(const char *word)
{
    static const char *const keywords[] = {
        "NOT",    "AND",     "OR",      "ON",      "OFF",    "TRUE",   "FALSE",    "IN",
        "LISTS",  "ITEMS",   "TARGET",  "COMMAND", "EXISTS", "EQUAL",  "STREQUAL", "MATCHES",
        "APPEND", "PREPEND", "DEFINED", "REPLACE", "FIND",   "FILTER", "LENGTH",   "REMOVE_ITEM",
        "GET",    "REGEX",   "EXCLUDE", "INCLUDE", NULL};
    return *word && !g_ascii_isdigit(*word) && !word[strspn(word, WORD_CHARACTERS)] &&
           !g_strv_contains(keywords, word);
}

/* How many of its first arguments may name a variable that it sets. */
static guint count_outputs(const Call *call)
{
    if (is_call_of(call, "set unset option find_*"))
        return MIN(call->arguments->len, 1);
    const bool sets_none = is_call_of(
        call, "if else elseif while foreach function macro message mark_as_advanced install "
              "include add_* target_* set_*properties set_property *_directories");
    return sets_none ? 0 : call->arguments->len;
}

static bool caches(const Call *call)
{
    if (is_call_of(call, "option cmake_dependent_option find_*"))
        return true;
    return is_call_of(call, "set") && ck_strings_contain(call->arguments, "CACHE") &&
           !ck_strings_contain(call->arguments, "INTERNAL");
}

/* Rewording it changes no value. */
static void blank_help(const Call *call)
{
    GPtrArray *arguments = call->arguments;
    guint help = 0;
    if (is_call_of(call, "option cmake_dependent_option") && !strchr(first_argument(call), '$'))
        help = 1;
    else if (is_call_of(call, "set") &&
             g_ptr_array_find_with_equal_func(arguments, "CACHE", g_str_equal, &help))
        help += 2;
    char *text = help > 0 && help < arguments->len ? arguments->pdata[help] : NULL;
    /* A variable may stand for more arguments than one, and so may a list. */
    if (text && *text != '$' && !strchr(text, ';'))
        *text = '\0';
}

/* As include() or add_subdirectory() may name it. */
static const char *name_of_file(const CkCmakeCode *code, const char *path)
{
    g_autofree char *dir = g_path_get_dirname(path);
    g_autofree char *name =
        g_path_get_basename(g_str_has_suffix(path, "CMakeLists.txt") ? dir : path);
    if (g_str_has_suffix(name, ".cmake"))
        *strrchr(name, '.') = '\0';
    g_autofree char *marked = g_strconcat("/", name, NULL);
    return g_string_chunk_insert_const(code->texts, marked);
}

static void index_call(const CkCmakeCode *code, Call *call)
{
    const guint outputs = count_outputs(call);
    for (guint i = 0; i < call->arguments->len; i++) {
        const char *argument = call->arguments->pdata[i];
        if (i < outputs && may_be_variable(argument))
            index_add(code->setters, argument, call);
        g_auto(GStrv) words = ck_split_list(argument, BLANKS "${}<>:;,@");
        for (size_t j = 0; words[j]; j++)
            g_hash_table_add(code->words, g_strdup(words[j]));
    }
    const bool runs_file = is_call_of(call, "include add_subdirectory");
    index_add(code->callers, runs_file ? name_of_file(code, first_argument(call)) : call->name,
              call);
    index_add(code->bodies, call->unit, call);
    if (caches(call))
        g_ptr_array_add(code->caching, call);
}

static const char *unit_in(const CkCmakeCode *code, const Call *block, const char *file)
{
    if (!block || !is_call_of(block, "function macro"))
        return block ? block->unit : file;
    g_autofree char *name = g_ascii_strdown(first_argument(block), -1);
    return g_string_chunk_insert_const(code->texts, name);
}

void ck_cmake_code_add(CkCmakeCode *code, const char *path, const char *text)
{
    const char *file = name_of_file(code, path);
    const Call *block = NULL;
    for (const char *at = text; *(at = after_blanks(at));) {
        const size_t length = strspn(at, WORD_CHARACTERS);
        const char *opening = at + length + strspn(at + length, " \t");
        if (length == 0 || *opening != '(') {
            at += MAX(length, 1);
            continue;
        }
        Call *call = g_new(Call, 1);
        *call = (Call){code->calls->len,
                       g_ascii_strdown(at, (gssize)length),
                       ck_strings_new(),
                       block,
                       call,
                       unit_in(code, block, file)};
        g_ptr_array_add(code->calls, call);
        at = read_arguments(opening + 1, call->arguments);
        if (is_call_of(call, "endif endforeach endwhile endfunction endmacro")) {
            block = block ? block->opener->around : NULL;
            continue;
        }
        blank_help(call);
        index_call(code, call);
        if (block && is_call_of(call, "else elseif"))
            call->opener = block->opener;
        if (is_call_of(call, "if else elseif foreach while function macro"))
            block = call;
    }
}

bool ck_cmake_code_mentions(const CkCmakeCode *code, const char *variable)
{
    return g_hash_table_contains(code->words, variable);
}

typedef struct {
    const CkCmakeCode *code;
    GPtrArray *calls;
    GHashTable *seen; /* of Call, and of the arrays in the indexes */
} Slice;

static void take(const Slice *slice, const Call *call)
{
    if (call && g_hash_table_add(slice->seen, (gpointer)call))
        g_ptr_array_add(slice->calls, (gpointer)call);
}

/* Returns those that were not looked up before, or NULL. */
static const GPtrArray *take_all(const Slice *slice, GHashTable *index, const char *name)
{
    GPtrArray *calls = g_hash_table_lookup(index, name);
    if (!calls || !g_hash_table_add(slice->seen, calls))
        return NULL;
    for (guint i = 0; i < calls->len; i++)
        take(slice, calls->pdata[i]);
    return calls;
}

/* A function that is given a variable's name may set it anywhere in its body. */
static void take_setters(const Slice *slice, const char *variable)
{
    const GPtrArray *setters = take_all(slice, slice->code->setters, variable);
    for (guint i = 0; setters && i < setters->len; i++)
        take_all(slice, slice->code->bodies, ((const Call *)setters->pdata[i])->name);
}

static void take_causes(const Slice *slice, const Call *call)
{
    take(slice, call->around);
    take_all(slice, slice->code->callers, call->unit);
    const bool reads_names =
        is_call_of(call, "if elseif while foreach list cmake_dependent_option");
    for (guint i = 0; i < call->arguments->len; i++) {
        const char *argument = call->arguments->pdata[i];
        if (reads_names && may_be_variable(argument))
            take_setters(slice, argument);
        for (const char *at = argument; (at = strchr(at, '{')); at++) {
            g_autofree char *variable = g_strndup(at + 1, strspn(at + 1, WORD_CHARACTERS));
            take_setters(slice, variable);
        }
    }
}

static bool is_passed_to_function(const CkCmakeCode *code, const char *variable)
{
    const GPtrArray *calls = g_hash_table_lookup(code->setters, variable);
    for (guint i = 0; calls && i < calls->len; i++)
        if (g_hash_table_contains(code->bodies, ((const Call *)calls->pdata[i])->name))
            return true;
    return false;
}

/* A name such as Kokkos_${NAME}_LEVEL may be any that starts and ends so. One of CMake's own is
 * not made up of parts. */
static bool may_cache(const CkCmakeCode *code, const Call *call, const char *variable)
{
    const char *name = first_argument(call);
    const size_t length = strcspn(name, "$");
    if (g_str_equal(call->name, "find_package"))
        return g_str_has_suffix(variable, "_DIR") && strncmp(name, variable, length) == 0 &&
               (name[length] || g_str_equal(variable + length, "_DIR"));
    if (!name[length])
        return g_str_equal(name, variable);
    if (length == 0 && g_str_has_prefix(variable, "CMAKE_") &&
        !is_passed_to_function(code, variable))
        return false;
    const char *brace = strrchr(name, '}');
    return strncmp(name, variable, length) == 0 &&
           (!brace || g_str_has_suffix(variable, brace + 1));
}

static int by_number(gconstpointer a, gconstpointer b)
{
    const guint first = (*(const Call *const *)a)->number;
    const guint second = (*(const Call *const *)b)->number;
    return (first > second) - (first < second);
}

char *ck_cmake_code_behind(const CkCmakeCode *code, const char *variable)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const Slice slice = {code, calls, seen};
    for (guint i = 0; i < code->caching->len; i++)
        if (may_cache(code, code->caching->pdata[i], variable))
            take(&slice, code->caching->pdata[i]);
    g_autofree char *initial = g_strconcat(variable, "_INIT", NULL);
    take_setters(&slice, initial);
    for (guint i = 0; i < calls->len; i++)
        take_causes(&slice, calls->pdata[i]);
    g_ptr_array_sort(calls, by_number);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < calls->len; i++) {
        const Call *call = calls->pdata[i];
        g_autofree char *arguments = ck_strings_join(call->arguments, " ");
        g_string_append_printf(text, "%s(%s)\n", call->name, arguments);
    }
    return g_string_free(text, FALSE);
}

const char *ck_cmake_code_plain_default(const CkCmakeCode *code, const char *variable)
{
    const Call *only = NULL;
    for (guint i = 0; i < code->caching->len; i++) {
        const Call *call = code->caching->pdata[i];
        if (!g_str_equal(first_argument(call), variable))
            continue;
        if (only)
            return NULL;
        only = call;
    }
    const GPtrArray *arguments = only ? only->arguments : NULL;
    const char *value = NULL;
    if (only && is_call_of(only, "option"))
        value = arguments->len > 2 ? arguments->pdata[2] : "OFF";
    else if (only && arguments->len > 2 && g_str_equal(arguments->pdata[2], "CACHE"))
        value = arguments->pdata[1];
    return value && !strpbrk(value, "$\\[") ? value : NULL;
}
