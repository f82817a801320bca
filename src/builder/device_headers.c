#include "builder/device_headers.h"

#include "base/path.h"
#include "base/text.h"
#include "builder/header_search.h"
#include "builder/ninja_log.h"
#include "format/json.h"
#include "graph/deps_log.h"
#include "tree/launcher.h"

/* What the last search found. It holds while none of its headers changes, and nothing is compiled.
 */
#define FINDINGS_FILE CK_TREE_STATE_DIR "/device-headers.json"
#define DEPS_LOG ".ninja_deps"
#define MISSING G_MAXINT64

enum {
    FINDINGS_FORMAT = 1
};

typedef struct {
    const CkTree *tree;
    GHashTable *edit_times;   /* path -> gint64 */
    GHashTable *needed_steps; /* CkNode -> the set of CkStep that it is made by */
    CkManifest *manifest;     /* NULL until it is needed */
    GPtrArray *headers;       /* of paths: those that some object may read and its record lacks */
    GPtrArray *due;           /* of paths: the objects that are marked for those alone */
} Check;

static void check_clear(Check *check)
{
    g_hash_table_unref(check->edit_times);
    g_hash_table_unref(check->needed_steps);
    g_clear_pointer(&check->manifest, ck_manifest_free);
    g_ptr_array_unref(check->headers);
    g_ptr_array_unref(check->due);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, check_clear)

static gint64 nanoseconds(struct timespec time)
{
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* A file that is dated in the future would make every build compile, but its ctime is true. */
static gint64 edit_time(const Check *check, const char *name)
{
    gint64 *time = g_hash_table_lookup(check->edit_times, name);
    if (time)
        return *time;
    g_autofree char *path = g_canonicalize_filename(name, check->tree->dir);
    struct stat info;
    time = g_new(gint64, 1);
    *time = stat(path, &info) == 0 ? MIN(nanoseconds(info.st_mtim), nanoseconds(info.st_ctim))
                                   : MISSING;
    g_hash_table_insert(check->edit_times, g_strdup(name), time);
    return *time;
}

/* `steps` is a set of CkStep. */
static void add_needed_steps(const Check *check, CkNode *goal, GHashTable *steps)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, goal);
    while (pending->len > 0) {
        const CkNode *node = g_ptr_array_steal_index(pending, pending->len - 1);
        if (!node->step || !g_hash_table_add(steps, node->step))
            continue;
        g_auto(CkStepInputs) step = {0};
        ck_manifest_read_step(check->manifest, node->step, &step);
        g_ptr_array_extend(pending, step.inputs, NULL, NULL);
        g_ptr_array_extend(pending, step.order_only, NULL, NULL);
    }
}

static bool is_made_from(const Check *check, CkNode *file, const CkNode *object)
{
    GHashTable *steps = g_hash_table_lookup(check->needed_steps, file);
    if (!steps) {
        steps = g_hash_table_new(NULL, NULL);
        add_needed_steps(check, file, steps);
        g_hash_table_insert(check->needed_steps, file, steps);
    }
    return g_hash_table_contains(steps, object->step);
}

/* A header that holds the object's code is always newer, and the object cannot have read it. */
static bool is_stale(const Check *check, const CkNode *object, const GPtrArray *headers,
                     gint64 time)
{
    for (guint i = 0; i < headers->len; i++) {
        CkNode *header = headers->pdata[i];
        if (edit_time(check, header->path) > time && !is_made_from(check, header, object))
            return true;
    }
    return false;
}

static char *make_stamp(const Check *check)
{
    g_autoptr(GString) times = g_string_new(NULL);
    g_string_printf(times, "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT, edit_time(check, DEPS_LOG),
                    edit_time(check, "build.ninja"));
    for (guint i = 0; i < check->headers->len; i++)
        g_string_append_printf(times, " %" G_GINT64_FORMAT,
                               edit_time(check, check->headers->pdata[i]));
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, times->str, -1);
}

/* Of CkNode. NULL when `record` is complete. One that the launcher has completed ends with its
 * first input again: see sched/passes/depfile.h. */
static GPtrArray *find_unlisted(const Check *check, CkHeaderSearch *search, const CkNode *object,
                                const GPtrArray *record)
{
    if (record->len > 1 && record->pdata[0] == record->pdata[record->len - 1])
        return NULL;
    g_autofree char *command = ck_manifest_command(check->manifest, object->step);
    if (!ck_command_has_device_passes(command))
        return NULL;
    g_auto(CkStepInputs) step = {0};
    ck_manifest_read_step(check->manifest, object->step, &step);
    return step.inputs->len
               ? ck_header_search_unlisted(search, step.inputs->pdata[0], command, record)
               : NULL;
}

