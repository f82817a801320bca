#include "graph/reach.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "graph/deps_log.h"
#include "source/includes.h"
#include "tree/launcher.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    MAX_DEPTH = 2000
};

/* What is known of one node. A reason is NULL for "not reached". */
typedef struct {
    CkNode *node;
    bool looked_at;
    bool exists;
    bool is_file;
    int64_t mtime;
    dev_t device;
    ino_t inode;
    const char *own_reason; /* it is one of the changed files */
    const char *mark;       /* from ck_reach_mark */

    bool is_listed; /* among the seen */
    bool visited;
    const char *reason; /* itself, or through the step that makes it */

    CkMentions *mentions; /* NULL until it is read */
    bool embeds_are_sought;
    GPtrArray *embeds;       /* of File, with those that it probes for; may be NULL */
    const char *embed_doubt; /* of those that are not there */

    GPtrArray *includes;    /* of File; NULL until it is scanned */
    const char *scan_doubt; /* what the scan itself ran into */
    bool includes_settled;
    const char *include_reason; /* itself, or through all that it includes */
} File;

typedef struct {
    char *path;
    GHashTable *headers; /* name -> File, or NULL for one that is not there */
} Folder;

struct CkReach {
    const char *root;
    GPtrArray *places; /* of strings: the folders where a change can be */
    char *build_dir;   /* as the tree spells it */
    CkFd build_fd;
    bool builds_in_source;
    bool doubt;
    CkManifest *manifest;
    CkDepsLog *deps;
    GPtrArray *files;    /* of File, by node id */
    GHashTable *changed; /* "device:inode" -> path */
    GHashTable *ignored; /* the same */
    GPtrArray *seen;     /* of CkNode */
    bool has_new_marks;
    GHashTable *deleted;     /* base name -> path */
    GHashTable *met;         /* of changed paths */
    GPtrArray *include_dirs; /* absolute, and only those where a change can be */
    GHashTable *searched;    /* header name -> array of File */
    GHashTable *folders;     /* path -> Folder */
    GStringChunk *texts;
    unsigned depth;
};

static void file_free(File *file)
{
    if (!file)
        return;
    g_clear_pointer(&file->mentions, ck_mentions_free);
    g_clear_pointer(&file->embeds, g_ptr_array_unref);
    g_clear_pointer(&file->includes, g_ptr_array_unref);
    g_free(file);
}

static void folder_free(Folder *folder)
{
    g_free(folder->path);
    g_hash_table_unref(folder->headers);
    g_free(folder);
}

static File *file_of(const CkReach *reach, CkNode *node)
{
    if (node->id >= reach->files->len)
        g_ptr_array_set_size(reach->files, (gint)node->id + 1024);
    if (!reach->files->pdata[node->id]) {
        File *file = reach->files->pdata[node->id] = g_new0(File, 1);
        file->node = node;
    }
    return reach->files->pdata[node->id];
}

static File *file_at(const CkReach *reach, const char *path)
{
    return file_of(reach, ck_manifest_node(reach->manifest, path));
}

static const char *say(const CkReach *reach, const char *path, const char *what)
{
    const char *inside = *path == '/' ? ck_path_below(path, reach->root) : NULL;
    g_autofree char *text = g_strconcat(inside ? inside : path, " ", what, NULL);
    return g_string_chunk_insert_const(reach->texts, text);
}

static const char *doubt(const CkReach *reach, const File *file, const char *what)
{
    return reach->doubt ? say(reach, file->node->path, what) : NULL;
}

static const char *meet(const CkReach *reach, const char *changed_path, const char *what)
{
    if (!changed_path)
        return NULL;
    g_hash_table_add(reach->met, (gpointer)changed_path);
    return say(reach, changed_path, what);
}

static const char *deletion_of(const CkReach *reach, const char *path)
{
    if (g_hash_table_size(reach->deleted) == 0)
        return NULL;
    const char *slash = strrchr(path, '/');
    return meet(reach, g_hash_table_lookup(reach->deleted, slash ? slash + 1 : path),
                "was deleted");
}

static char *identity(dev_t device, ino_t inode)
{
    return g_strdup_printf("%jx:%jx", (uintmax_t)device, (uintmax_t)inode);
}

