#include "builder/runtime_deps.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "builder/built_files.h"
#include "builder/child_programs.h"
#include "builder/ninja_log.h"
#include "format/json.h"
#include "graph/deps_log.h"
#include "host/file_watch.h"
#include "tree/check.h"
#include "tree/origin.h"
#include "tree/tools.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define RECORDS_DIR CK_TREE_STATE_DIR "/opened"
/* Only what reads the whole tree opens this, as `grep -r` or a backup does. */
#define SIGN_OF_SEARCH "CMakeFiles/cmake.check_cache"
#define SIGN_OF_BUILD ".ninja_log"

enum {
    RECORD_FORMAT = 1,
    HASH_DIGITS = 16,
    MOST_NAMED = 3,
};

/* The state of stdin. */
typedef struct {
    int bytes;       /* that wait to be read */
    bool has_writer; /* it is a pipe, and more can come */
} Input;

struct CkRuntimeDeps {
    CkTree *tree; /* NULL when there is nothing to watch */
    CkNinjaRequest ninja;
    char *record;     /* the file that keeps `known` */
    GPtrArray *built; /* ninja's names, as are the next three */
    GPtrArray *known;
    GPtrArray *found; /* those of `known` that are still to be built */
    GPtrArray *opened;
    GHashTable *programs; /* the set of paths that are started */
    GPtrArray *arguments;

    CkFileWatch *watch;
    GHashTable *files; /* as from ck_built_files_list */
    GHashTable *times; /* name -> gint64: each watched file's, when the run started */
    gint64 start;
    Input input; /* as it was then */
};

static char *path_of(const CkRuntimeDeps *deps, const char *name)
{
    return g_canonicalize_filename(name, deps->tree->dir);
}

static const char *name_of(const CkRuntimeDeps *deps, const char *path)
{
    const char *below = *path == '/' ? ck_path_below(path, deps->tree->dir) : NULL;
    return below ? below : path;
}

static void note_time(const CkRuntimeDeps *deps, const char *name)
{
    const gint64 time = ck_ninja_mtime(deps->tree->dir, name);
    g_hash_table_replace(deps->times, g_strdup(name), g_memdup2(&time, sizeof time));
}

static bool has_changed(const CkRuntimeDeps *deps, const char *name)
{
    return ck_ninja_mtime(deps->tree->dir, name) !=
           *(const gint64 *)g_hash_table_lookup(deps->times, name);
}

static Input look_at_input(void)
{
    Input input = {0};
    if (ioctl(STDIN_FILENO, FIONREAD, &input.bytes) != 0)
        input.bytes = 0;
    struct stat info;
    struct pollfd end = {.fd = STDIN_FILENO};
    input.has_writer =
        fstat(STDIN_FILENO, &info) == 0 && S_ISFIFO(info.st_mode) && poll(&end, 1, 0) == 0;
    return input;
}

/* A writer can have replaced what was read, so only one that stayed idle is harmless. */
static bool may_have_read_input(const CkRuntimeDeps *deps)
{
    const Input now = look_at_input();
    return now.bytes < deps->input.bytes ||
           (deps->input.has_writer && (!now.has_writer || now.bytes > 0));
}

/* A record is only a short cut, so a tree that cannot be written needs none. */
static void remember(const CkRuntimeDeps *deps, const GPtrArray *names)
{
    if (names->len == 0) {
        unlink(deps->record);
        return;
    }
    g_autoptr(CkJson) record = ck_json_new_stored(RECORD_FORMAT);
    ck_json_add_strings(record, "files", names);
    g_autofree char *dir = g_path_get_dirname(deps->record);
    if (ck_dir_make(dir, NULL))
        ck_json_save(record, deps->record, NULL);
}

/* Should that fail they are forgotten, lest a file that is no longer used keep the command from
 * running. The next run finds the others again. */
static bool build(CkRuntimeDeps *deps, const GPtrArray *names, GError **error)
{
    const bool was_locked = deps->tree->lock >= 0;
    CkNinjaRequest request = deps->ninja;
    request.arguments = names;
    g_auto(CkNinjaResult) result = {0};
    const bool built =
        ck_tree_lock(deps->tree, error) && ck_ninja_build(deps->tree, &request, &result, error);
    if (!was_locked)
        ck_tree_unlock(deps->tree);
    if (!built && !ck_signals_caught())
        unlink(deps->record);
    return built;
}

static bool has_no_work(const CkRuntimeDeps *deps, const GPtrArray *names)
{
    g_autoptr(CkProc) ninja = ck_tree_ninja(deps->tree);
    ck_proc_add(ninja, "-n", NULL);
    ck_proc_add_all(ninja, names);
    g_autofree char *output = ck_proc_capture(ninja, NULL);
    return output && strstr(output, "ninja: no work to do.");
}

