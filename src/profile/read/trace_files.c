#include "profile/read/trace_files.h"

#include "base/path.h"
#include "base/text.h"
#include "profile/read/trace_readers.h"

#include <sys/stat.h>

enum {
    COPYING_SECONDS = 60, /* the times of files that were copied together may differ by this */
    FILES_NAMED = 8,
};

static void free_file(void *data)
{
    CkTraceFile *file = data;
    if (file->temporary)
        ck_remove_temporary(file->temporary);
    g_free(file->temporary);
    g_free(file->path);
    g_free(file->name);
    g_free(file);
}

static CkTraceFile *new_file(const char *path, CkProfileKind kind)
{
    CkTraceFile *file = g_new(CkTraceFile, 1);
    *file = (CkTraceFile){g_strdup(path), g_strdup(path), .kind = kind};
    return file;
}

typedef struct {
    GPtrArray *files;
    GHashTable *by_stem;   /* borrows from `files` */
    GHashTable *folders;   /* their devices and inodes, as links may lead to one twice */
    GPtrArray *far;        /* folders that are deep down or behind a link, the nearest first */
    GPtrArray *unreadable; /* paths that are named as traces are */
    GRegex *telling_words;
    guint probed;
} Search;

static void clear_search(Search *search)
{
    g_hash_table_unref(search->by_stem);
    g_clear_pointer(&search->files, g_ptr_array_unref);
    g_hash_table_unref(search->folders);
    g_ptr_array_unref(search->far);
    g_ptr_array_unref(search->unreadable);
    g_regex_unref(search->telling_words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, clear_search)

static bool has_sibling(const char *path, const char *ending)
{
    g_autofree char *stem = ck_profile_file_stem(path);
    g_autofree char *sibling = g_strconcat(stem, ending, NULL);
    return ck_is_file(sibling);
}

/* Beside a run's files lie the statistics of other things, and rocprof's database and timeline. */
static bool is_beside_the_point(const char *path, CkProfileKind kind)
{
    if (kind == CK_KIND_STATISTICS_CSV)
        return !g_regex_match_simple("(kernel_|\\.)stats\\.csv(\\.gz)?$", path, G_REGEX_RAW, 0);
    const bool may_be_rocprofs = g_str_has_suffix(path, ".db") || kind == CK_KIND_CHROME_JSON;
    return kind >= CK_KIND_OTHER_JSON || (may_be_rocprofs && has_sibling(path, ".stats.csv"));
}

/* An export is preferred to its report, unless that has been recorded again since. */
static bool tells_more(const CkTraceFile *file, const CkTraceFile *rival)
{
    const CkTraceFile *better = file->kind < rival->kind ? file : rival;
    const CkTraceFile *worse = better == file ? rival : file;
    struct stat exported;
    struct stat report;
    const bool is_outdated =
        worse->kind >= CK_KIND_NSYS_REPORT && stat(better->path, &exported) == 0 &&
        stat(worse->path, &report) == 0 && report.st_mtime > exported.st_mtime + COPYING_SECONDS;
    return file == (is_outdated ? worse : better);
}

static bool consider(Search *search, const char *path, GError **error)
{
    g_autofree char *stem = ck_profile_file_stem(path);
    CkFileKind is;
    /* PyTorch renames its trace once that is whole. */
    if (g_str_has_suffix(path, ".json.tmp"))
        g_ptr_array_add(search->unreadable, g_strdup(path));
    if (g_str_equal(stem, path) || !ck_is_file(path))
        return true;
    if (++search->probed > CK_TRACE_MAX_FILES)
        return ck_fail(error, CK_ERROR_LIMIT, "%s is among more than %d files that may be profiles",
                       path, CK_TRACE_MAX_FILES);
    if (!ck_profile_kind_of(path, false, &is, error))
        return false;
    if (is.kind == CK_KIND_OTHER)
        g_ptr_array_add(search->unreadable, g_strdup(path));
    if (is_beside_the_point(path, is.kind))
        return true;
    CkTraceFile *rival = g_hash_table_lookup(search->by_stem, stem);
    CkTraceFile *file = new_file(path, is.kind);
    if (rival && !tells_more(file, rival)) {
        free_file(file);
        return true;
    }
    g_ptr_array_remove(search->files, rival);
    g_ptr_array_add(search->files, file);
    g_hash_table_insert(search->by_stem, g_steal_pointer(&stem), file);
    return true;
}

/* What the names of one run's files share: a word such as _kernel_trace and the extension, or else
 * all but their numbers. */
static char *family_of(const Search *search, const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    GString *name = g_string_new(NULL);
    for (const char *at = base; *at; at++)
        if (!g_ascii_isdigit(*at))
            g_string_append_c(name, *at);
    g_string_replace(name, ".tmp", "", 0);
    g_string_replace(name, ".gz", "", 0);
    g_autofree char *bare = g_string_free(name, FALSE);
    return g_regex_replace(search->telling_words, bare, -1, 0, "\\1\\2", 0, NULL);
}

static GHashTable *families_found(const Search *search)
{
    GHashTable *families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < search->files->len; i++) {
        const CkTraceFile *file = search->files->pdata[i];
        g_hash_table_add(families, family_of(search, file->path));
    }
    return families;
}

