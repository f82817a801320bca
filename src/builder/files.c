#include "builder/files.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "builder/ninja_log.h"
#include "builder/prepare.h"
#include "graph/deps_log.h"
#include "graph/file_kinds.h"
#include "graph/reach.h"
#include "graph/targets.h"
#include "tree/check.h"
#include "tree/launcher.h"

enum {
    /* An #include line may be under an #if that does not hold, which only compiling shows. */
    MAX_ATTEMPTS = 3
};

typedef struct {
    const CkNode *object;
    char *source;      /* absolute */
    double seconds;    /* negative when unknown */
    unsigned siblings; /* the sources of its target */
    off_t bytes;
} Compile;

/* What one attempt gives ninja. */
typedef struct {
    GPtrArray *arguments;
    GHashTable *readers; /* header, borrowed -> the object that is expected to read it */
} Choice;

static void choice_clear(Choice *choice)
{
    g_clear_pointer(&choice->arguments, g_ptr_array_unref);
    g_clear_pointer(&choice->readers, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Choice, choice_clear)

static void compile_clear(Compile *compile)
{
    g_free(compile->source);
}

bool ck_builder_may_be_file(const CkTree *tree, const char *name)
{
    g_autoptr(CkTargets) targets = ck_is_file(name) ? ck_targets_new(tree) : NULL;
    return targets && !ck_targets_contain(targets, name);
}

/* Without times: a file of a large library is often a few lines that instantiate dozens of kernels,
 * where a test or an example has one. */
static int cheaper_first(gconstpointer left, gconstpointer right)
{
    const Compile *a = left;
    const Compile *b = right;
    if ((a->seconds < 0) != (b->seconds < 0))
        return a->seconds < 0 ? 1 : -1;
    if (a->seconds < b->seconds || a->seconds > b->seconds)
        return a->seconds < b->seconds ? -1 : 1;
    if (a->siblings != b->siblings)
        return a->siblings < b->siblings ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? -1 : 1;
    return strcmp(a->object->path, b->object->path);
}

/* CMake keeps a target's objects below CMakeFiles/TARGET.dir. */
static char *target_of(const CkNode *object)
{
    const char *end = strstr(object->path, ".dir/");
    return g_strndup(object->path, end ? (size_t)(end - object->path) : 0);
}

static unsigned count_siblings(GHashTable *counts, const CkNode *object)
{
    g_autofree char *target = target_of(object);
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, target));
}

/* Of Compile, the cheapest first. */
static GArray *list_compiles(const CkTree *tree, CkManifest *manifest)
{
    g_autofree char *history_path = g_build_filename(tree->dir, CK_TREE_HISTORY, NULL);
    g_autoptr(CkHistory) history = ck_history_open(history_path, NULL);
    g_autoptr(GHashTable) log = ck_ninja_log_read(tree->dir);
    g_autoptr(GPtrArray) objects = ck_manifest_objects(manifest);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < objects->len; i++)
        g_hash_table_insert(counts, target_of(objects->pdata[i]),
                            GUINT_TO_POINTER(count_siblings(counts, objects->pdata[i]) + 1));
    GArray *compiles = g_array_new(FALSE, FALSE, sizeof(Compile));
    g_array_set_clear_func(compiles, (GDestroyNotify)compile_clear);
    for (guint i = 0; i < objects->len; i++) {
        const CkNode *object = objects->pdata[i];
        g_auto(CkStepInputs) step = {0};
        ck_manifest_read_step(manifest, object->step, &step);
        if (step.inputs->len == 0)
            continue;
        char *source = g_canonicalize_filename(((CkNode *)step.inputs->pdata[0])->path, tree->dir);
        struct stat info;
        const Compile compile = {object, source, ck_ninja_log_seconds(log, history, object->path),
                                 count_siblings(counts, object),
                                 stat(source, &info) == 0 ? info.st_size : G_MAXINT};
        g_array_append_val(compiles, compile);
    }
    g_array_sort(compiles, cheaper_first);
    return compiles;
}

static bool add_objects(const GArray *compiles, const char *source, GPtrArray *arguments)
{
    const guint before = arguments->len;
    for (guint i = 0; i < compiles->len; i++) {
        const Compile *compile = &g_array_index(compiles, Compile, i);
        if (ck_same_file(compile->source, source))
            g_ptr_array_add(arguments, g_strdup(compile->object->path));
    }
    return arguments->len > before;
}

bool ck_builder_find_objects(CkTree *tree, const CkBuildRequest *request, const char *source,
                             GPtrArray *objects, GError **error)
{
    /* Under --dry-run, a new tree stays unconfigured. */
    if (!ck_builder_prepare(tree, &request->configure, error) ||
        !ck_tree_check_configured(tree, error) ||
        !ck_ninja_regenerate(tree, &request->ninja, error))
        return false;
    g_autofree char *dir = ck_path_display(tree->dir);
    g_autoptr(CkManifest) manifest = ck_manifest_load(tree->dir, error);
    if (!manifest)
        return false;
    g_autoptr(GArray) compiles = list_compiles(tree, manifest);
    return add_objects(compiles, source, objects) ||
           ck_fail(error, CK_ERROR_NOT_FOUND, "nothing in %s compiles %s", dir, source);
}

/* An object's record lacks what came from its precompiled header, which has a record of its own. */
static const CkNode *find_reading_step(CkReach *reach, const CkNode *object)
{
    g_auto(CkStepInputs) step = {0};
    ck_manifest_read_step(ck_reach_manifest(reach), object->step, &step);
    for (guint i = 0; i < step.inputs->len; i++) {
        const CkNode *input = step.inputs->pdata[i];
        if (input->step && ck_file_name_matches(input->path, "*.gch *.pch") &&
            ck_reach_reason(reach, input->path))
            return input;
    }
    return object;
}