char *ck_file_identity(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? identity(info.st_dev, info.st_ino) : NULL;
}

/* CMake has a phony step for each file that it read. */
static bool is_output(const CkReach *reach, const CkNode *node)
{
    g_auto(CkStepInputs) step = {0};
    if (node->step)
        ck_manifest_read_step(reach->manifest, node->step, &step);
    return node->step && !step.is_phony;
}

/* Unlike look_at, this does not count as meeting a change. */
static File *find(const CkReach *reach, File *file)
{
    struct stat info;
    if (file->exists || fstatat(reach->build_fd, file->node->path, &info, 0) != 0)
        return file;
    file->exists = true;
    file->is_file = S_ISREG(info.st_mode);
    file->mtime = (int64_t)info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec;
    file->device = info.st_dev;
    file->inode = info.st_ino;
    return file;
}

static File *look_at(const CkReach *reach, File *file)
{
    if (file->looked_at)
        return file;
    file->looked_at = true;
    if (!find(reach, file)->exists) {
        file->own_reason = file->node->step ? NULL : deletion_of(reach, file->node->path);
        return file;
    }
    g_autofree char *key = identity(file->device, file->inode);
    file->own_reason = meet(reach, g_hash_table_lookup(reach->changed, key), "changed");
    const char *ignored = file->own_reason ? NULL : g_hash_table_lookup(reach->ignored, key);
    if (ignored && !is_output(reach, file->node))
        file->own_reason = meet(reach, ignored, CK_IGNORED_CHANGE);
    return file;
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

/* The header `name` in `dir`, if it is there or is going to be. */
static File *header_in(const CkReach *reach, const char *dir, const char *name)
{
    g_autofree char *path = strstr(name, "..") || *name == '/' ? ck_path_resolve(name, dir)
                                                               : g_build_filename(dir, name, NULL);
    File *file = look_at(reach, file_at(reach, path));
    return file->is_file || (file->node->step && strchr(name, '.')) ? file : NULL;
}

/* Every step's folders are searched, and every match counts: then one answer serves all steps. */
static const GPtrArray *search(const CkReach *reach, const char *name)
{
    GPtrArray *found = g_hash_table_lookup(reach->searched, name);
    if (found)
        return found;
    found = g_ptr_array_new();
    for (guint i = 0; i < reach->include_dirs->len; i++) {
        File *file = header_in(reach, reach->include_dirs->pdata[i], name);
        if (file)
            g_ptr_array_add(found, file);
    }
    g_hash_table_insert(reach->searched, g_strdup(name), found);
    return found;
}

/* The sources of one folder mostly include the same headers. */
static File *header_beside(const CkReach *reach, const Folder *folder, const char *name)
{
    gpointer header = NULL;
    if (!g_hash_table_lookup_extended(folder->headers, name, NULL, &header)) {
        header = header_in(reach, folder->path, name);
        g_hash_table_insert(folder->headers, g_strdup(name), header);
    }
    return header;
}

static const Folder *folder_at(const CkReach *reach, const char *path)
{
    Folder *folder = g_hash_table_lookup(reach->folders, path);
    if (folder)
        return folder;
    folder = g_new(Folder, 1);
    *folder =
        (Folder){g_strdup(path), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_hash_table_insert(reach->folders, folder->path, folder);
    return folder;
}

/* True when it lies in `own_dir`, where no other of its name can have taken its place. */
static bool add_header(const CkReach *reach, const Folder *own_dir, const char *name,
                       GPtrArray *headers)
{
    File *beside = own_dir ? header_beside(reach, own_dir, name) : NULL;
    if (beside)
        g_ptr_array_add(headers, beside);
    else
        g_ptr_array_extend(headers, (GPtrArray *)search(reach, name), NULL, NULL);
    return beside != NULL;
}

/* NULL when it cannot be read. `length` may be NULL. */
static char *read_code(const CkReach *reach, File *file, size_t *length)
{
    g_autofree char *path = g_canonicalize_filename(file->node->path, reach->build_dir);
    char *text = look_at(reach, file)->is_file
                     ? ck_file_read(path, CK_INCLUDES_MAX_FILE_BYTES, length, NULL)
                     : NULL;
    if (text && !file->mentions)
        file->mentions = ck_mentions_scan(text);
    return text;
}

static const Folder *folder_of(const CkReach *reach, const File *file)
{
    g_autofree char *path = g_canonicalize_filename(file->node->path, reach->build_dir);
    g_autofree char *dir = g_path_get_dirname(path);
    return folder_at(reach, dir);
}

static void scan(const CkReach *reach, File *file)
{
    size_t length = 0;
    g_autofree char *text = read_code(reach, file, &length);
    g_autoptr(GPtrArray) names = ck_strings_new();
    if (!text)
        file->scan_doubt = doubt(reach, file, "cannot be read yet, and may include anything");
    else if (!ck_includes_scan(text, length, names))
        file->scan_doubt = doubt(reach, file, "includes what a macro names");
    file->includes = g_ptr_array_sized_new(names->len);
    const Folder *dir = folder_of(reach, file);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!add_header(reach, *name == '"' || name[1] == '/' ? dir : NULL, name + 1,
                        file->includes))
            file->scan_doubt = either(deletion_of(reach, name + 1), file->scan_doubt);
    }
}