static void recall(CkRuntimeDeps *deps)
{
    g_autoptr(CkJson) record = ck_json_load_stored(deps->record, RECORD_FORMAT, NULL);
    g_autoptr(GPtrArray) names = ck_json_strings(record, "files");
    g_autoptr(CkManifest) manifest = names->len ? ck_manifest_load(deps->tree->dir, NULL) : NULL;
    for (guint i = 0; manifest && i < names->len; i++)
        if (ck_manifest_node(manifest, names->pdata[i])->step)
            g_ptr_array_add(deps->known, g_strdup(names->pdata[i]));
}

static bool can_be_built(const CkTree *tree)
{
    return ck_tree_check_usable(tree, NULL) && !ck_tree_is_from_other_side(tree);
}

CkRuntimeDeps *ck_runtime_deps_new(CkTree *tree, const CkNinjaRequest *ninja,
                                   const GPtrArray *built, const char *command, GError **error)
{
    g_autoptr(CkRuntimeDeps) deps = g_new(CkRuntimeDeps, 1);
    *deps = (CkRuntimeDeps){
        .ninja = *ninja,
        .built = ck_strings_new(),
        .known = ck_strings_new(),
        .found = ck_strings_new(),
        .opened = ck_strings_new(),
        .programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .arguments = ck_strings_new(),
        .times = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    if (!tree || ck_dry_run() || (built->len == 0 && !can_be_built(tree)))
        return g_steal_pointer(&deps);
    deps->tree = tree;
    deps->ninja.quiet_when_idle = true;
    deps->ninja.continues_log = true;
    for (guint i = 0; i < built->len; i++)
        g_ptr_array_add(deps->built, g_strdup(name_of(deps, built->pdata[i])));
    g_autofree char *hash = built->len > 0 ? ck_text_hash((const char *const *)deps->built->pdata,
                                                          built->len, HASH_DIGITS)
                                           : ck_text_hash(&command, 1, HASH_DIGITS);
    deps->record = g_strdup_printf("%s/" RECORDS_DIR "/%s.json", tree->dir, hash);
    recall(deps);
    if (deps->known->len == 0 || (access(tree->dir, W_OK) != 0 && has_no_work(deps, deps->known)))
        return g_steal_pointer(&deps);
    return build(deps, deps->known, error) ? g_steal_pointer(&deps) : NULL;
}

void ck_runtime_deps_free(CkRuntimeDeps *deps)
{
    g_free(deps->record);
    g_ptr_array_unref(deps->built);
    g_ptr_array_unref(deps->known);
    g_ptr_array_unref(deps->found);
    g_ptr_array_unref(deps->opened);
    g_hash_table_unref(deps->programs);
    g_ptr_array_unref(deps->arguments);
    g_clear_pointer(&deps->watch, ck_file_watch_free);
    g_clear_pointer(&deps->files, g_hash_table_unref);
    g_hash_table_unref(deps->times);
    g_free(deps);
}

void ck_runtime_deps_add_command(CkRuntimeDeps *deps, const GPtrArray *argv)
{
    g_hash_table_add(deps->programs, g_strdup(argv->pdata[0]));
    for (guint i = 1; i < argv->len; i++)
        g_ptr_array_add(deps->arguments, g_strdup(argv->pdata[i]));
}

const GPtrArray *ck_runtime_deps_list(const CkRuntimeDeps *deps)
{
    return deps->known;
}

/* To ask which files are out of date would cost as much as a run of ninja for the whole tree. So
 * all are watched, and the question is put for the few that get opened. */
void ck_runtime_deps_watch(CkRuntimeDeps *deps)
{
    if (!deps->tree)
        return;
    g_clear_pointer(&deps->files, g_hash_table_unref);
    deps->files = ck_built_files_list(deps->tree);
    g_autoptr(GPtrArray) paths = ck_strings_of_keys(deps->files);
    for (guint i = 0; i < paths->len; i++)
        note_time(deps, g_hash_table_lookup(deps->files, paths->pdata[i]));
    g_ptr_array_insert(paths, 0, path_of(deps, SIGN_OF_SEARCH));
    g_ptr_array_insert(paths, 0, path_of(deps, SIGN_OF_BUILD));
    g_clear_pointer(&deps->watch, ck_file_watch_free);
    deps->watch = ck_file_watch_new(paths);
    deps->start = g_get_real_time() * 1000;
    deps->input = look_at_input();
}

/* Of CkNode: `names` and all that they are made from; with `headers`, those too. */
static GPtrArray *list_inputs(CkManifest *manifest, const CkDepsLog *headers,
                              const GPtrArray *names)
{
    GPtrArray *nodes = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < names->len; i++)
        g_ptr_array_add(nodes, ck_manifest_node(manifest, names->pdata[i]));
    for (guint next = 0; next < nodes->len; next++) {
        const CkNode *node = nodes->pdata[next];
        if (!node->step)
            continue;
        g_auto(CkStepInputs) step = {0};
        ck_manifest_read_step(manifest, node->step, &step);
        g_ptr_array_extend(step.inputs, step.order_only, NULL, NULL);
        int64_t ignored = 0;
        GPtrArray *included = headers ? ck_deps_log_find(headers, node, &ignored) : NULL;
        if (included)
            g_ptr_array_extend_and_steal(step.inputs, included);
        for (guint i = 0; i < step.inputs->len; i++)
            if (g_hash_table_add(seen, step.inputs->pdata[i]))
                g_ptr_array_add(nodes, step.inputs->pdata[i]);
    }
    return nodes;
}

