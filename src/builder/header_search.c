#include "builder/header_search.h"

#include "base/path.h"
#include "base/text.h"
#include "graph/flags.h"
#include "sched/passes/probes.h"
#include "source/includes.h"

/* A macro's value that could name a file: "a.h", <a.h>, or a.h for the # operator. */
#define FILE_NAME "[\"<]?([^\\s\"<>()]+\\.[A-Za-z]\\w*)(?![^\\s\">])"

/* A field that ends in `_by` holds the number of the last compile for which it was so. */
typedef struct {
    guint searched_by;
    char text[];
} Name;

typedef struct {
    CkNode *node;
    bool exists;
    guint reached_by;
    guint listed_by;
    char *dir;               /* NULL until it is scanned */
    GPtrArray *beside;       /* of File: what it includes from its own folder */
    GPtrArray *searched;     /* of Name: the rest */
    bool includes_by_macro;  /* as in #include TILE_HEADER */
    GPtrArray *macro_values; /* of Name; NULL until they are needed */
} File;

typedef struct {
    char *path;
    GHashTable *found; /* Name -> File, or NULL */
} Folder;

struct CkHeaderSearch {
    CkManifest *manifest;
    const char *build_dir;
    GPtrArray *files;    /* of File, by node id */
    GHashTable *names;   /* text -> Name */
    GHashTable *folders; /* path as written -> Folder */
    GRegex *macro_in_file;
    GRegex *macro_in_flag;

    guint compile;      /* counts up from 1 */
    GPtrArray *path;    /* of Folder: where that compile searches */
    GPtrArray *reached; /* of File */
};

static void file_free(File *file)
{
    if (!file)
        return;
    g_free(file->dir);
    g_clear_pointer(&file->beside, g_ptr_array_unref);
    g_clear_pointer(&file->searched, g_ptr_array_unref);
    g_clear_pointer(&file->macro_values, g_ptr_array_unref);
    g_free(file);
}

static void folder_free(Folder *folder)
{
    g_free(folder->path);
    g_hash_table_unref(folder->found);
    g_free(folder);
}

static File *file_of(const CkHeaderSearch *search, CkNode *node)
{
    if (node->id >= search->files->len)
        g_ptr_array_set_size(search->files, (gint)node->id + 1024);
    if (!search->files->pdata[node->id]) {
        File *file = search->files->pdata[node->id] = g_new0(File, 1);
        file->node = node;
    }
    return search->files->pdata[node->id];
}

static Name *name_of(const CkHeaderSearch *search, const char *text)
{
    Name *name = g_hash_table_lookup(search->names, text);
    if (name)
        return name;
    const size_t size = strlen(text) + 1;
    name = g_malloc0(sizeof *name + size);
    memcpy(name->text, text, size);
    g_hash_table_insert(search->names, name->text, name);
    return name;
}

static Folder *folder_of(const CkHeaderSearch *search, const char *path)
{
    Folder *folder = g_hash_table_lookup(search->folders, path);
    if (folder)
        return folder;
    folder = g_new(Folder, 1);
    *folder =
        (Folder){g_canonicalize_filename(path, search->build_dir), g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(search->folders, g_strdup(path), folder);
    return folder;
}

/* NULL if it is not there. */
static File *file_in(const CkHeaderSearch *search, Folder *folder, Name *name)
{
    gpointer found = NULL;
    if (g_hash_table_lookup_extended(folder->found, name, NULL, &found))
        return found;
    g_autofree char *path = strstr(name->text, "..")
                                ? ck_path_resolve(name->text, folder->path)
                                : g_canonicalize_filename(name->text, folder->path);
    File *file = file_of(search, ck_manifest_node(search->manifest, path));
    file->exists = file->exists || ck_is_file(path);
    g_hash_table_insert(folder->found, name, file->exists ? file : NULL);
    return file->exists ? file : NULL;
}

static char *read_text(const CkHeaderSearch *search, const File *file, size_t *length)
{
    g_autofree char *path = g_canonicalize_filename(file->node->path, search->build_dir);
    return ck_is_file(path) ? ck_file_read(path, CK_INCLUDES_MAX_FILE_BYTES, length, NULL) : NULL;
}

static void scan(const CkHeaderSearch *search, File *file)
{
    file->dir = g_path_get_dirname(file->node->path);
    file->beside = g_ptr_array_new();
    file->searched = g_ptr_array_new();
    size_t length = 0;
    g_autofree char *text = read_text(search, file, &length);
    g_autoptr(GPtrArray) includes = ck_strings_new();
    file->includes_by_macro = text && !ck_includes_scan(text, length, includes);
    g_autoptr(GPtrArray) probed = ck_strings_new();
    file->includes_by_macro |= text && !ck_probes_scan(text, probed);
    for (guint i = 0; i < probed->len; i++) {
        ck_strings_addf(includes, "\"%s", (const char *)probed->pdata[i]);
        ck_strings_addf(includes, "<%s", (const char *)probed->pdata[i]);
    }
    for (guint i = 0; i < includes->len; i++) {
        const char *include = includes->pdata[i];
        Name *name = name_of(search, include + 1);
        File *beside = *include == '"' || *name->text == '/'
                           ? file_in(search, folder_of(search, file->dir), name)
                           : NULL;
        if (beside)
            g_ptr_array_add(file->beside, beside);
        else
            g_ptr_array_add(file->searched, name);
    }
}

/* `file` may be NULL. */
static void reach(const CkHeaderSearch *search, File *file)
{
    if (!file || file->reached_by == search->compile)
        return;
    file->reached_by = search->compile;
    g_ptr_array_add(search->reached, file);
}

/* Every match counts, for #include_next and since options of different kinds are not in order. */
static void reach_name(const CkHeaderSearch *search, Name *name)
{
    if (name->searched_by == search->compile)
        return;
    name->searched_by = search->compile;
    for (guint i = 0; i < search->path->len; i++)
        reach(search, file_in(search, search->path->pdata[i], name));
}

/* Of the files from `first` on. */
static void follow_includes(const CkHeaderSearch *search, guint first)
{
    for (guint next = first; next < search->reached->len; next++) {
        File *file = search->reached->pdata[next];
        if (!file->dir)
            scan(search, file);
        for (guint i = 0; i < file->beside->len; i++)
            reach(search, file->beside->pdata[i]);
        for (guint i = 0; i < file->searched->len; i++)
            reach_name(search, file->searched->pdata[i]);
    }
}

static void add_matches(const CkHeaderSearch *search, const GRegex *macro, const char *text,
                        GPtrArray *names)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(macro, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *value = g_match_info_fetch(match, 1);
        g_ptr_array_add(names, name_of(search, value));
    }
}

