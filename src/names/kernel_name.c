#include "names/kernel_name.h"

#include "base/parallel.h"
#include "base/text.h"
#include "names/demangle.h"
#include "names/family.h"
#include "names/nvidia_style.h"
#include "names/pytorch.h"

#define ANONYMOUS "(anonymous namespace)"
#define MIN_DIGEST_LENGTH 4
#define PARAMETERS_TRIED 8
#define NAMES_PER_THREAD 100u
#define MAX_THREADS 8u

static char *strip_suffix(const char *name)
{
    static const char *const suffixes[] = {" [clone .kd]", " (.kd)", ".kd"};
    name = ck_name_without_module(name);
    size_t length = strlen(name);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i]))
            return g_strndup(name, length - strlen(suffixes[i]));
    return g_strdup(name);
}

char *ck_name_full(const char *name)
{
    g_autofree char *stripped = strip_suffix(name);
    char *full = ck_name_demangle(stripped, CK_DEMANGLE_SIGNATURE);
    return full ? full : g_steal_pointer(&stripped);
}

/* Even a symbol too new for the demangler starts with its scopes and name, as "_ZN2ck4gemmI". */
static char *name_in_unreadable_symbol(const char *symbol)
{
    g_autoptr(GString) name = g_string_new(NULL);
    const bool nested = symbol[2] == 'N';
    const char *at = symbol + 2 + nested;
    do {
        char *word = NULL;
        const guint64 length = g_ascii_strtoull(at + (*at == 'L'), &word, 10);
        if (length == 0 || length > strlen(word))
            break;
        g_string_append_printf(name, "%s%.*s", name->len ? "::" : "", (int)length, word);
        at = word + length;
    } while (nested);
    return name->len ? g_strconcat(name->str, *at == 'I' ? "<…>" : "", NULL) : g_strdup(symbol);
}

/* Where the parameters start in a signature, or its end; `*name` is past any return type. */
static const char *split_signature(const char *signature, const char **name)
{
    const char *after_space = signature;
    const char *at = signature;
    int depth = 0;
    int parentheses = 0; /* within which '<' and '>' may be comparisons */
    for (; *at && (*at != '(' || depth > 0 || g_str_has_prefix(at, ANONYMOUS)); at++) {
        if (*at == '(' && depth == 0)
            at += strlen(ANONYMOUS) - 1;
        else if (*at == ' ' && depth == 0 && at[1] != '(')
            after_space = at + 1;
        parentheses += depth > 0 ? (*at == '(') - (*at == ')') : 0;
        depth += parentheses > 0 ? 0 : (*at == '<') - (*at == '>');
    }
    *name = g_str_has_prefix(signature, "void ") ? signature + strlen("void ") : signature;
    if (*at && after_space > *name && after_space < at && at[-1] == '>')
        *name = after_space;
    return MAX(at, *name);
}

/* "ck::gemm<float, 256>" */
static char *qualified_name(const char *stripped)
{
    if (g_str_has_prefix(stripped, "_Z")) {
        char *demangled = ck_name_demangle(stripped, CK_DEMANGLE_NAME);
        return demangled ? demangled : name_in_unreadable_symbol(stripped);
    }
    g_autofree char *signature = ck_name_in_gnu_style(stripped);
    const char *name = NULL;
    const char *parameters = split_signature(signature, &name);
    return g_strndup(name, (size_t)(parameters - name));
}

char *ck_name_base(const char *name)
{
    g_autofree char *stripped = strip_suffix(name);
    g_autofree char *qualified = qualified_name(stripped);
    g_autoptr(CkNameForest) forest = ck_name_forest_new();
    const char *head = ck_name_forest_parse(forest, qualified)->head;
    return g_strdup(*head ? head : stripped);
}

char *ck_name_outline(const char *name)
{
    g_autofree char *stripped = strip_suffix(name);
    g_autofree char *qualified = qualified_name(stripped);
    g_autoptr(CkNameForest) forest = ck_name_forest_new();
    GString *outline = g_string_new(NULL);
    ck_name_node_write(ck_name_forest_parse(forest, qualified), outline);
    return g_string_free(outline->len ? outline : g_string_assign(outline, stripped), false);
}

