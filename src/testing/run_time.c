#include "testing/run_time.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "graph/file_kinds.h"
#include "graph/products.h"
#include "project/git.h"

#include <unistd.h>

#define MOST_HEADER_BYTES (16 * CK_MIB)
#define PATH_SEPARATORS "=;:,\"'"

/* Tests run among their own sources, and many are told the project's root. Neither says much about
 * a file that the build is known to use. */
typedef enum {
    USED_BY_BUILD,   /* counts for a test that names it, or a folder below the root */
    INCLUDES_CHANGE, /* and for one that runs in such a folder, or has its name in a string */
    UNUSED_BY_BUILD, /* and for the root too */
} Use;

struct CkRunTime {
    CkEffects *effects;
    GHashTable *when_named;  /* path or ck_file_identity -> reason */
    GHashTable *when_folder; /* the same, for where a command runs */
    GHashTable *names;       /* base name -> reason */
    const char *script;      /* the reason of some changed script */
    GHashTable *test_dirs;
    GArray *products;     /* of CkProduct; may be NULL */
    GHashTable *affected; /* reason -> the CkProduct that it tells of */
    GHashTable *found;    /* the set of reasons that something has led to */
    GHashTable *judged;   /* definition -> reason or NULL */
    GStringChunk *texts;
    guint position;
};

static const char *say(const CkRunTime *run_time, const char *first, const char *second,
                       const char *third)
{
    g_autofree char *text = g_strconcat(first, second, third, NULL);
    return g_string_chunk_insert_const(run_time->texts, text);
}

/* By its path too, for what is deleted or is yet to be built. */
static void add_place(const CkRunTime *run_time, const char *path, Use use, const char *reason)
{
    g_autofree char *identity = ck_file_identity(path);
    for (const char *const *key = (const char *const[]){path, identity, NULL}; *key; key++) {
        g_hash_table_insert(run_time->when_named, g_strdup(*key), (gpointer)reason);
        if (use != USED_BY_BUILD)
            g_hash_table_insert(run_time->when_folder, g_strdup(*key), (gpointer)reason);
    }
}

static void watch(CkRunTime *run_time, const char *path, Use use, const char *reason)
{
    const CkEffects *effects = run_time->effects;
    const char *top =
        ck_path_below(path, effects->tree->dir) ? effects->tree->dir : effects->changes->top;
    g_autofree char *place = g_strdup(path);
    while (ck_path_below(place, top) && strlen(place) > 1 &&
           (use == UNUSED_BY_BUILD || !ck_path_below(effects->tree->root, place))) {
        add_place(run_time, place, use, reason);
        *strrchr(place, '/') = '\0';
    }
    if (use != USED_BY_BUILD || !(ck_file_is_source(path) || ck_file_is_header(path)))
        g_hash_table_insert(run_time->names, g_path_get_basename(path), (gpointer)reason);
    if (ck_file_is_script(path))
        run_time->script = reason;
}

static void watch_change(CkRunTime *run_time, const char *path, bool is_used)
{
    const char *reason = say(run_time, ck_effects_show(run_time->effects, path), " changed", NULL);
    watch(run_time, path, is_used ? USED_BY_BUILD : UNUSED_BY_BUILD, reason);
}

static void watch_changes(CkRunTime *run_time)
{
    CkEffects *effects = run_time->effects;
    const GPtrArray *paths = effects->changes->paths;
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        const bool is_used = ck_reach_has_met(effects->reach, path) ||
                             (ck_file_is_source(path) && ck_effects_is_compiled(effects, path));
        const bool is_only_built =
            is_used && ck_file_name_matches(path, "*.c *.cc *.cpp *.cxx *.c++ CMakeLists.txt");
        /* A log or a page may be a test's expected output, where the test is told its folder. */
        if (!is_only_built)
            watch_change(run_time, path,
                         is_used || ck_file_is_bystander(path, effects->tree->root));
    }
}