/* The set of CkStep that building `names` can run. */
static GHashTable *list_steps(CkManifest *manifest, const GPtrArray *names)
{
    g_autoptr(GPtrArray) inputs = list_inputs(manifest, NULL, names);
    GHashTable *steps = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < inputs->len; i++)
        g_hash_table_add(steps, ((const CkNode *)inputs->pdata[i])->step);
    return steps;
}

static bool is_argument(const CkRuntimeDeps *deps, const char *name)
{
    g_autofree char *base = g_path_get_basename(name);
    for (guint i = 0; i < deps->arguments->len; i++)
        if (g_str_has_suffix(deps->arguments->pdata[i], base))
            return true;
    return false;
}

/* Takes from `names` the programs that somebody else must have run, and their libraries. */
static void drop_others_programs(const CkRuntimeDeps *deps, CkManifest *manifest, GPtrArray *names)
{
    g_autoptr(GPtrArray) programs = g_ptr_array_new();
    for (guint i = 0; g_hash_table_size(deps->programs) > 0 && i < names->len; i++) {
        g_autofree char *path = path_of(deps, names->pdata[i]);
        if (ck_is_host_program(path) && !is_argument(deps, names->pdata[i]))
            g_ptr_array_add(programs, names->pdata[i]);
    }
    if (programs->len == 0)
        return;
    g_autoptr(GHashTable) steps = list_steps(manifest, programs);
    g_autoptr(GPtrArray) others = ck_strings_new();
    g_autoptr(GPtrArray) loaded = ck_strings_new();
    for (guint i = 0; i < deps->opened->len; i++) {
        const char *name = deps->opened->pdata[i];
        const bool is_theirs = ck_strings_contain(names, name) && !is_argument(deps, name) &&
                               g_hash_table_contains(steps, ck_manifest_node(manifest, name)->step);
        g_ptr_array_add(is_theirs ? others : loaded, path_of(deps, name));
    }
    g_autoptr(GPtrArray) started = ck_strings_of_keys(deps->programs);
    ck_remove_possible_children(others, started, loaded);
    for (guint i = names->len; i-- > 0;) {
        g_autofree char *path = path_of(deps, names->pdata[i]);
        if (ck_strings_contain(others, path))
            g_ptr_array_remove(deps->opened, g_ptr_array_remove_index(names, i));
    }
}

/* Of borrowed strings: the files that the run opened, and that building its command did not bring
 * up to date. */
static GPtrArray *list_undeclared(const CkRuntimeDeps *deps)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < deps->opened->len; i++)
        if (!ck_strings_contain(deps->built, deps->opened->pdata[i]))
            g_ptr_array_add(names, deps->opened->pdata[i]);
    g_autoptr(CkManifest) manifest = names->len ? ck_manifest_load(deps->tree->dir, NULL) : NULL;
    if (!manifest) {
        g_ptr_array_set_size(names, 0);
        return names;
    }
    g_autoptr(GHashTable) steps = list_steps(manifest, deps->built);
    for (guint i = names->len; i-- > 0;) {
        const CkStep *step = ck_manifest_node(manifest, names->pdata[i])->step;
        if (!step || g_hash_table_contains(steps, step))
            g_ptr_array_remove_index(names, i);
    }
    drop_others_programs(deps, manifest, names);
    return names;
}

static bool take_sign(const CkRuntimeDeps *deps, GHashTable *opened, const char *name)
{
    g_autofree char *path = path_of(deps, name);
    return g_hash_table_remove(opened, path);
}