/* The assembler starts where the compiler runs. */
static bool add_embed(const CkReach *reach, File *file, const char *name)
{
    if (!*name)
        return false;
    if (!file->embeds)
        file->embeds = g_ptr_array_new();
    const guint before = file->embeds->len;
    add_header(reach, folder_of(reach, file), name, file->embeds);
    add_header(reach, folder_at(reach, reach->build_dir), name, file->embeds);
    file->embed_doubt = either(deletion_of(reach, name), file->embed_doubt);
    return file->embeds->len > before;
}

static bool is_in_project(const CkReach *reach, const char *path)
{
    for (guint i = 0; *path == '/' && i < reach->places->len; i++)
        if (ck_path_below(path, reach->places->pdata[i]))
            return true;
    return *path != '/';
}

static void seek_embeds(const CkReach *reach, File *file)
{
    file->embeds_are_sought = true;
    if (!file->mentions && is_in_project(reach, file->node->path))
        g_free(read_code(reach, file, NULL));
    const CkMentions *mentions = file->mentions;
    for (guint i = 0; mentions && i < mentions->probed->len; i++)
        add_embed(reach, file, mentions->probed->pdata[i]);
    for (guint i = 0; mentions && i < mentions->embedded->len; i++)
        if (!add_embed(reach, file, mentions->embedded->pdata[i]))
            file->embed_doubt =
                either(file->embed_doubt, doubt(reach, file, "embeds a file that cannot be told"));
}

static const char *visit(CkReach *reach, File *file);

/* No record has what the assembler embeds or a probe did not find, nor a device pass's #embed. */
static const char *visit_code(CkReach *reach, File *file)
{
    const char *reason = visit(reach, file);
    if (!file->embeds_are_sought)
        seek_embeds(reach, file);
    for (guint i = 0; file->embeds && i < file->embeds->len; i++)
        reason = either(reason, visit(reach, file->embeds->pdata[i]));
    return either(reason, file->embed_doubt);
}

/* Headers include each other in circles, so one can be cleared only with all that it leads to. */
static const char *follow_includes(CkReach *reach, File *source)
{
    g_autoptr(GHashTable) includer = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_hash_table_insert(includer, source, NULL);
    g_ptr_array_add(queue, source);
    for (guint next = 0; next < queue->len; next++) {
        File *file = queue->pdata[next];
        if (!file->includes)
            scan(reach, file);
        const char *reason = file->includes_settled
                                 ? file->include_reason
                                 : either(visit_code(reach, file), file->scan_doubt);
        for (; reason && file; file = g_hash_table_lookup(includer, file)) {
            file->includes_settled = true;
            file->include_reason = reason;
        }
        if (reason)
            return reason;
        for (guint i = 0; !file->includes_settled && i < file->includes->len; i++) {
            File *header = file->includes->pdata[i];
            const bool is_cleared = header->includes_settled && !header->include_reason;
            if (is_cleared || g_hash_table_contains(includer, header))
                continue;
            g_hash_table_insert(includer, header, file);
            g_ptr_array_add(queue, header);
        }
    }
    for (guint i = 0; i < queue->len; i++)
        ((File *)queue->pdata[i])->includes_settled = true;
    return NULL;
}