typedef struct {
    char *stripped;
    CkNameNode *tree;
    bool is_words;
    bool is_shown_whole;
    GString *shortened;
} Kernel;

static void free_kernel(void *data)
{
    Kernel *kernel = data;
    g_free(kernel->stripped);
    g_string_free(kernel->shortened, true);
    g_free(kernel);
}

static void parse_kernel(CkNameForest *forest, Kernel *kernel)
{
    g_autofree char *qualified = qualified_name(kernel->stripped);
    kernel->tree = ck_name_forest_parse(forest, qualified);
    if (!*kernel->tree->head)
        kernel->tree = ck_name_forest_leaf(forest, kernel->stripped);
    kernel->is_shown_whole = ck_name_simplify_pytorch(forest, kernel->tree, qualified);
    kernel->is_words =
        !kernel->tree->arguments && kernel->tree->length > CK_NAME_COMFORTABLE_LENGTH;
    if (kernel->is_words)
        kernel->tree = ck_name_family_parse_words(forest, kernel->tree->head);
}

typedef struct {
    const GPtrArray *kernels;
    GPtrArray *forests; /* one for each thread */
} Parsing;

static void parse_next(guint index, guint worker, void *data)
{
    const Parsing *parsing = data;
    parse_kernel(parsing->forests->pdata[worker], parsing->kernels->pdata[index]);
}

/* Demangling is most of the work. Returns the forests that own the kernels' trees. */
static GPtrArray *parse_kernels(const GPtrArray *kernels)
{
    const guint useful = MIN(kernels->len / NAMES_PER_THREAD, MAX_THREADS);
    const guint cpus = useful > 1 ? g_get_num_processors() : 1;
    GPtrArray *forests = g_ptr_array_new_with_free_func((GDestroyNotify)ck_name_forest_free);
    while (forests->len < CLAMP(useful, 1, cpus))
        g_ptr_array_add(forests, ck_name_forest_new());
    ck_parallel_for(kernels->len, forests->len, parse_next, &(Parsing){kernels, forests});
    return forests;
}

static GHashTable *new_groups(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

static GPtrArray *group_named(GHashTable *groups, const char *key)
{
    GPtrArray *group = g_hash_table_lookup(groups, key);
    if (!group)
        g_hash_table_insert(groups, g_strdup(key), group = g_ptr_array_new());
    return group;
}

static void shorten_by_family(const GPtrArray *kernels)
{
    g_autoptr(GHashTable) families = new_groups();
    for (guint i = 0; i < kernels->len; i++) {
        const Kernel *kernel = kernels->pdata[i];
        g_ptr_array_add(group_named(families, kernel->tree->head), kernel->tree);
    }
    g_autoptr(GList) trees = g_hash_table_get_values(families);
    for (const GList *family = trees; family; family = family->next)
        ck_name_family_mark(family->data);

    for (guint i = 0; i < kernels->len; i++) {
        const Kernel *kernel = kernels->pdata[i];
        if (kernel->is_words)
            ck_name_family_write_words(kernel->tree, kernel->shortened);
        else if (kernel->is_shown_whole)
            ck_name_node_write(kernel->tree, kernel->shortened);
        else
            ck_name_family_write(kernel->tree, kernel->shortened);
    }
}

static char *with_namespace(const Kernel *kernel)
{
    g_autofree char *scopes = qualified_name(kernel->stripped);
    *strchrnul(scopes, '<') = '\0';
    const char *last = g_strrstr(scopes, "::");
    return g_strdup_printf("%.*s%s", last ? (int)(last + 2 - scopes) : 0, scopes,
                           kernel->shortened->str);
}

static char *with_parameters(const Kernel *kernel, const char *full)
{
    const char *name = NULL;
    const char *parameters = split_signature(full, &name);
    return g_strconcat(kernel->shortened->str,
                       strlen(parameters) <= CK_NAME_COMFORTABLE_LENGTH ? parameters : "", NULL);
}

/* "init(…, xorwow_engine*, …)" */
static char *with_one_parameter(const Kernel *kernel, const char *full, int index)
{
    const char *name = NULL;
    const char *parameters = split_signature(full, &name);
    if (!g_str_has_suffix(parameters, ")"))
        return g_strdup(kernel->shortened->str);
    g_autofree char *as_template =
        g_strdup_printf("f<%.*s>", (int)strlen(parameters) - 2, parameters + 1);
    g_autoptr(CkNameForest) forest = ck_name_forest_new();
    const CkNameNode *parameter = ck_name_forest_parse(forest, as_template)->arguments;
    for (int i = 0; parameter && i < index; i++)
        parameter = parameter->next;
    GString *shown = g_string_new(kernel->shortened->str);
    if (parameter && parameter->length <= CK_NAME_COMFORTABLE_LENGTH / 2) {
        g_string_append(shown, index > 0 ? "(…, " : "(");
        ck_name_node_write(parameter, shown);
        g_string_append(shown, parameter->next ? ", …)" : ")");
    }
    return g_string_free(shown, false);
}

/* Ways to tell apart kernels whose short names came out alike, the most readable first. */
static char *candidate_name(const Kernel *kernel, const char *full, int attempt)
{
    if (attempt == 0)
        return g_strdup(kernel->shortened->str);
    if (attempt == 1)
        return with_namespace(kernel);
    if (attempt == 2)
        return with_parameters(kernel, full);
    const int further = attempt - 3;
    if (further < PARAMETERS_TRIED)
        return with_one_parameter(kernel, full, further);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, full, -1);
    return g_strdup_printf("%s #%.*s", kernel->shortened->str,
                           MIN_DIGEST_LENGTH + further - PARAMETERS_TRIED, digest);
}