/* Finds `headers` and `due` anew. The old `headers` tell which have been deleted. */
static bool mark_stale_objects(Check *check, GError **error)
{
    g_autoptr(CkDepsLog) deps = ck_deps_log_load(check->tree->dir, check->manifest);
    g_autoptr(GHashTable) log = ck_ninja_log_read(check->tree->dir);
    g_autoptr(CkHeaderSearch) search =
        ck_header_search_new(check->manifest, ck_tree_cmake_dir(check->tree), check->headers);
    g_autoptr(GPtrArray) objects = ck_manifest_objects(check->manifest);
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    g_autoptr(GHashTable) headers = g_hash_table_new(NULL, NULL);
    g_ptr_array_set_size(check->headers, 0);
    g_ptr_array_set_size(check->due, 0);
    for (guint i = 0; i < objects->len; i++) {
        CkNode *object = objects->pdata[i];
        const CkLogEntry *entry = g_hash_table_lookup(log, object->path);
        int64_t recorded = 0;
        g_autoptr(GPtrArray) record = entry ? ck_deps_log_find(deps, object, &recorded) : NULL;
        g_autoptr(GPtrArray) unlisted =
            record ? find_unlisted(check, search, object, record) : NULL;
        if (!unlisted)
            continue;
        for (guint k = 0; k < unlisted->len; k++) {
            const CkNode *header = unlisted->pdata[k];
            if (g_hash_table_add(headers, (gpointer)header) &&
                edit_time(check, header->path) != MISSING)
                g_ptr_array_add(check->headers, g_strdup(header->path));
        }
        const bool is_marked = entry->mtime == 0;
        if (!is_marked && !is_stale(check, object, unlisted, entry->mtime))
            continue;
        if (!is_marked)
            g_ptr_array_add(stale, object->path);
        if (!is_stale(check, object, record, recorded))
            g_ptr_array_add(check->due, g_strdup(object->path));
    }
    return ck_ninja_log_mark(check->tree, log, stale, error);
}

/* Without the file, the next build only takes longer. */
static void save_findings(const Check *check, const char *path)
{
    g_autoptr(CkJson) findings = ck_json_new_stored(FINDINGS_FORMAT);
    g_autofree char *stamp = make_stamp(check);
    ck_json_add_string(findings, "stamp", stamp);
    ck_json_add_strings(findings, "headers", check->headers);
    ck_json_add_strings(findings, "due", check->due);
    ck_json_save(findings, path, NULL);
}

static bool needs_due_object(const Check *check, const GPtrArray *targets)
{
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < MAX(targets->len, 1); i++) {
        CkNode *goal = ck_manifest_node(check->manifest, targets->len ? targets->pdata[i] : "all");
        /* Such as ninja's SOURCE^. */
        if (!goal->step)
            return true;
        add_needed_steps(check, goal, needed);
    }
    for (guint i = 0; i < check->due->len; i++)
        if (g_hash_table_contains(needed,
                                  ck_manifest_node(check->manifest, check->due->pdata[i])->step))
            return true;
    return false;
}

bool ck_device_headers_check(const CkTree *tree, const GPtrArray *targets, bool remembers,
                             bool *is_due, GError **error)
{
    *is_due = false;
    if (!ck_dir_has(tree->dir, DEPS_LOG))
        return true;
    g_autofree char *path = g_build_filename(tree->dir, FINDINGS_FILE, NULL);
    g_autoptr(CkJson) findings = ck_json_load_stored(path, FINDINGS_FORMAT, NULL);
    g_auto(Check) check = {
        .tree = tree,
        .edit_times = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .needed_steps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .headers = ck_json_strings(findings, "headers"),
        .due = ck_json_strings(findings, "due"),
    };
    g_autofree char *stamp = make_stamp(&check);
    const bool holds = g_strcmp0(stamp, ck_json_string(findings, "stamp")) == 0;
    if (holds && check.due->len == 0)
        return true;
    check.manifest = ck_manifest_load(ck_tree_cmake_dir(tree), NULL);
    /* Ninja says best what is wrong with a build.ninja, and may be able to make it again. */
    if (!check.manifest)
        return true;
    if (!holds && !mark_stale_objects(&check, error))
        return false;
    if (!holds && remembers)
        save_findings(&check, path);
    *is_due = check.due->len > 0 && needs_due_object(&check, targets);
    return true;
}