/* Goes on after a find, so that ck_reach_has_met learns of every file in use. */
static const char *visit_all(CkReach *reach, const GPtrArray *nodes,
                             const char *(*visit_one)(CkReach *, File *))
{
    const char *reason = NULL;
    for (guint i = 0; nodes && i < nodes->len; i++)
        reason = either(reason, visit_one(reach, file_of(reach, nodes->pdata[i])));
    return reason;
}

static bool is_newer(const CkReach *reach, File *file, int64_t mtime)
{
    return !look_at(reach, file)->exists || file->mtime > mtime;
}

/* A record holds while neither the files in it nor the flags can have changed since. */
static bool record_holds(const CkReach *reach, const GPtrArray *record, int64_t mtime)
{
    for (guint i = 0; record && i < record->len; i++)
        if (is_newer(reach, file_of(reach, record->pdata[i]), mtime))
            return false;
    return record && !is_newer(reach, file_at(reach, "build.ninja"), mtime);
}

/* clang records only the host pass's headers. A record that our launcher has completed ends with
 * its first input again: see sched/passes/depfile.h. */
static bool lacks_device_headers(const CkReach *reach, const File *object, const GPtrArray *record)
{
    if (record->len > 1 && record->pdata[0] == record->pdata[record->len - 1])
        return false;
    g_autofree char *command = ck_manifest_command(reach->manifest, object->node->step);
    return ck_command_has_device_passes(command);
}

static const char *scan_sources(CkReach *reach, const CkStepInputs *step)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    if (step->inputs->len > 0)
        g_ptr_array_add(sources, file_of(reach, step->inputs->pdata[0]));
    for (guint i = 0; i < step->forced_includes->len; i++)
        add_header(reach, folder_at(reach, reach->build_dir), step->forced_includes->pdata[i],
                   sources);
    const char *reason = NULL;
    for (guint i = 0; !reason && i < sources->len; i++)
        reason = follow_includes(reach, sources->pdata[i]);
    return reason;
}

/* With BUILD_ALWAYS an ExternalProject never gets this stamp, and ninja knows none of its sources.
 */
static bool runs_inner_build(const CkReach *reach, File *file)
{
    return g_pattern_match_simple("*-stamp/*-build", file->node->path) &&
           !look_at(reach, file)->exists;
}

/* What a step reads beyond its record. */
static const char *visit_unrecorded(CkReach *reach, File *file, const CkStepInputs *step,
                                    const GPtrArray *record, int64_t mtime)
{
    if (runs_inner_build(reach, file))
        return doubt(reach, file, "builds another project, which may use anything");
    if (!step->compiles && !step->has_depfile)
        return NULL;
    if (record_holds(reach, record, mtime) &&
        !(step->compiles && lacks_device_headers(reach, file, record)))
        return NULL;
    if (step->has_unknown_flags && reach->doubt)
        return doubt(reach, file, "has flags in a response file that cannot be read yet");
    return step->compiles ? scan_sources(reach, step)
                          : doubt(reach, file, "has inputs that are known only once it is built");
}

/* What only has to come first counts too, as a plug-in or data that a program loads. Not so for an
 * object, which waits for all that is generated and uses only what it includes. */
static const char *visit_step(CkReach *reach, File *file)
{
    g_auto(CkStepInputs) step = {0};
    ck_manifest_read_step(reach->manifest, file->node->step, &step);
    int64_t mtime = 0;
    g_autoptr(GPtrArray) record = ck_deps_log_find(reach->deps, file->node, &mtime);
    const char *reason = step.compiles ? NULL : look_at(reach, file)->own_reason;
    reason = either(reason, visit_all(reach, step.inputs, visit));
    reason = either(reason, visit_all(reach, record, visit));
    if (!step.compiles)
        reason = either(reason, visit_all(reach, step.order_only, visit));
    if (!reason)
        reason = visit_unrecorded(reach, file, &step, record, mtime);
    if (!step.compiles || step.inputs->len == 0)
        return reason;
    reason = either(reason, visit_code(reach, file_of(reach, step.inputs->pdata[0])));
    return either(reason, visit_all(reach, record, visit_code));
}

