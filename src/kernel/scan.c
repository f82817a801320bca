#include "kernel/scan.h"

#include "base/file.h"
#include "base/message.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "format/elf_file.h"
#include "host/resources.h"
#include "kernel/bundle.h"
#include "kernel/code_object.h"

/* Each thread holds one decompressed bundle. */
#define MAX_THREADS 16u

typedef enum {
    UNREAD_UNLINKED,
    UNREAD_LTO,
    UNREAD_CUDA,
    UNREAD_STRIPPED,
    UNREAD_KIND_COUNT,
} UnreadKind;

static const char *const unread_reasons[UNREAD_KIND_COUNT] = {
    [UNREAD_UNLINKED] = ("holds GPU code that is not yet compiled to the end, as with -fgpu-rdc: "
                         "name the program or shared library that it is linked into"),
    [UNREAD_LTO] = ("was compiled with -flto, which hides its GPU code: name the program or shared "
                    "library that it is linked into"),
    [UNREAD_CUDA] =
        "holds NVIDIA kernels, which ck does not read: try cuobjdump --dump-resource-usage",
    [UNREAD_STRIPPED] = "has had its GPU code removed, as a file of debug symbols has",
};

/* One bundle or bare code object, and what came of reading it. */
typedef struct {
    const char *file;
    CkBytes bytes;
    GPtrArray *kernels;
    bool unfinished;
    GError *error;
} Piece;

struct CkScan {
    GPtrArray *contents; /* of GBytes, which the pieces borrow from */
    GArray *pieces;
    const char *first_unread[UNREAD_KIND_COUNT]; /* the file where each kind was first met */
};

GBytes *ck_scan_load(const char *path, GError **error)
{
    g_autoptr(GMappedFile) mapped = ck_is_file(path) ? g_mapped_file_new(path, false, NULL) : NULL;
    if (mapped)
        return g_mapped_file_get_bytes(mapped);
    size_t length = 0;
    char *data = ck_file_read(path, CK_SCAN_MAX_PIPED_BYTES, &length, error);
    return data ? g_bytes_new_take(data, length) : NULL;
}

static void clear_piece(void *data)
{
    Piece *piece = data;
    g_clear_pointer(&piece->kernels, g_ptr_array_unref);
    g_clear_error(&piece->error);
}

CkScan *ck_scan_new(void)
{
    CkScan *scan = g_new0(CkScan, 1);
    scan->contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    scan->pieces = g_array_new(false, false, sizeof(Piece));
    g_array_set_clear_func(scan->pieces, clear_piece);
    return scan;
}

void ck_scan_free(CkScan *scan)
{
    g_array_unref(scan->pieces);
    g_ptr_array_unref(scan->contents);
    g_free(scan);
}

static void add_piece(CkScan *scan, const char *file, CkBytes bytes)
{
    const Piece piece = {
        .file = g_intern_string(file), .bytes = bytes, .kernels = ck_kernels_new()};
    g_array_append_val(scan->pieces, piece);
}

static void note_unread(CkScan *scan, UnreadKind kind, const char *file)
{
    if (!scan->first_unread[kind])
        scan->first_unread[kind] = g_intern_string(file);
}

static bool add_bundles(CkScan *scan, const char *file, CkBytes rest, GError **error)
{
    for (CkBytes bundle; rest.length > 0; add_piece(scan, file, bundle))
        if (!ck_bundle_take(&rest, &bundle, error))
            return false;
    return true;
}

static bool add_elf(CkScan *scan, const char *file, CkBytes bytes, GError **error)
{
    g_autoptr(CkElf) elf = ck_elf_open(bytes, error);
    if (!elf)
        return false;
    if (ck_elf_is_amdgpu(elf)) {
        add_piece(scan, file, bytes);
        return true;
    }
    const GArray *sections = ck_elf_sections(elf);
    for (guint i = 0; i < sections->len; i++) {
        const CkElfSection *section = &g_array_index(sections, CkElfSection, i);
        if (g_str_equal(section->name, ".hip_fatbin")) {
            if (section->bytes.length == 0)
                note_unread(scan, UNREAD_STRIPPED, file);
            if (!add_bundles(scan, file, section->bytes, error))
                return false;
        } else if (g_str_equal(section->name, ".nv_fatbin") ||
                   g_str_equal(section->name, ".nv.info")) {
            note_unread(scan, UNREAD_CUDA, file);
        } else if (g_str_has_prefix(section->name, CK_BUNDLE_MAGIC "hip") ||
                   g_str_equal(section->name, ".llvm.offloading")) {
            note_unread(scan, UNREAD_UNLINKED, file);
        }
    }
    return true;
}

/* Bitcode packs its data, but keeps the names of its symbols as plain text. */
static bool is_hip_bitcode(CkBytes bytes)
{
    static const char symbol[] = "__hip_fatbin";
    return ck_bytes_start_with(bytes, "BC\xc0\xde") &&
           memmem(bytes.data, bytes.length, symbol, strlen(symbol));
}

