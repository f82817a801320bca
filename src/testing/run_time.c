#include "testing/run_time.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "graph/file_kinds.h"
#include "graph/products.h"
#include "project/git.h"
#include "testing/file_names.h"

#include <unistd.h>

#define MOST_SCRIPT_BYTES (16 * CK_MIB)
#define PATH_SEPARATORS "=;:,\"'"
/* They start the test's own program again, or a debugger. */
#define TEST_FRAMEWORKS "gtest-* gtest.cc gmock-* catch_* catch.hpp doctest.h"

/* Tests run among their own sources, and many are told the project's root. Neither says much about
 * a file that the build is known to use. */
typedef enum {
    USED_BY_BUILD,   /* counts for a test that names it, or a folder below the root */
    INCLUDES_CHANGE, /* and for one that runs in such a folder */
    UNUSED_BY_BUILD, /* and for the root too */
} Use;

typedef struct {
    const CkNode *node;
    bool is_program;
    bool is_used;       /* some test depends on it */
    const char *reason; /* NULL until it is known to be affected */
} Product;

struct CkRunTime {
    CkEffects *effects;
    GHashTable *when_named;  /* path or ck_file_identity -> reason */
    GHashTable *when_folder; /* the same, for where a command runs */
    CkFileNames *names;
    const char *when_able[CK_ABILITIES]; /* the reason of some file that it could reach */
    const char *script;                  /* the reason of some changed script */
    GHashTable *test_dirs;
    bool tests_start_programs;
    GArray *products;   /* of Product */
    GHashTable *found;  /* the set of reasons that a test has led to */
    GHashTable *judged; /* definition or script -> reason or NULL */
    GStringChunk *texts;
    guint position;  /* among the nodes that the reach has seen */
    guint tests_end; /* so many of those are the tests' own */
    bool is_aside;   /* following one of the others */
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
    const bool is_code = ck_file_is_code(path);
    ck_file_names_add(run_time->names, path, is_code || ck_file_is_script(path), reason);
    if (is_code)
        run_time->when_able[CK_COMPILES_CODE] = reason;
    if (use == UNUSED_BY_BUILD)
        run_time->when_able[CK_LISTS_FOLDERS] = reason;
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

/* Any other kind may be what a test writes. */
static void watch_ignored_code(CkRunTime *run_time)
{
    const CkEffects *effects = run_time->effects;
    const GPtrArray *paths = effects->changes->ignored;
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (ck_file_is_code(path) && !ck_reach_is_built(effects->reach, path))
            watch(run_time, path, USED_BY_BUILD,
                  say(run_time, ck_effects_show(effects, path), " ", CK_IGNORED_CHANGE));
    }
}

/* A plug-in, a code object or a helper program, which a test may load with no add_dependencies. */
static void watch_product(CkRunTime *run_time, Product *product, const char *cause)
{
    const char *name = product->node->path;
    const char *reason = product->reason = say(run_time, cause, ", for ", name);
    const char *top = ck_tree_cmake_dir(run_time->effects->tree);
    g_autofree char *place = g_canonicalize_filename(name, top);
    const CkAbility ability = product->is_program ? CK_STARTS_PROGRAMS : CK_LOADS_CODE;
    if (!product->is_used && !run_time->when_able[ability])
        run_time->when_able[ability] = say(run_time, cause, ", for the output ", name);
    if (product->is_program)
        ck_file_names_add_program(run_time->names, place, reason,
                                  product->is_used ? NULL : run_time->when_able[ability]);
    else
        ck_file_names_add(run_time->names, place, true, reason);
    do {
        add_place(run_time, place, USED_BY_BUILD, reason);
        *strrchr(place, '/') = '\0';
    } while (!product->is_used && !product->is_program && *place && ck_path_below(place, top));
}

static bool watch_affected_products(CkRunTime *run_time)
{
    bool has_new = false;
    for (guint i = 0; i < run_time->products->len; i++) {
        Product *product = &g_array_index(run_time->products, Product, i);
        const char *cause =
            product->reason ? NULL : ck_reach_reason(run_time->effects->reach, product->node->path);
        if (cause)
            watch_product(run_time, product, cause);
        has_new |= cause != NULL;
    }
    return has_new;
}