static bool add_reader(const GArray *compiles, CkReach *reach, const char *header, Choice *choice)
{
    for (guint i = 0; i < compiles->len; i++) {
        const Compile *compile = &g_array_index(compiles, Compile, i);
        if (!ck_reach_reason(reach, compile->object->path))
            continue;
        g_autofree char *source = ck_path_display(compile->source);
        ck_note("Compiling %s, which includes %s", source, header);
        g_ptr_array_add(choice->arguments, g_strdup(compile->object->path));
        g_hash_table_insert(choice->readers, (gpointer)header,
                            g_strdup(find_reading_step(reach, compile->object)->path));
        return true;
    }
    return false;
}

/* CMake has a phony step for each file that it read or configured. */
static bool is_output(CkReach *reach, const char *path)
{
    CkManifest *manifest = ck_reach_manifest(reach);
    const CkNode *node = ck_manifest_node(manifest, path);
    g_auto(CkStepInputs) step = {0};
    if (node->step)
        ck_manifest_read_step(manifest, node->step, &step);
    return node->step && (!step.is_phony || step.inputs->len + step.order_only->len > 0);
}

static bool add_file(const CkTree *tree, const char *name, Choice *choice, GError **error)
{
    g_autoptr(GPtrArray) paths = ck_strings_new();
    g_ptr_array_add(paths, ck_path_resolve(name, NULL));
    const CkChanges changes = {.top = tree->root, .paths = paths};
    g_autoptr(CkReach) reach = ck_reach_new(tree, &changes, false, error);
    if (!reach)
        return false;
    const char *in_tree = ck_path_below(paths->pdata[0], tree->dir);
    const char *output = in_tree && !is_output(reach, name) ? in_tree : name;
    if (is_output(reach, output)) {
        g_ptr_array_add(choice->arguments, g_strdup(output));
        return true;
    }
    g_autoptr(GArray) compiles = list_compiles(tree, ck_reach_manifest(reach));
    if (add_objects(compiles, name, choice->arguments) || add_reader(compiles, reach, name, choice))
        return true;
    g_autofree char *dir = ck_path_display(tree->dir);
    return ck_fail(error, CK_ERROR_NOT_FOUND,
                   "nothing in %s compiles or includes %s\n"
                   "A project may leave a file out for certain GPUs, data types or options.",
                   dir, name);
}

static bool choose(const CkTree *tree, const GPtrArray *arguments, Choice *choice, GError **error)
{
    choice_clear(choice);
    choice->arguments = ck_strings_new();
    choice->readers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GPtrArray) targets = ck_ninja_targets_among(arguments);
    for (guint i = 0; i < arguments->len; i++) {
        const char *name = arguments->pdata[i];
        if (!g_ptr_array_find(targets, name, NULL) || !ck_builder_may_be_file(tree, name))
            g_ptr_array_add(choice->arguments, g_strdup(name));
        else if (!add_file(tree, name, choice, error))
            return false;
    }
    return true;
}

static bool has_read(const CkTree *tree, const GPtrArray *inputs, const char *header)
{
    for (guint i = 0; inputs && i < inputs->len; i++) {
        g_autofree char *path =
            g_canonicalize_filename(((const CkNode *)inputs->pdata[i])->path, tree->dir);
        if (ck_same_file(path, header))
            return true;
    }
    return false;
}

/* Borrowed; NULL when each was read. An empty graph serves to look paths up. */
static const char *find_unread_header(const CkTree *tree, const Choice *choice)
{
    g_autoptr(CkManifest) paths = ck_manifest_parse(ck_tree_cmake_dir(tree), "", 0, NULL);
    g_autoptr(CkDepsLog) deps = ck_deps_log_load(tree->dir, paths);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, choice->readers);
    for (gpointer header, object; g_hash_table_iter_next(&iter, &header, &object);) {
        int64_t ignored = 0;
        g_autoptr(GPtrArray) inputs =
            ck_deps_log_find(deps, ck_manifest_node(paths, object), &ignored);
        if (!has_read(tree, inputs, header))
            return header;
    }
    return NULL;
}

/* An edited CMakeLists.txt may have added the file. */
static bool choose_afresh(CkTree *tree, const CkNinjaRequest *request, Choice *choice,
                          GError **error)
{
    return choose(tree, request->arguments, choice, NULL) ||
           (ck_ninja_regenerate(tree, request, error) &&
            choose(tree, request->arguments, choice, error));
}

bool ck_builder_build_files(CkTree *tree, const CkNinjaRequest *request, CkNinjaResult *result,
                            GError **error)
{
    g_auto(Choice) choice = {0};
    const bool only_shows = ck_dry_run() || ck_strings_contain(request->arguments, "-n");
    for (unsigned attempt = 1;; attempt++) {
        ck_ninja_result_clear(result);
        *result = (CkNinjaResult){0};
        if (!choose_afresh(tree, request, &choice, error))
            return false;
        CkNinjaRequest resolved = *request;
        resolved.arguments = choice.arguments;
        if (!ck_ninja_build(tree, &resolved, result, error))
            return false;
        const char *unread = only_shows ? NULL : find_unread_header(tree, &choice);
        if (!unread)
            return true;
        if (attempt == MAX_ATTEMPTS)
            return ck_fail(error, CK_ERROR_NOT_FOUND,
                           "the compiler did not read %s for any of %d sources\n"
                           "Name a source that includes it in this configuration.",
                           unread, MAX_ATTEMPTS);
        ck_note("The compiler did not read %s there", unread);
    }
}