/* Of Name: those of the flags, and of all files that were reached. */
static GPtrArray *find_macro_values(const CkHeaderSearch *search, const CkFlags *flags)
{
    GPtrArray *values = g_ptr_array_new();
    for (guint i = 0; i < flags->definitions->len; i++)
        add_matches(search, search->macro_in_flag, flags->definitions->pdata[i], values);
    for (guint i = 0; i < search->reached->len; i++) {
        File *file = search->reached->pdata[i];
        if (!file->macro_values) {
            file->macro_values = g_ptr_array_new();
            g_autofree char *text = read_text(search, file, NULL);
            add_matches(search, search->macro_in_file, text ? text : "", file->macro_values);
        }
        g_ptr_array_extend(values, file->macro_values, NULL, NULL);
    }
    return values;
}

/* Where a macro names what is included, it is taken to be any of the compile's macros. */
static void reach_macro_values(const CkHeaderSearch *search, const CkFlags *flags)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (guint i = 0; i < search->reached->len; i++) {
        const File *file = search->reached->pdata[i];
        if (file->includes_by_macro &&
            !g_ptr_array_find(folders, folder_of(search, file->dir), NULL))
            g_ptr_array_add(folders, folder_of(search, file->dir));
    }
    g_autoptr(GPtrArray) values = folders->len ? find_macro_values(search, flags) : NULL;
    for (guint i = 0; values && i < values->len; i++) {
        reach_name(search, values->pdata[i]);
        for (guint k = 0; k < folders->len; k++)
            reach(search, file_in(search, folders->pdata[k], values->pdata[i]));
    }
}

static void start_compile(CkHeaderSearch *search, CkNode *source, const CkFlags *flags)
{
    search->compile++;
    g_ptr_array_set_size(search->reached, 0);
    g_ptr_array_set_size(search->path, 0);
    for (guint i = 0; i < flags->include_dirs->len; i++)
        g_ptr_array_add(search->path, folder_of(search, flags->include_dirs->pdata[i]));
    reach(search, file_of(search, source));
    for (guint i = 0; i < flags->forced_includes->len; i++) {
        Name *name = name_of(search, flags->forced_includes->pdata[i]);
        reach(search, file_in(search, folder_of(search, "."), name));
        reach_name(search, name);
    }
}

GPtrArray *ck_header_search_unlisted(CkHeaderSearch *search, CkNode *source, const char *command,
                                     const GPtrArray *listed)
{
    CkFlags *flags = ck_flags_parse(command, search->build_dir);
    start_compile(search, source, flags);
    for (guint followed = 0; followed < search->reached->len;) {
        follow_includes(search, followed);
        followed = search->reached->len;
        reach_macro_values(search, flags);
    }
    ck_flags_free(flags);
    for (guint i = 0; i < listed->len; i++)
        file_of(search, listed->pdata[i])->listed_by = search->compile;
    GPtrArray *unlisted = g_ptr_array_new();
    for (guint i = 0; i < search->reached->len; i++) {
        const File *file = search->reached->pdata[i];
        if (file->listed_by != search->compile)
            g_ptr_array_add(unlisted, file->node);
    }
    return unlisted;
}

CkHeaderSearch *ck_header_search_new(CkManifest *manifest, const char *build_dir,
                                     const GPtrArray *known)
{
    CkHeaderSearch *search = g_new(CkHeaderSearch, 1);
    *search = (CkHeaderSearch){
        .manifest = manifest,
        .build_dir = build_dir,
        .files = g_ptr_array_new_with_free_func((GDestroyNotify)file_free),
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .folders =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)folder_free),
        .macro_in_file =
            g_regex_new("#[ \\t]*define[ \\t]+\\w+[ \\t]+" FILE_NAME, G_REGEX_RAW, 0, NULL),
        .macro_in_flag = g_regex_new("^\\w+=(?|\"(.+)\"$|" FILE_NAME ")", G_REGEX_RAW, 0, NULL),
        .path = g_ptr_array_new(),
        .reached = g_ptr_array_new(),
    };
    for (guint i = 0; i < known->len; i++)
        file_of(search, ck_manifest_node(manifest, known->pdata[i]))->exists = true;
    return search;
}

void ck_header_search_free(CkHeaderSearch *search)
{
    g_ptr_array_unref(search->files);
    g_hash_table_unref(search->names);
    g_hash_table_unref(search->folders);
    g_regex_unref(search->macro_in_file);
    g_regex_unref(search->macro_in_flag);
    g_ptr_array_unref(search->path);
    g_ptr_array_unref(search->reached);
    g_free(search);
}