static const char *visit(CkReach *reach, File *file)
{
    if (file->visited)
        return file->reason;
    if (reach->depth == MAX_DEPTH)
        return doubt(reach, file, "lies too deep in the build to follow");
    file->visited = true;
    if (!file->is_listed)
        g_ptr_array_add(reach->seen, file->node);
    file->is_listed = true;
    reach->depth++;
    file->reason = file->node->step ? visit_step(reach, file) : look_at(reach, file)->own_reason;
    file->reason = either(file->reason, file->mark);
    reach->depth--;
    return file->reason;
}

/* A mark can only add reasons, so those that were found still hold. */
static void forget_clearances(CkReach *reach)
{
    for (guint i = 0; reach->has_new_marks && i < reach->files->len; i++) {
        File *file = reach->files->pdata[i];
        if (!file)
            continue;
        file->visited &= file->reason != NULL;
        file->includes_settled &= file->include_reason != NULL;
    }
    reach->has_new_marks = false;
}

const char *ck_reach_reason(CkReach *reach, const char *path)
{
    forget_clearances(reach);
    return visit(reach, file_at(reach, path));
}

const char *ck_reach_reason_of_includes(CkReach *reach, const char *source)
{
    forget_clearances(reach);
    return follow_includes(reach, file_at(reach, source));
}

CkManifest *ck_reach_manifest(const CkReach *reach)
{
    return reach->manifest;
}

CkNode *ck_reach_next_seen(const CkReach *reach, guint *position)
{
    return *position < reach->seen->len ? reach->seen->pdata[(*position)++] : NULL;
}

CkNode *ck_reach_next_unreached(const CkReach *reach, guint *position)
{
    for (CkNode *node; (node = ck_reach_next_seen(reach, position));)
        if (!file_of(reach, node)->reason && !file_of(reach, node)->mark)
            return node;
    return NULL;
}

const CkMentions *ck_reach_mentions(const CkReach *reach, CkNode *node)
{
    return file_of(reach, node)->mentions;
}

void ck_reach_mark(CkReach *reach, CkNode *node, const char *reason)
{
    file_of(reach, node)->mark = g_string_chunk_insert_const(reach->texts, reason);
    reach->has_new_marks = true;
}

bool ck_reach_is_built(CkReach *reach, const char *path)
{
    return ck_manifest_node(reach->manifest, path)->step != NULL;
}

bool ck_reach_has_met(const CkReach *reach, const char *changed_path)
{
    return g_hash_table_contains(reach->met, changed_path);
}

bool ck_reach_has_seen(CkReach *reach, const char *path)
{
    return file_at(reach, path)->is_listed;
}

static void read_cmake_step(const CkReach *reach, CkStepInputs *inputs)
{
    const CkStep *step = ck_manifest_node(reach->manifest, "build.ninja")->step;
    if (step)
        ck_manifest_read_step(reach->manifest, step, inputs);
}

static bool is_missing_source(const CkReach *reach, CkNode *node)
{
    const bool is_among_sources =
        *node->path == '/' ? is_in_project(reach, node->path) : reach->builds_in_source;
    return is_among_sources && !find(reach, file_of(reach, node))->exists &&
           !is_output(reach, node);
}

/* Before any question, the nodes without a step are those of ninja's record. */
GPtrArray *ck_reach_list_missing(CkReach *reach)
{
    GPtrArray *missing = g_ptr_array_new();
    g_autoptr(GPtrArray) nodes = ck_manifest_nodes(reach->manifest);
    for (guint i = 0; i < nodes->len; i++) {
        CkNode *node = nodes->pdata[i];
        if (!node->step && is_missing_source(reach, node))
            g_ptr_array_add(missing, node);
    }
    g_auto(CkStepInputs) cmake = {0};
    read_cmake_step(reach, &cmake);
    for (guint i = 0; cmake.inputs && i < cmake.inputs->len; i++)
        if (is_missing_source(reach, cmake.inputs->pdata[i]))
            g_ptr_array_add(missing, cmake.inputs->pdata[i]);
    return missing;
}