/* A plug-in, a code object or a helper program, which a test may load with no add_dependencies. */
static void watch_product(CkRunTime *run_time, const CkProduct *product, bool is_used)
{
    const CkEffects *effects = run_time->effects;
    const char *name = product->node->path;
    const char *cause = ck_reach_reason(effects->reach, name);
    if (!cause)
        return;
    const char *reason = say(run_time, cause, ", for ", name);
    g_hash_table_insert(run_time->affected, (gpointer)reason, (gpointer)product);
    const char *top = ck_tree_cmake_dir(effects->tree);
    g_autofree char *place = g_canonicalize_filename(name, top);
    if (!product->is_program)
        g_hash_table_insert(run_time->names, g_path_get_basename(place), (gpointer)reason);
    do {
        add_place(run_time, place, USED_BY_BUILD, reason);
        *strrchr(place, '/') = '\0';
    } while (!is_used && !product->is_program && *place && ck_path_below(place, top));
}

static void watch_products(CkRunTime *run_time)
{
    CkEffects *effects = run_time->effects;
    GArray *products = run_time->products = ck_products_list(ck_reach_manifest(effects->reach));
    g_autofree bool *is_used = g_new(bool, products->len);
    for (guint i = 0; i < products->len; i++)
        is_used[i] =
            ck_reach_has_seen(effects->reach, g_array_index(products, CkProduct, i).node->path);
    for (guint i = 0; effects->difference && i < products->len; i++)
        ck_reach_reason(effects->reach, g_array_index(products, CkProduct, i).node->path);
    ck_effects_mark_differences(effects);
    for (guint i = 0; i < products->len; i++)
        watch_product(run_time, &g_array_index(products, CkProduct, i), is_used[i]);
}

static const char *look_up(const CkRunTime *run_time, GHashTable *table, const char *key)
{
    const char *reason = g_hash_table_lookup(table, key);
    if (reason)
        g_hash_table_add(run_time->found, (gpointer)reason);
    return reason;
}

static void add_pathspecs(CkProc *git, const char *patterns)
{
    g_auto(GStrv) list = ck_split_list(patterns, " ");
    for (size_t i = 0; list[i]; i++)
        ck_proc_addf(git, ":(icase)%s", list[i]);
}

/* git ends each name with a NUL, and the captured text has one more. */
static void watch_includers(CkRunTime *run_time)
{
    CkEffects *effects = run_time->effects;
    g_autoptr(CkProc) git = ck_git_command(effects->tree->root, "ls-files", "-z", "--", NULL);
    add_pathspecs(git, CK_SOURCE_PATTERNS);
    g_autofree char *names = ck_proc_capture(git, NULL);
    for (const char *name = names; name && *name; name += strlen(name) + 1) {
        g_autofree char *path = g_build_filename(effects->tree->root, name, NULL);
        if (ck_effects_is_compiled(effects, path) || !ck_is_file(path))
            continue;
        const char *reason = ck_reach_reason_of_includes(effects->reach, path);
        if (reason)
            watch(run_time, path, INCLUDES_CHANGE, reason);
    }
}

static const char *find_name_in(const CkRunTime *run_time, const char *line, char **name)
{
    g_auto(GStrv) words = ck_split_list(line, "\"'/\\ \t");
    for (size_t i = 0; words[i]; i++) {
        const char *reason = look_up(run_time, run_time->names, words[i]);
        if (reason) {
            *name = g_strdup(words[i]);
            return reason;
        }
    }
    return NULL;
}

/* A program may find a file by a path of its own making. Each match is "PATH\0LINE\n". */
static void mark_sources_that_name_one(const CkRunTime *run_time)
{
    const CkEffects *effects = run_time->effects;
    g_autoptr(CkProc) git =
        ck_git_command(effects->tree->root, "grep", "-zIE", "--no-color", "--no-line-number",
                       "--no-column", "--no-full-name", "-e", "\".*[.][[:alpha:]]", "--and",
                       "--not", "-e", "^[[:space:]]*(#[[:space:]]*include|//)", "--", NULL);
    add_pathspecs(git, CK_SOURCE_PATTERNS " " CK_HEADER_PATTERNS);
    g_autofree char *matches = ck_proc_capture(git, NULL);
    for (char *rest = matches; rest && *rest;) {
        const char *source = rest;
        rest += strlen(rest) + 1;
        g_autofree char *name = NULL;
        const char *reason = find_name_in(run_time, strsep(&rest, "\n"), &name);
        if (!reason)
            continue;
        g_autofree char *path = g_build_filename(effects->tree->root, source, NULL);
        g_autofree char *text = g_strdup_printf("%s, and %s names %s", reason, source, name);
        ck_reach_mark_file(effects->reach, path, text);
    }
}