static bool is_in_family(const Search *search, GHashTable *families, const char *path)
{
    g_autofree char *family = family_of(search, path);
    return g_hash_table_contains(families, family);
}

static bool is_new_folder(Search *search, const char *dir)
{
    struct stat status;
    return stat(dir, &status) == 0 &&
           g_hash_table_add(search->folders, g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev,
                                                             (uintmax_t)status.st_ino));
}

/* A link to a folder above would bring in the runs beside this one. */
static void rule_out_parents(Search *search, const char *dir)
{
    g_autoptr(GString) parent = g_string_new(dir);
    while (is_new_folder(search, parent->str))
        g_string_append(parent, "/..");
}

static bool search_near(Search *search, const char *dir, int depth, GError **error)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (g_str_has_prefix(names->pdata[i], "."))
            continue;
        if (!ck_is_dir(path)) {
            if (!consider(search, path, error))
                return false;
        } else if (depth == CK_TRACE_NEAR_DEPTH || g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            g_ptr_array_add(search->far, g_steal_pointer(&path));
        } else if (is_new_folder(search, path) && !search_near(search, path, depth + 1, error)) {
            return false;
        }
    }
    return names != NULL;
}

/* Far folders may hold a data set or a compiler's cache. Once the near ones have given traces, only
 * those of further ranks are looked for. */
static bool search_far(Search *search, GPtrArray *warnings, GError **error)
{
    g_autoptr(GHashTable) families = families_found(search);
    const bool wants_all = search->files->len == 0;
    guint seen = 0;
    for (guint next = 0; next < search->far->len; next++) {
        const char *dir = search->far->pdata[next];
        if (!is_new_folder(search, dir))
            continue;
        g_autoptr(GError) cause = NULL;
        g_autoptr(GPtrArray) names = ck_dir_list(dir, &cause);
        if (!names) {
            ck_strings_addf(warnings, "not searched for traces: %s", cause->message);
            continue;
        }
        if ((seen += names->len) > CK_TRACE_MAX_FAR_ENTRIES) {
            ck_strings_addf(warnings, "the search for traces stopped at %s, after %d entries", dir,
                            CK_TRACE_MAX_FAR_ENTRIES);
            break;
        }
        for (guint i = 0; i < names->len; i++) {
            g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
            if (g_str_has_prefix(names->pdata[i], "."))
                continue;
            if (ck_is_dir(path))
                g_ptr_array_add(search->far, g_steal_pointer(&path));
            else if ((wants_all || is_in_family(search, families, path)) &&
                     !consider(search, path, error))
                return false;
        }
    }
    return true;
}

/* A rank that was killed leaves a file that is named like those of the others. */
static bool check_none_lost(const Search *search, GError **error)
{
    g_autoptr(GHashTable) families = families_found(search);
    for (guint i = 0; i < search->unreadable->len; i++) {
        const char *path = search->unreadable->pdata[i];
        g_autofree char *name =
            g_strndup(path, strlen(path) - (g_str_has_suffix(path, ".tmp") ? strlen(".tmp") : 0));
        g_autofree char *stem = ck_profile_file_stem(name);
        if (is_in_family(search, families, path) && !g_hash_table_contains(search->by_stem, stem))
            return ck_fail(error, CK_ERROR_FORMAT,
                           "%s is empty or unfinished, as when its process is killed\n"
                           "Record the run again, or remove that file to read the others.",
                           path);
    }
    return true;
}