/* One product may lead to another, as a helper does to the kernel that it compiles. */
static void watch_products(CkRunTime *run_time)
{
    watch_affected_products(run_time);
    ck_effects_mark_differences(run_time->effects);
    watch_affected_products(run_time);
    while (ck_run_time_mark(run_time) && watch_affected_products(run_time)) {
        run_time->position = 0;
        g_hash_table_remove_all(run_time->judged);
    }
}

static const char *note(const CkRunTime *run_time, const char *reason)
{
    if (reason && !run_time->is_aside)
        g_hash_table_add(run_time->found, (gpointer)reason);
    return reason;
}

static const char *look_up(const CkRunTime *run_time, GHashTable *table, const char *key)
{
    return note(run_time, g_hash_table_lookup(table, key));
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

static void add_pathspecs(CkProc *git, const char *patterns)
{
    g_auto(GStrv) list = ck_split_list(patterns, " ");
    for (size_t i = 0; list[i]; i++)
        ck_proc_addf(git, ":(icase)%s", list[i]);
}

static void watch_includers(CkRunTime *run_time)
{
    CkEffects *effects = run_time->effects;
    g_autoptr(CkProc) git = ck_git_command(effects->tree->root, "ls-files", "-z", "--", NULL);
    add_pathspecs(git, CK_SOURCE_PATTERNS);
    g_autoptr(GPtrArray) names = ck_git_list(git, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(effects->tree->root, name, NULL);
        if (ck_effects_is_compiled(effects, path) || !ck_is_file(path))
            continue;
        const char *reason = ck_reach_reason_of_includes(effects->reach, path);
        if (reason)
            watch(run_time, path, INCLUDES_CHANGE, reason);
    }
}

static const CkMentions *mentions_of(const CkRunTime *run_time, CkNode *node)
{
    const CkMentions *mentions = ck_reach_mentions(run_time->effects->reach, node);
    const bool says_any = mentions && (mentions->strings->len || mentions->can[CK_STARTS_PROGRAMS]);
    return says_any && ck_file_name_matches(node->path, TEST_FRAMEWORKS) ? NULL : mentions;
}

/* While the reach has seen nothing but what the tests are built from. */
static void survey_tests(CkRunTime *run_time, const GPtrArray *tests)
{
    CkReach *reach = run_time->effects->reach;
    for (guint i = 0; i < tests->len; i++)
        g_hash_table_add(run_time->test_dirs, g_strdup(((const CkTest *)tests->pdata[i])->dir));
    for (CkNode *node; (node = ck_reach_next_seen(reach, &run_time->tests_end));) {
        const CkMentions *mentions = mentions_of(run_time, node);
        run_time->tests_start_programs |=
            mentions && (mentions->can[CK_STARTS_PROGRAMS] || mentions->commands->len > 0);
    }
    const bool may_matter = run_time->effects->matters || run_time->effects->changes->ignored->len;
    g_autoptr(GArray) products = may_matter ? ck_products_list(ck_reach_manifest(reach)) : NULL;
    for (guint i = 0; products && i < products->len; i++) {
        const CkProduct *listed = &g_array_index(products, CkProduct, i);
        const Product product = {listed->node, listed->is_program,
                                 ck_reach_has_seen(reach, listed->node->path), NULL};
        g_array_append_val(run_time->products, product);
    }
}

CkRunTime *ck_run_time_new(CkEffects *effects, const GPtrArray *generated, const GPtrArray *tests)
{
    CkRunTime *run_time = g_new(CkRunTime, 1);
    *run_time = (CkRunTime){
        .effects = effects,
        .when_named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .when_folder = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .names = ck_file_names_new(),
        .test_dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .products = g_array_new(FALSE, FALSE, sizeof(Product)),
        .found = g_hash_table_new(NULL, NULL),
        .judged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .texts = g_string_chunk_new(4096),
    };
    survey_tests(run_time, tests);
    watch_changes(run_time);
    watch_ignored_code(run_time);
    if (g_hash_table_size(run_time->when_named) > 0)
        watch_includers(run_time);
    for (guint i = 0; i < generated->len; i++)
        watch_change(run_time, generated->pdata[i],
                     ck_reach_has_seen(effects->reach, generated->pdata[i]));
    watch_products(run_time);
    return run_time;
}

void ck_run_time_free(CkRunTime *run_time)
{
    g_hash_table_unref(run_time->when_named);
    g_hash_table_unref(run_time->when_folder);
    g_hash_table_unref(run_time->names);
    g_hash_table_unref(run_time->test_dirs);
    g_array_unref(run_time->products);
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

/* A program may find a file by a path of its own making. */
static const char *follow_names(const CkRunTime *run_time, const char *text, CkProgramWords words)
{
    g_autoptr(GPtrArray) reasons = g_ptr_array_new();
    ck_file_names_find(run_time->names, text, words, reasons);
    for (guint i = 0; i < reasons->len; i++)
        note(run_time, reasons->pdata[i]);
    return reasons->len > 0 ? reasons->pdata[0] : NULL;
}

/* And the scripts beside it that it names. */
static const char *follow_script(const CkRunTime *run_time, const char *path, GHashTable *seen)
{
    g_autofree char *text = g_hash_table_add(seen, g_strdup(path))
                                ? ck_file_read_text(path, MOST_SCRIPT_BYTES, NULL)
                                : NULL;
    if (!text)
        return NULL;
    const char *reason = follow_names(run_time, text, CK_ANY_WORD);
    g_autofree char *dir = g_path_get_dirname(path);
    g_autoptr(GPtrArray) siblings = ck_dir_list(dir, NULL);
    for (guint i = 0; siblings && i < siblings->len; i++) {
        const char *name = siblings->pdata[i];
        g_autofree char *sibling = g_build_filename(dir, name, NULL);
        if (strstr(text, name) && is_own_script(run_time, sibling))
            reason = either(reason, follow_script(run_time, sibling, seen));
    }
    return reason;
}

static const char *follow_test_script(const CkRunTime *run_time, const char *text, const char *dir)
{
    g_autofree char *path = g_canonicalize_filename(text, dir);
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(run_time->judged, path, NULL, &known))
        return known;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *reason = is_own_script(run_time, path) ? follow_script(run_time, path, seen) : NULL;
    g_hash_table_insert(run_time->judged, g_steal_pointer(&path), (gpointer)reason);
    return reason;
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

static CkProgramWords words_in_strings(const CkRunTime *run_time)
{
    return run_time->tests_start_programs ? CK_COMMAND_WORD : CK_NO_WORD;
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
    for (size_t i = 0; pieces[i]; i++) {
        reason = either(reason, follow_string(run_time, pieces[i]));
        if (*pieces[i] != '/')
            reason = either(reason, follow_names(run_time, pieces[i], words_in_strings(run_time)));
    }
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

/* configure_file writes whole paths: #define KERNELS "/src/kernels" */
static const char *follow_strings(const CkRunTime *run_time, CkNode *node)
{
    const CkMentions *mentions = mentions_of(run_time, node);
    const char *reason = NULL;
    for (guint i = 0; mentions && i < mentions->strings->len; i++) {
        const char *string = mentions->strings->pdata[i];
        const CkProgramWords words = ck_strings_contain(mentions->commands, string)
                                         ? CK_ANY_WORD
                                         : words_in_strings(run_time);
        const bool is_configured = *string == '/' && *node->path != '/';
        reason = either(reason, follow_names(run_time, string, words));
        reason = either(reason, is_configured ? follow_string(run_time, string) : NULL);
    }
    if (!reason)
        return NULL;
    const char *source = ck_effects_show(run_time->effects, node->path);
    return say(run_time, reason, ", and it is named in ", source);
}

/* Only of a program's own sources. A library gets the name from its caller, and one that starts a
 * debugger would else have every test count. */
static const char *follow_abilities(const CkRunTime *run_time, const CkNode *object)
{
    static const char *const deeds[CK_ABILITIES] = {
        [CK_STARTS_PROGRAMS] = ", and programs are started in ",
        [CK_LOADS_CODE] = ", and code is loaded in ",
        [CK_COMPILES_CODE] = ", and code is compiled at run time in ",
        [CK_LISTS_FOLDERS] = ", and folders are listed in ",
    };
    CkManifest *manifest = ck_reach_manifest(run_time->effects->reach);
    CkNode *source = object->step ? ck_manifest_source_of(manifest, object->step) : NULL;
    const CkMentions *mentions = source ? mentions_of(run_time, source) : NULL;
    const char *reason = NULL;
    for (CkAbility ability = 0; mentions && ability < CK_ABILITIES; ability++)
        if (mentions->can[ability] && note(run_time, run_time->when_able[ability]))
            reason = say(run_time, run_time->when_able[ability], deeds[ability],
                         ck_effects_show(run_time->effects, source->path));
    return reason;
}

/* Goes on after a find, so that all that a test leads to is built. */
static const char *follow_node(const CkRunTime *run_time, CkNode *node)
{
    const char *reason = follow_strings(run_time, node);
    if (!node->step)
        return reason;
    g_auto(CkStepInputs) step = {0};
    ck_manifest_read_step(ck_reach_manifest(run_time->effects->reach), node->step, &step);
    for (guint i = 0; i < step.definitions->len; i++)
        reason = either(reason, follow_definition(run_time, step.definitions->pdata[i]));
    for (guint i = 0; step.links_program && i < step.inputs->len; i++)
        reason = either(reason, follow_abilities(run_time, step.inputs->pdata[i]));
    return reason || !step.has_own_command ? reason : follow_command(run_time, node);
}

bool ck_run_time_mark(CkRunTime *run_time)
{
    CkReach *reach = run_time->effects->reach;
    if (g_hash_table_size(run_time->when_named) == 0)
        return false;
    bool found = false;
    for (CkNode *node; (node = ck_reach_next_seen(reach, &run_time->position));) {
        run_time->is_aside = run_time->position > run_time->tests_end;
        const char *reason = follow_node(run_time, node);
        if (reason)
            ck_reach_mark(reach, node, reason);
        found |= reason != NULL;
    }
    run_time->is_aside = false;
    return found;
}

const char *ck_run_time_reason(CkRunTime *run_time, const CkTest *test, const GPtrArray *paths)
{
    if (g_hash_table_size(run_time->when_named) == 0)
        return NULL;
    const char *reason = follow(run_time, run_time->when_folder, test->dir, "/");
    const char *below = reason ? say(run_time, reason, " below the test's folder", NULL) : NULL;
    for (guint i = 0; i < paths->len; i++) {
        const char *text = paths->pdata[i];
        if (i == 0 && ck_reach_is_built(run_time->effects->reach, text))
            continue;
        reason = either(reason, follow(run_time, run_time->when_named, text, test->dir));
        reason = either(reason, follow_test_script(run_time, text, test->dir));
        if (*text != '/')
            reason = either(reason, follow_names(run_time, text, words_in_strings(run_time)));
    }
    if (below || !reason)
        return below;
    return say(run_time, reason, ", and the test's command or environment leads to it", NULL);
}

/* A folder or a suffix has one reason, however many products it stands for. */
void ck_run_time_add_needs(const CkRunTime *run_time, GHashTable *needs)
{
    const bool starts_any =
        g_hash_table_contains(run_time->found, run_time->when_able[CK_STARTS_PROGRAMS]);
    bool has_found_any =
        starts_any || g_hash_table_contains(run_time->found, run_time->when_able[CK_LOADS_CODE]);
    const GArray *products = run_time->products;
    for (guint i = 0; i < products->len; i++)
        has_found_any |=
            g_hash_table_contains(run_time->found, g_array_index(products, Product, i).reason);
    for (guint i = 0; has_found_any && i < products->len; i++) {
        const Product *product = &g_array_index(products, Product, i);
        const bool is_wanted = !product->is_program || (starts_any && !product->is_used) ||
                               g_hash_table_contains(run_time->found, product->reason);
        if (product->reason && is_wanted)
            g_hash_table_add(needs, g_strdup(product->node->path));
    }
}