CkRunTime *ck_run_time_new(CkEffects *effects, const GPtrArray *generated, const GPtrArray *tests)
{
    CkRunTime *run_time = g_new(CkRunTime, 1);
    *run_time = (CkRunTime){
        .effects = effects,
        .when_named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .when_folder = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .test_dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .affected = g_hash_table_new(NULL, NULL),
        .found = g_hash_table_new(NULL, NULL),
        .judged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .texts = g_string_chunk_new(4096),
    };
    for (guint i = 0; i < tests->len; i++)
        g_hash_table_add(run_time->test_dirs, g_strdup(((const CkTest *)tests->pdata[i])->dir));
    watch_changes(run_time);
    if (g_hash_table_size(run_time->when_named) > 0)
        watch_includers(run_time);
    for (guint i = 0; i < generated->len; i++)
        watch_change(run_time, generated->pdata[i],
                     ck_reach_has_seen(effects->reach, generated->pdata[i]));
    if (effects->matters)
        watch_products(run_time);
    if (g_hash_table_size(run_time->names) > 0)
        mark_sources_that_name_one(run_time);
    return run_time;
}

void ck_run_time_free(CkRunTime *run_time)
{
    g_hash_table_unref(run_time->when_named);
    g_hash_table_unref(run_time->when_folder);
    g_hash_table_unref(run_time->names);
    g_hash_table_unref(run_time->test_dirs);
    g_clear_pointer(&run_time->products, g_array_unref);
    g_hash_table_unref(run_time->affected);
    g_hash_table_unref(run_time->found);
    g_hash_table_unref(run_time->judged);
    g_string_chunk_free(run_time->texts);
    g_free(run_time);
}

static bool is_own_script(const CkRunTime *run_time, const char *path)
{
    const CkEffects *effects = run_time->effects;
    if (!ck_is_file(path) || ck_reach_is_built(effects->reach, path))
        return false;
    g_autofree char *real = ck_path_resolve(path, NULL);
    const char *home = ck_tree_value(effects->tree, "CMAKE_HOME_DIRECTORY");
    const bool is_own = ck_path_below(real, effects->changes->top) ||
                        ck_path_below(real, effects->tree->dir) ||
                        (home && ck_path_below(path, home));
    return is_own && (ck_file_is_script(path) || access(path, X_OK) == 0);
}

/* One script may run any other. */
static const char *follow(const CkRunTime *run_time, GHashTable *places, const char *argument,
                          const char *dir)
{
    const char *text = *argument == '-' ? strpbrk(argument, "/.") : argument;
    if (!text || !*text)
        return NULL;
    g_autofree char *path = g_canonicalize_filename(text, dir);
    g_autofree char *identity = ck_file_identity(path);
    const char *reason = look_up(run_time, places, path);
    if (!reason && identity)
        reason = look_up(run_time, places, identity);
    if (reason || !run_time->script)
        return reason;
    return is_own_script(run_time, path) ? run_time->script : NULL;
}

/* A program may add to it, even in the middle of a name. */
static const char *follow_string(const CkRunTime *run_time, const char *text)
{
    const char *reason = NULL;
    GHashTableIter dirs;
    g_hash_table_iter_init(&dirs, run_time->test_dirs);
    for (gpointer dir = NULL; !reason && g_hash_table_iter_next(&dirs, &dir, NULL);) {
        g_autofree char *path = g_canonicalize_filename(text, dir);
        g_autofree char *folder = g_path_get_dirname(path);
        const bool is_partial = strchr(text, '/') && !g_file_test(path, G_FILE_TEST_EXISTS);
        reason = follow(run_time, run_time->when_named, path, dir);
        if (!reason && is_partial)
            reason = follow(run_time, run_time->when_named, folder, dir);
        if (*text == '/')
            break;
    }
    return reason;
}

static const char *follow_definition(const CkRunTime *run_time, const char *definition)
{
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(run_time->judged, definition, NULL, &known))
        return known;
    const char *value = strchr(definition, '=');
    g_auto(GStrv) pieces =
        ck_split_list(value && strpbrk(value, "/\"") ? value : "", PATH_SEPARATORS);
    const char *reason = NULL;
    for (size_t i = 0; !reason && pieces[i]; i++)
        reason = follow_string(run_time, pieces[i]);
    if (reason)
        reason = say(run_time, reason, ", and a definition leads to it", NULL);
    g_hash_table_insert(run_time->judged, g_strdup(definition), (gpointer)reason);
    return reason;
}