bool ck_runtime_deps_find(CkRuntimeDeps *deps)
{
    g_autoptr(CkFileWatch) watch = g_steal_pointer(&deps->watch);
    if (!watch)
        return false;
    g_autoptr(GHashTable) opened = ck_file_watch_read(watch);
    const bool others_built = take_sign(deps, opened, SIGN_OF_BUILD);
    g_ptr_array_set_size(deps->opened, 0);
    /* With not even the program opened, it ran on another node. */
    if (take_sign(deps, opened, SIGN_OF_SEARCH) || g_hash_table_size(opened) == 0)
        return false;
    g_autoptr(GPtrArray) paths = ck_strings_of_keys(opened);
    for (guint i = 0; i < paths->len; i++)
        ck_strings_add_once(deps->opened, g_hash_table_lookup(deps->files, paths->pdata[i]));
    g_autoptr(GPtrArray) undeclared = list_undeclared(deps);
    if (!others_built)
        remember(deps, undeclared);
    for (guint i = 0; i < undeclared->len; i++) {
        if (ck_strings_contain(deps->known, undeclared->pdata[i]))
            continue;
        g_ptr_array_add(deps->known, g_strdup(undeclared->pdata[i]));
        g_ptr_array_add(deps->found, g_strdup(undeclared->pdata[i]));
        /* What the run itself has written to the file does not put it out of date. */
        if (!others_built)
            note_time(deps, undeclared->pdata[i]);
    }
    return deps->found->len > 0;
}

/* This needs no lock, so a result does not wait for somebody's long build. */
static bool are_up_to_date(const CkRuntimeDeps *deps, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++)
        if (has_changed(deps, names->pdata[i]))
            return false;
    return has_no_work(deps, names);
}

static bool was_edited_since_start(const CkRuntimeDeps *deps, CkManifest *manifest,
                                   const CkDepsLog *headers, char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, name);
    g_autoptr(GPtrArray) inputs = list_inputs(manifest, headers, names);
    for (guint i = 0; i < inputs->len; i++) {
        const CkNode *input = inputs->pdata[i];
        const gint64 time = input->step ? -1 : ck_ninja_mtime(deps->tree->dir, input->path);
        if (time > deps->start && time <= g_get_real_time() * 1000)
            return true;
    }
    return false;
}

/* People go on editing during a long run. That hides whether the file was out of date before. */
static void drop_edited(const CkRuntimeDeps *deps, GPtrArray *names)
{
    g_autoptr(CkManifest) manifest = ck_manifest_load(deps->tree->dir, NULL);
    g_autoptr(CkDepsLog) headers = manifest ? ck_deps_log_load(deps->tree->dir, manifest) : NULL;
    for (guint i = names->len; manifest && i-- > 0;)
        if (was_edited_since_start(deps, manifest, headers, names->pdata[i]))
            g_ptr_array_remove_index(names, i);
}

static char *describe_changed(const CkRuntimeDeps *deps, const GPtrArray *names)
{
    g_autoptr(GPtrArray) shown = ck_strings_new();
    guint count = 0;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = path_of(deps, names->pdata[i]);
        if (has_changed(deps, names->pdata[i]) && ++count <= MOST_NAMED)
            g_ptr_array_add(shown, ck_path_display(path));
    }
    if (count > MOST_NAMED)
        ck_strings_addf(shown, "and %u more", count - MOST_NAMED);
    return count ? ck_strings_join(shown, ", ") : NULL;
}

bool ck_runtime_deps_build(CkRuntimeDeps *deps, char **stale, GError **error)
{
    g_autoptr(GPtrArray) names = deps->found;
    deps->found = ck_strings_new();
    if (names->len == 0 || are_up_to_date(deps, names))
        return true;
    if (!build(deps, names, error)) {
        if (!ck_signals_caught())
            ck_error_hint(
                error, "It was to update a file that the run opened, so that run does not count.");
        return false;
    }
    *stale = describe_changed(deps, names);
    return true;
}

bool ck_runtime_deps_check(CkRuntimeDeps *deps, bool *again, GError **error)
{
    if (ck_signals_caught() || !ck_runtime_deps_find(deps))
        return true;
    if (!again)
        drop_edited(deps, deps->found);
    g_autofree char *stale = NULL;
    if (!ck_runtime_deps_build(deps, &stale, error))
        return false;
    if (!stale)
        return true;
    if (!again || may_have_read_input(deps))
        return ck_fail(error, CK_ERROR_FAILED,
                       "that run used an out-of-date %s\nIt is rebuilt now. Run the command again.",
                       stale);
    ck_note("That run used an out-of-date %s. It is rebuilt now, so the run is repeated.", stale);
    ck_runtime_deps_watch(deps);
    *again = true;
    return true;
}

bool ck_runtime_deps_are_unchanged(const CkRuntimeDeps *deps)
{
    for (guint i = 0; i < deps->opened->len; i++)
        if (has_changed(deps, deps->opened->pdata[i]))
            return false;
    return true;
}