static guint count_distinct(const GPtrArray *strings)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < strings->len; i++)
        g_hash_table_add(seen, strings->pdata[i]);
    return g_hash_table_size(seen);
}

static void tell_apart(const GPtrArray *alike)
{
    g_autoptr(GPtrArray) fulls = ck_strings_new();
    for (guint i = 0; i < alike->len; i++)
        g_ptr_array_add(fulls, ck_name_full(((const Kernel *)alike->pdata[i])->stripped));
    const guint needed = count_distinct(fulls);

    for (int attempt = 0;; attempt++) {
        g_autoptr(GPtrArray) candidates = ck_strings_new();
        for (guint i = 0; i < alike->len; i++)
            g_ptr_array_add(candidates, candidate_name(alike->pdata[i], fulls->pdata[i], attempt));
        if (count_distinct(candidates) < needed)
            continue;
        for (guint i = 0; i < alike->len; i++)
            g_string_assign(((Kernel *)alike->pdata[i])->shortened, candidates->pdata[i]);
        return;
    }
}

static void resolve_collisions(const GPtrArray *kernels)
{
    g_autoptr(GHashTable) by_name = new_groups();
    for (guint i = 0; i < kernels->len; i++) {
        Kernel *kernel = kernels->pdata[i];
        g_ptr_array_add(group_named(by_name, kernel->shortened->str), kernel);
    }
    g_autoptr(GList) groups = g_hash_table_get_values(by_name);
    for (const GList *group = groups; group; group = group->next) {
        const GPtrArray *alike = group->data;
        if (alike->len > 1)
            tell_apart(alike);
    }
}

GPtrArray *ck_names_shorten(const GPtrArray *names)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func(free_kernel);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) in_order = g_ptr_array_sized_new(names->len);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *stripped = strip_suffix(names->pdata[i]);
        Kernel *kernel = g_hash_table_lookup(by_name, stripped);
        if (!kernel) {
            kernel = g_new(Kernel, 1);
            *kernel = (Kernel){g_steal_pointer(&stripped), .shortened = g_string_new(NULL)};
            g_ptr_array_add(kernels, kernel);
            g_hash_table_insert(by_name, kernel->stripped, kernel);
        }
        g_ptr_array_add(in_order, kernel);
    }
    g_autoptr(GPtrArray) forests = parse_kernels(kernels);
    shorten_by_family(kernels);
    resolve_collisions(kernels);

    GPtrArray *shortened = ck_strings_new();
    for (guint i = 0; i < in_order->len; i++)
        g_ptr_array_add(shortened, g_strdup(((const Kernel *)in_order->pdata[i])->shortened->str));
    return shortened;
}