/* Such as one that copies a folder of kernels, and does not say that it depends on them. */
static const char *follow_command(const CkRunTime *run_time, const CkNode *node)
{
    g_autofree char *command =
        ck_manifest_command(ck_reach_manifest(run_time->effects->reach), node->step);
    g_auto(GStrv) arguments = NULL;
    if (!g_shell_parse_argv(command, NULL, &arguments, NULL))
        return NULL;
    const char *dir = run_time->effects->tree->dir;
    const char *reason = NULL;
    for (size_t i = 0; !reason && arguments[i]; i++) {
        if (g_str_equal(arguments[i], "cd") && arguments[i + 1] && *arguments[i + 1] == '/')
            dir = arguments[++i];
        else if (!strstr(arguments[i], "/" CK_TREE_STATE_DIR "/") &&
                 !g_str_has_prefix(arguments[i], "-I"))
            reason = follow(run_time, run_time->when_named, arguments[i], dir);
    }
    return reason ? say(run_time, reason, ", and a build command leads to it", NULL) : NULL;
}

/* As configure_file writes them: #define KERNELS "/src/kernels" */
static const char *follow_generated_header(const CkRunTime *run_time, const CkNode *node)
{
    if (*node->path == '/' || !ck_file_is_header(node->path))
        return NULL;
    g_autofree char *path = g_build_filename(run_time->effects->tree->dir, node->path, NULL);
    g_autofree char *text = ck_file_read_text(path, MOST_HEADER_BYTES, NULL);
    for (const char *quote = text; quote && (quote = strstr(quote, "\"/")); quote++) {
        g_autofree char *string = g_strndup(quote + 1, strcspn(quote + 1, "\"\n"));
        const char *reason = follow_string(run_time, string);
        if (reason)
            return say(run_time, reason, ", and a generated header leads to it", NULL);
    }
    return NULL;
}

static const char *follow_node(const CkRunTime *run_time, const CkNode *node)
{
    const char *reason = follow_generated_header(run_time, node);
    if (reason || !node->step)
        return reason;
    g_auto(CkStepInputs) step = {0};
    ck_manifest_read_step(ck_reach_manifest(run_time->effects->reach), node->step, &step);
    for (guint i = 0; !reason && i < step.definitions->len; i++)
        reason = follow_definition(run_time, step.definitions->pdata[i]);
    return reason || !step.has_own_command ? reason : follow_command(run_time, node);
}

bool ck_run_time_mark(CkRunTime *run_time)
{
    CkReach *reach = run_time->effects->reach;
    if (g_hash_table_size(run_time->when_named) == 0)
        return false;
    bool found = false;
    for (CkNode *node; (node = ck_reach_next_unreached(reach, &run_time->position));) {
        const char *reason = follow_node(run_time, node);
        if (reason)
            ck_reach_mark(reach, node, reason);
        found |= reason != NULL;
    }
    return found;
}

const char *ck_run_time_reason(CkRunTime *run_time, const CkTest *test, const GPtrArray *paths)
{
    if (g_hash_table_size(run_time->when_named) == 0)
        return NULL;
    const char *reason = follow(run_time, run_time->when_folder, test->dir, "/");
    if (reason)
        return say(run_time, reason, " below the test's folder", NULL);
    for (guint i = 0; !reason && i < paths->len; i++)
        reason = follow(run_time, run_time->when_named, paths->pdata[i], test->dir);
    return reason
               ? say(run_time, reason, ", and the test's command or environment leads to it", NULL)
               : NULL;
}

/* A folder has one reason, however many products lie in it. */
void ck_run_time_add_needs(const CkRunTime *run_time, GHashTable *needs)
{
    g_autoptr(GList) reasons = g_hash_table_get_keys(run_time->affected);
    bool has_found_any = false;
    for (const GList *each = reasons; each; each = each->next)
        has_found_any |= g_hash_table_contains(run_time->found, each->data);
    for (const GList *each = reasons; each; each = each->next) {
        const CkProduct *product = g_hash_table_lookup(run_time->affected, each->data);
        if (product->is_program ? g_hash_table_contains(run_time->found, each->data)
                                : has_found_any)
            g_hash_table_add(needs, g_strdup(product->node->path));
    }
}