bool ck_reach_is_stale(CkReach *reach)
{
    const File *manifest = look_at(reach, file_at(reach, "build.ninja"));
    g_auto(CkStepInputs) step = {0};
    read_cmake_step(reach, &step);
    for (guint i = 0; step.inputs && i < step.inputs->len; i++) {
        File *input = file_of(reach, step.inputs->pdata[i]);
        /* The check of globs touches its files at every run of ninja. */
        if (!g_str_has_prefix(input->node->path, "CMakeFiles/") &&
            is_newer(reach, input, manifest->mtime))
            return true;
    }
    return false;
}

static void index_changes(const CkReach *reach, const CkChanges *changes)
{
    for (guint i = 0; i < changes->paths->len; i++) {
        char *path = changes->paths->pdata[i];
        struct stat info;
        if (stat(path, &info) == 0)
            g_hash_table_insert(reach->changed, identity(info.st_dev, info.st_ino), path);
        else
            g_hash_table_insert(reach->deleted, g_path_get_basename(path), path);
    }
    for (guint i = 0; changes->ignored && i < changes->ignored->len; i++) {
        char *key = ck_file_identity(changes->ignored->pdata[i]);
        if (key)
            g_hash_table_insert(reach->ignored, key, changes->ignored->pdata[i]);
    }
}

/* No change is in the system's headers, and reading them would only raise doubts. */
static void choose_include_dirs(const CkReach *reach)
{
    const GPtrArray *dirs = ck_manifest_include_dirs(reach->manifest);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < dirs->len; i++) {
        if (!g_hash_table_add(seen, dirs->pdata[i]))
            continue;
        g_autofree char *dir = g_canonicalize_filename(dirs->pdata[i], reach->build_dir);
        g_autofree char *real = ck_path_resolve(dir, NULL);
        if (is_in_project(reach, dir) || is_in_project(reach, real))
            g_ptr_array_add(reach->include_dirs, g_steal_pointer(&dir));
    }
}

CkReach *ck_reach_new(const CkTree *tree, const CkChanges *changes, bool doubt, GError **error)
{
    CkManifest *manifest = ck_manifest_load(ck_tree_cmake_dir(tree), error);
    if (!manifest)
        return NULL;
    CkReach *reach = g_new(CkReach, 1);
    *reach = (CkReach){
        .root = tree->root,
        .places = ck_strings_new(),
        .build_dir = g_strdup(ck_tree_cmake_dir(tree)),
        .build_fd = open(tree->dir, O_PATH | O_CLOEXEC),
        .builds_in_source = ck_path_below(tree->root, tree->dir) != NULL,
        .doubt = doubt,
        .manifest = manifest,
        .deps = ck_deps_log_load(tree->dir, manifest),
        .files = g_ptr_array_new_with_free_func((GDestroyNotify)file_free),
        .changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .seen = g_ptr_array_new(),
        .deleted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .met = g_hash_table_new(g_str_hash, g_str_equal),
        .include_dirs = ck_strings_new(),
        .searched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                          (GDestroyNotify)g_ptr_array_unref),
        .folders =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)folder_free),
        .texts = g_string_chunk_new(4096),
    };
    index_changes(reach, changes);
    const char *const places[] = {changes->top, ck_tree_value(tree, "CMAKE_HOME_DIRECTORY"),
                                  reach->build_dir};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (places[i])
            ck_strings_add_once(reach->places, places[i]);
    choose_include_dirs(reach);
    return reach;
}

void ck_reach_free(CkReach *reach)
{
    g_ptr_array_unref(reach->places);
    g_free(reach->build_dir);
    ck_fd_close(&reach->build_fd);
    ck_deps_log_free(reach->deps);
    ck_manifest_free(reach->manifest);
    g_ptr_array_unref(reach->files);
    g_hash_table_unref(reach->changed);
    g_hash_table_unref(reach->ignored);
    g_ptr_array_unref(reach->seen);
    g_hash_table_unref(reach->deleted);
    g_hash_table_unref(reach->met);
    g_ptr_array_unref(reach->include_dirs);
    g_hash_table_unref(reach->searched);
    g_hash_table_unref(reach->folders);
    g_string_chunk_free(reach->texts);
    g_free(reach);
}