static GPtrArray *search_folder(const char *dir, GPtrArray *warnings, GError **error)
{
    g_auto(Search) search = {
        .files = g_ptr_array_new_with_free_func(free_file),
        .by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .far = ck_strings_new(),
        .unreadable = ck_strings_new(),
        .telling_words = g_regex_new(
            "^.*(_kernel_trace|_kernel_stats|_counter_collection|_results|\\.trace|rank).*(\\..*)$",
            G_REGEX_RAW, 0, NULL),
    };
    rule_out_parents(&search, dir);
    if (!search_near(&search, dir, 0, error) || !search_far(&search, warnings, error) ||
        !check_none_lost(&search, error))
        return NULL;
    return g_steal_pointer(&search.files);
}

GPtrArray *ck_trace_files_find(const char *path, GPtrArray *warnings, GError **error)
{
    if (ck_is_dir(path))
        return search_folder(path, warnings, error);
    CkFileKind is;
    if (!ck_profile_kind_of(path, true, &is, error))
        return NULL;
    if (is.kind == CK_KIND_OTHER) {
        ck_profile_kind_refuse(path, is.seems, error);
        return NULL;
    }
    GPtrArray *files = g_ptr_array_new_with_free_func(free_file);
    g_ptr_array_add(files, new_file(path, is.kind));
    return files;
}

static const char *describe_database(CkSqlite *database)
{
    if (ck_sqlite_has_table(database, "rocpd_op"))
        return "an rpd database of rocmProfileData, which is not rocprofv3's rocpd";
    if (ck_sqlite_has_table(database, "compute_workload"))
        return "rocprof-compute's database of results; name the workload's folder";
    if (ck_sqlite_has_table(database, "StringTable"))
        return "a database of nvprof";
    if (ck_sqlite_has_column(database, "A", "KernelName") || ck_sqlite_has_table(database, "OPS"))
        return "rocprof's database; name the CSV file beside it";
    return "an SQLite database, but none of rocprofv3 or nsys";
}

static bool read_database(const CkTraceFile *file, CkGpuTrace *trace, GError **error)
{
    g_autoptr(CkSqlite) database = ck_sqlite_open(file->path, file->name, error);
    if (!database)
        return false;
    if (ck_sqlite_has_table(database, "StringIds"))
        return ck_read_nsys(database, trace, error);
    if (ck_sqlite_has_table(database, "kernels") && !ck_sqlite_has_table(database, "rocpd_op"))
        return ck_read_rocpd(database, trace, error);
    return ck_profile_kind_refuse(file->name, describe_database(database), error);
}

static bool read_file(const CkTraceFile *file, CkGpuTrace *trace, GError **error)
{
    g_ptr_array_add(trace->files, g_strdup(file->name));
    switch (file->kind) {
    case CK_KIND_DATABASE:
        return read_database(file, trace, error);
    case CK_KIND_COUNTER_CSV:
    case CK_KIND_DISPATCH_CSV:
        return ck_read_dispatch_csv(file->path, "Kernel_Name", trace, error);
    case CK_KIND_ROCPROF_V1_CSV:
        return ck_read_dispatch_csv(file->path, "KernelName", trace, error);
    case CK_KIND_ROCPROFV3_JSON:
        return ck_read_rocprofv3_json(file->path, trace, error);
    case CK_KIND_CHROME_JSON:
    case CK_KIND_OTHER_JSON:
        return ck_read_pytorch_json(file->path, trace, error);
    case CK_KIND_STATISTICS_CSV:
        return ck_read_statistics_csv(file->path, trace, error);
    default:
        return ck_profile_kind_refuse(file->name, "a report that must be exported first", error);
    }
}

static bool fail_as_several(const char *path, const GPtrArray *files, GError **error)
{
    ck_error_set(error, CK_ERROR_FAILED, "%s holds several recordings; name one of:", path);
    for (guint i = 0; i < MIN(files->len, FILES_NAMED); i++)
        ck_error_hint(error, "  %s", ((const CkTraceFile *)files->pdata[i])->name);
    if (files->len > FILES_NAMED)
        ck_error_hint(error, "  and %u more", files->len - FILES_NAMED);
    return false;
}

