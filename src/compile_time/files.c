#include "compile_time/files.h"

#include "base/file.h"
#include "base/path.h"
#include "compile_time/names.h"

#include <sys/stat.h>

static void free_file(gpointer item)
{
    CkTimeTraceFile *file = item;
    g_free(file->path);
    g_free(file->name);
    g_clear_error(&file->error);
    g_free(file);
}

GPtrArray *ck_time_trace_files_new(void)
{
    return g_ptr_array_new_with_free_func(free_file);
}

static void add(GPtrArray *files, const char *path, const char *name, bool expected)
{
    CkTimeTraceFile *file = g_new(CkTimeTraceFile, 1);
    *file = (CkTimeTraceFile){g_strdup(path), g_strdup(name), expected, NULL};
    g_ptr_array_add(files, file);
}

void ck_time_trace_files_add(GPtrArray *files, const char *path, const char *name)
{
    add(files, path, name, true);
}

typedef struct {
    GPtrArray *files;
    GHashTable *seen; /* their real paths */
} Search;

static void add_once(Search *search, const char *path, bool expected)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real_folder = ck_path_resolve(folder, NULL);
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *absolute = g_build_filename(real_folder, base, NULL);
    if (g_hash_table_add(search->seen, ck_path_resolve(path, NULL)))
        add(search->files, path, absolute, expected);
}

static bool add_folder(Search *search, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = ck_dir_list(folder, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        struct stat info;
        if (lstat(path, &info) == 0 && S_ISDIR(info.st_mode)) {
            if (!add_folder(search, path, error))
                return false;
        } else if (ck_time_trace_is_named_as_json(path) && ck_is_file(path)) {
            add_once(search, path, false);
        }
    }
    return names != NULL;
}

static void drop_common_folder(GPtrArray *files)
{
    size_t common = G_MAXSIZE;
    for (guint i = 0; i < files->len; i++) {
        const char *first = ((const CkTimeTraceFile *)files->pdata[0])->name;
        const char *name = ((const CkTimeTraceFile *)files->pdata[i])->name;
        size_t shared = 0;
        for (size_t at = 0; name[at] && name[at] == first[at]; at++)
            shared = name[at] == '/' ? at + 1 : shared;
        common = MIN(common, shared);
    }
    for (guint i = 0; i < files->len; i++) {
        char *name = ((CkTimeTraceFile *)files->pdata[i])->name;
        memmove(name, name + common, strlen(name + common) + 1);
    }
}

GPtrArray *ck_time_trace_files_find(const GPtrArray *paths, GError **error)
{
    g_autoptr(GPtrArray) files = ck_time_trace_files_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Search search = {files, seen};
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        struct stat info;
        if (stat(path, &info) != 0) {
            ck_error_set_errno(error, "cannot read %s", path);
            return NULL;
        }
        if (!S_ISDIR(info.st_mode))
            add_once(&search, path, true);
        else if (!add_folder(&search, path, error))
            return NULL;
    }
    drop_common_folder(files);
    return g_steal_pointer(&files);
}