static bool is_object(CkBytes bytes)
{
    return ck_is_elf(bytes) || ck_is_bundle(bytes) || is_hip_bitcode(bytes);
}

static CkBytes bytes_of(GBytes *contents)
{
    return (CkBytes){g_bytes_get_data(contents, NULL), g_bytes_get_size(contents)};
}

bool ck_scan_recognises(GBytes *contents)
{
    return is_object(bytes_of(contents)) || ck_is_archive(bytes_of(contents));
}

static bool add_object(CkScan *scan, const char *file, CkBytes bytes, GError **error)
{
    if (ck_is_elf(bytes))
        return add_elf(scan, file, bytes, error);
    if (ck_is_bundle(bytes))
        return add_bundles(scan, file, bytes, error);
    note_unread(scan, UNREAD_LTO, file);
    return true;
}

typedef struct {
    CkScan *scan;
    const char *name;
} Archive;

static bool add_member(const char *name, CkBytes member, void *data, GError **error)
{
    const Archive *archive = data;
    g_autofree char *file = g_strdup_printf("%s(%s)", archive->name, name);
    if (!is_object(member) || add_object(archive->scan, file, member, error))
        return true;
    g_prefix_error(error, "in %s, ", name);
    return false;
}

static bool add_file(CkScan *scan, const char *name, CkBytes bytes, GError **error)
{
    if (is_object(bytes))
        return add_object(scan, name, bytes, error);
    if (ck_is_archive(bytes))
        return ck_archive_each(bytes, add_member, &(Archive){scan, name}, error);
    if (ck_bytes_start_with(bytes, "!<thin>\n"))
        return ck_fail(
            error, CK_ERROR_FORMAT,
            "a thin archive only lists its objects\nName those instead: 'ar t' prints them.");
    return ck_fail(error, CK_ERROR_FORMAT,
                   bytes.length == 0
                       ? "it is empty"
                       : "it is not an object, archive, shared library, program or code object");
}

bool ck_scan_add(CkScan *scan, const char *name, GBytes *contents, GError **error)
{
    g_ptr_array_add(scan->contents, g_bytes_ref(contents));
    if (add_file(scan, name, bytes_of(contents), error))
        return true;
    g_prefix_error(error, "cannot read kernels from %s: ", name);
    return false;
}

static void read_piece(guint index, guint worker G_GNUC_UNUSED, void *data)
{
    const CkScan *scan = data;
    Piece *piece = &g_array_index(scan->pieces, Piece, index);
    if (ck_is_bundle(piece->bytes))
        ck_bundle_read(piece->bytes, piece->kernels, &piece->unfinished, &piece->error);
    else
        ck_code_object_read(piece->bytes, NULL, piece->kernels, &piece->error);
    for (guint i = 0; i < piece->kernels->len; i++)
        ((CkKernel *)piece->kernels->pdata[i])->file = piece->file;
}

GPtrArray *ck_scan_finish(CkScan *scan, GPtrArray *unread, GError **error)
{
    const unsigned cpus = scan->pieces->len > 1 ? ck_host_cpus() : 1;
    ck_parallel_for(scan->pieces->len, MIN(cpus, MAX_THREADS), read_piece, scan);
    g_autoptr(GPtrArray) kernels = ck_kernels_new();
    for (guint i = 0; i < scan->pieces->len; i++) {
        Piece *piece = &g_array_index(scan->pieces, Piece, i);
        if (piece->error) {
            g_propagate_prefixed_error(error, g_steal_pointer(&piece->error),
                                       "cannot read kernels from %s: ", piece->file);
            return NULL;
        }
        if (piece->unfinished)
            note_unread(scan, UNREAD_UNLINKED, piece->file);
        g_ptr_array_extend_and_steal(kernels, g_steal_pointer(&piece->kernels));
    }
    for (size_t kind = 0; kind < UNREAD_KIND_COUNT; kind++)
        if (scan->first_unread[kind])
            ck_strings_addf(unread, "%s %s", scan->first_unread[kind], unread_reasons[kind]);
    return g_steal_pointer(&kernels);
}

/* GPU code that cannot be read must never pass for "no kernels, so no spills". */
GPtrArray *ck_scan_kernels(CkScan *scan, GError **error)
{
    g_autoptr(GPtrArray) unread = ck_strings_new();
    g_autoptr(GPtrArray) kernels = ck_scan_finish(scan, unread, error);
    if (kernels && kernels->len == 0 && unread->len > 0) {
        ck_error_set(error, CK_ERROR_FORMAT, "%s", (const char *)unread->pdata[0]);
        return NULL;
    }
    ck_warn_each(unread);
    return g_steal_pointer(&kernels);
}

GPtrArray *ck_scan_files(const GPtrArray *paths, GError **error)
{
    g_autoptr(CkScan) scan = ck_scan_new();
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *name = g_path_is_absolute(path) ? ck_path_display(path) : g_strdup(path);
        g_autoptr(GBytes) contents = ck_scan_load(path, error);
        if (!contents || !ck_scan_add(scan, name, contents, error))
            return NULL;
    }
    return ck_scan_kernels(scan, error);
}