/* rocprofv3 runs the program again for each set of counters, into pmc_1, pmc_2 and so on. */
static bool are_passes(const GPtrArray *files)
{
    g_autoptr(GRegex) regex = g_regex_new("^(.*?)(pmc|pass)_(\\d+)/", G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) parents = ck_strings_new();
    g_autoptr(GPtrArray) passes = ck_strings_new();
    for (guint i = 0; i < files->len; i++) {
        const CkTraceFile *file = files->pdata[i];
        g_autoptr(GMatchInfo) match = NULL;
        if (file->kind != CK_KIND_COUNTER_CSV || !g_regex_match(regex, file->path, 0, &match))
            return false;
        g_autofree char *parent = g_match_info_fetch(match, 1);
        g_autofree char *pass = g_match_info_fetch(match, 3);
        ck_strings_add_once(parents, parent);
        ck_strings_add_once(passes, pass);
    }
    return parents->len == 1 && passes->len == files->len;
}

static bool can_be_one_run(const GPtrArray *files)
{
    const CkProfileKind kind = ((const CkTraceFile *)files->pdata[0])->kind;
    for (guint i = 1; i < files->len; i++)
        if (((const CkTraceFile *)files->pdata[i])->kind != kind || kind > CK_KIND_CHROME_JSON)
            return false;
    return true;
}

/* No two processes begin and end in the same nanoseconds. `names` has a file for each span. */
static bool check_not_a_copy(const CkGpuTrace *trace, GHashTable *names, GError **error)
{
    g_autofree char *span =
        g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT, trace->first, trace->last);
    const char *earlier = g_hash_table_lookup(names, span);
    if (earlier && ck_gpu_trace_span(trace) > 0)
        return ck_fail(error, CK_ERROR_FAILED, "%s and %s hold the same launches; name one of them",
                       earlier, ck_gpu_trace_file(trace));
    g_hash_table_insert(names, g_steal_pointer(&span), (char *)ck_gpu_trace_file(trace));
    return true;
}

/* `*together` turns false if the file has kernels, and none ran while those read before did. */
static bool read_further_file(const CkTraceFile *file, CkGpuTrace *trace, GHashTable *names_by_span,
                              bool *together, GError **error)
{
    const int64_t first = trace->first;
    const int64_t last = trace->last;
    const guint before = trace->dispatches->rows->len;
    trace->first = G_MAXINT64;
    trace->last = 0;
    if (!read_file(file, trace, error) || !check_not_a_copy(trace, names_by_span, error))
        return false;
    *together = before == 0 || before == trace->dispatches->rows->len ||
                (trace->first <= last && trace->last >= first);
    trace->first = MIN(trace->first, first);
    trace->last = MAX(trace->last, last);
    return true;
}

static bool fail_without_dispatches(const char *path, const CkTraceFile *file,
                                    const CkGpuTrace *trace, GError **error)
{
    ck_error_set(error, CK_ERROR_FORMAT, "%s holds no kernel dispatches", path);
    for (guint i = 0; i < trace->warnings->len; i++)
        ck_error_hint(error, "%s", (const char *)trace->warnings->pdata[i]);
    if (file->kind == CK_KIND_CHROME_JSON || file->kind == CK_KIND_OTHER_JSON)
        ck_error_hint(error, "No event in it has the category 'kernel'. PyTorch records those with "
                             "ProfilerActivity.CUDA.\nFrom rocprof, name the CSV file instead.");
    else
        ck_error_hint(error, "The program launched none, or they were not traced, as %s does.",
                      trace->vendor == CK_VENDOR_AMD ? "rocprofv3 --kernel-trace"
                                                     : "nsys profile --trace=cuda");
    return false;
}

bool ck_trace_files_read(const char *path, const GPtrArray *files, CkGpuTrace *trace,
                         GError **error)
{
    if (!can_be_one_run(files))
        return fail_as_several(path, files, error);
    const bool in_passes = are_passes(files);
    const bool from_one_command = ck_dir_has(path, CK_TRACE_FOLDER);
    g_autoptr(GHashTable) names_by_span =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < files->len; i++) {
        bool together = false;
        trace->is_later_pass = in_passes && i > 0;
        if (!read_further_file(files->pdata[i], trace, names_by_span, &together, error))
            return false;
        if (!together && !from_one_command)
            return fail_as_several(path, files, error);
    }
    if (trace->dispatches->rows->len == 0)
        return fail_without_dispatches(path, files->pdata[0], trace, error);
    ck_gpu_trace_finish(trace);
    return true;
}
