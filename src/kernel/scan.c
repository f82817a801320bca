#include "kernel/scan.h"

#include "base/file.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "format/elf_file.h"
#include "host/resources.h"
#include "kernel/bundle.h"
#include "kernel/code_object.h"
#include "kernel/cubin.h"
#include "kernel/fatbin.h"
#include "kernel/offload_binary.h"

/* Each thread holds one decompressed bundle. */
#define MAX_THREADS 16u

typedef enum {
    UNREAD_UNLINKED,
    UNREAD_LTO,
    UNREAD_PTX,
    UNREAD_KPACK,
    UNREAD_OLD_OPENMP,
    UNREAD_SPIRV,
    UNREAD_STRIPPED,
    UNREAD_KIND_COUNT,
} UnreadKind;

static const char *const unread_reasons[UNREAD_KIND_COUNT] = {
    [UNREAD_UNLINKED] = ("holds GPU code that is not yet compiled to the end, as with -fgpu-rdc: "
                         "name the program or shared library that it is linked into"),
    [UNREAD_LTO] =
        ("was compiled with -flto or the like, which hides its GPU code: name the program "
         "or shared library that it is linked into"),
    [UNREAD_PTX] = ("holds code only as PTX, which gets its registers when the driver compiles it: "
                    "compile for a real GPU too, as with -arch=sm_90"),
    [UNREAD_KPACK] = "keeps its GPU code in a separate .kpack archive, which ck does not read",
    [UNREAD_OLD_OPENMP] =
        "holds OpenMP offload code in the form of an older compiler, which ck does not read",
    [UNREAD_SPIRV] =
        ("holds SPIR-V, which gets its registers when the runtime compiles it: compile "
         "for a real GPU too, as with --offload-arch=gfx942"),
    [UNREAD_STRIPPED] = "has had its GPU code removed, as a file of debug symbols has",
};

/* One bundle, entry of a fat binary or bare image, and what came of reading it. */
typedef struct {
    const char *file;
    GBytes *container;
    GPtrArray *kernels;
    guint images;
    guint finished_images;
    bool has_unread[UNREAD_KIND_COUNT];
    GError *error;
} Piece;

struct CkScan {
    GBytes *contents; /* of the file that is being added; borrowed */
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
    g_bytes_unref(piece->container);
    g_clear_error(&piece->error);
}

CkScan *ck_scan_new(void)
{
    CkScan *scan = g_new0(CkScan, 1);
    scan->pieces = g_array_new(false, false, sizeof(Piece));
    g_array_set_clear_func(scan->pieces, clear_piece);
    return scan;
}

void ck_scan_free(CkScan *scan)
{
    g_array_unref(scan->pieces);
    g_free(scan);
}

static CkBytes bytes_of(GBytes *contents)
{
    return (CkBytes){g_bytes_get_data(contents, NULL), g_bytes_get_size(contents)};
}

static void add_piece(CkScan *scan, const char *file, CkBytes bytes)
{
    const size_t offset = (size_t)(bytes.data - bytes_of(scan->contents).data);
    const Piece piece = {g_intern_string(file),
                         g_bytes_new_from_bytes(scan->contents, offset, bytes.length),
                         ck_kernels_new()};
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

static bool add_fatbins(CkScan *scan, const char *file, CkBytes rest, GError **error)
{
    while (rest.length > 0) {
        g_auto(CkFatbin) fatbin = {0};
        if (!ck_fatbin_take(&rest, &fatbin, error))
            return false;
        for (guint i = 0; i < fatbin.cubins->len; i++)
            add_piece(scan, file, g_array_index(fatbin.cubins, CkBytes, i));
        if (fatbin.cubins->len == 0 && (fatbin.has_ptx || fatbin.has_lto_code))
            note_unread(scan, fatbin.has_lto_code ? UNREAD_LTO : UNREAD_PTX, file);
    }
    return true;
}

static bool is_spirv(CkBytes bytes)
{
    return ck_bytes_start_with(bytes, "\x03\x02\x23\x07");
}

static bool is_bitcode(CkBytes bytes)
{
    return ck_bytes_start_with(bytes, "BC\xc0\xde");
}

static bool is_ptx(CkBytes bytes)
{
    static const char directive[] = "\n.target sm_";
    return bytes.length > 0 && strchr("/.\n", bytes.data[0]) &&
           memmem(bytes.data, MIN(bytes.length, 4096), directive, strlen(directive));
}

/* A file that is being added. */
typedef struct {
    CkScan *scan;
    const char *name;
} File;

static bool add_offload_image(CkBytes image, const char *id G_GNUC_UNUSED, void *data,
                              GError **error G_GNUC_UNUSED)
{
    const File *file = data;
    if (ck_is_elf(image))
        add_piece(file->scan, file->name, image);
    else
        note_unread(file->scan, is_spirv(image) ? UNREAD_SPIRV : UNREAD_UNLINKED, file->name);
    return true;
}

static bool add_section(CkScan *scan, const char *file, const CkElf *elf,
                        const CkElfSection *section, GError **error)
{
    const bool is_hip = g_str_equal(section->name, ".hip_fatbin");
    const bool is_openmp = g_str_equal(section->name, ".llvm.offloading");
    /* A linked file keeps the separately compiled code beside the result of linking it. */
    const bool is_cuda =
        g_str_equal(section->name, ".nv_fatbin") ||
        (g_str_equal(section->name, "__nv_relfatbin") && !ck_elf_header(elf).is_linked);
    if (g_str_has_prefix(section->name, CK_BUNDLE_MAGIC "hip") ||
        g_str_has_prefix(section->name, CK_BUNDLE_MAGIC "openmp"))
        note_unread(scan, UNREAD_UNLINKED, file);
    if (!is_hip && !is_openmp && !is_cuda)
        return true;
    if (section->bytes.length == 0)
        note_unread(scan, UNREAD_STRIPPED, file);
    if (is_openmp)
        return ck_offload_binary_each(section->bytes, add_offload_image, &(File){scan, file},
                                      error);
    return (is_hip ? add_bundles : add_fatbins)(scan, file, section->bytes, error);
}

static bool add_elf(CkScan *scan, const char *file, CkBytes bytes, GError **error)
{
    g_autoptr(CkElf) elf = ck_elf_open(bytes, error);
    if (!elf)
        return false;
    if (ck_elf_header(elf).machine != CK_ELF_HOST) {
        add_piece(scan, file, bytes);
        return true;
    }
    if (ck_elf_find_section(elf, ".rocm_kpack_ref")) {
        note_unread(scan, UNREAD_KPACK, file);
        return true;
    }
    if (ck_elf_find_section(elf, "omp_offloading_entries") &&
        !ck_elf_find_section(elf, ".llvm.offloading"))
        note_unread(scan, UNREAD_OLD_OPENMP, file);
    const GArray *sections = ck_elf_sections(elf);
    for (guint i = 0; i < sections->len; i++)
        if (!add_section(scan, file, elf, &g_array_index(sections, CkElfSection, i), error))
            return false;
    return true;
}

/* Bitcode packs its data, but keeps the names of its symbols as plain text. */
static bool is_hip_bitcode(CkBytes bytes)
{
    static const char symbol[] = "__hip_fatbin";
    return is_bitcode(bytes) && memmem(bytes.data, bytes.length, symbol, strlen(symbol));
}

static bool is_object(CkBytes bytes)
{
    return ck_is_elf(bytes) || ck_is_bundle(bytes) || ck_is_fatbin(bytes) ||
           is_hip_bitcode(bytes) || is_spirv(bytes) || is_ptx(bytes);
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
    if (ck_is_fatbin(bytes))
        return add_fatbins(scan, file, bytes, error);
    note_unread(scan,
                is_spirv(bytes) ? UNREAD_SPIRV
                : is_ptx(bytes) ? UNREAD_PTX
                                : UNREAD_LTO,
                file);
    return true;
}

static bool add_member(const char *name, CkBytes member, void *data, GError **error)
{
    const File *archive = data;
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
        return ck_archive_each(bytes, add_member, &(File){scan, name}, error);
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
    scan->contents = contents;
    if (add_file(scan, name, bytes_of(contents), error))
        return true;
    g_prefix_error(error, "cannot read kernels from %s: ", name);
    return false;
}

static bool each_image(GBytes *container, CkImageFunc on_image, void *data, GError **error)
{
    const CkBytes bytes = bytes_of(container);
    if (ck_is_elf(bytes))
        return on_image(bytes, NULL, data, error);
    return (ck_is_bundle(bytes) ? ck_bundle_each : ck_fatbin_expand)(bytes, on_image, data, error);
}

static bool read_image(CkBytes image, const char *id, void *data, GError **error)
{
    Piece *piece = data;
    const guint index = piece->images++;
    if (is_spirv(image) || is_bitcode(image)) {
        const bool for_spirv = is_spirv(image) || (id && strstr(id, "spirv"));
        piece->has_unread[for_spirv ? UNREAD_SPIRV : UNREAD_UNLINKED] = true;
        return true;
    }
    g_autoptr(CkElf) elf = ck_elf_open(image, error);
    if (!elf)
        return false;
    /* OpenMP can offload to the host too. */
    const CkElfMachine machine = ck_elf_header(elf).machine;
    if (machine == CK_ELF_HOST && !id)
        return true;
    const guint first = piece->kernels->len;
    if (!(machine == CK_ELF_CUDA ? ck_cubin_read : ck_code_object_read)(elf, id, piece->kernels,
                                                                        error))
        return false;
    piece->finished_images++;
    for (guint i = first; i < piece->kernels->len; i++) {
        CkKernel *kernel = piece->kernels->pdata[i];
        kernel->file = piece->file;
        kernel->container = g_bytes_ref(piece->container);
        kernel->image_index = index;
    }
    return true;
}

static void read_piece(guint index, guint worker G_GNUC_UNUSED, void *data)
{
    const CkScan *scan = data;
    Piece *piece = &g_array_index(scan->pieces, Piece, index);
    each_image(piece->container, read_image, piece, &piece->error);
}

CkKernelSet *ck_scan_finish(CkScan *scan, GError **error)
{
    const unsigned cpus = scan->pieces->len > 1 ? ck_host_cpus() : 1;
    ck_parallel_for(scan->pieces->len, MIN(cpus, MAX_THREADS), read_piece, scan);
    g_autoptr(CkKernelSet) set = ck_kernel_set_new();
    for (UnreadKind kind = 0; kind < UNREAD_KIND_COUNT; kind++)
        set->has_gaps |= scan->first_unread[kind] != NULL;
    for (guint i = 0; i < scan->pieces->len; i++) {
        Piece *piece = &g_array_index(scan->pieces, Piece, i);
        if (piece->error) {
            g_propagate_prefixed_error(error, g_steal_pointer(&piece->error),
                                       "cannot read kernels from %s: ", piece->file);
            return NULL;
        }
        for (UnreadKind kind = 0; kind < UNREAD_KIND_COUNT; kind++)
            if (piece->has_unread[kind])
                note_unread(scan, kind, piece->file);
        set->has_gaps |= piece->has_unread[UNREAD_UNLINKED] ||
                         (piece->has_unread[UNREAD_SPIRV] && piece->finished_images == 0);
        g_ptr_array_extend_and_steal(set->kernels, g_steal_pointer(&piece->kernels));
    }
    for (UnreadKind kind = 0; kind < UNREAD_KIND_COUNT; kind++)
        if (scan->first_unread[kind])
            ck_strings_addf(set->unread, "%s %s", scan->first_unread[kind], unread_reasons[kind]);
    return g_steal_pointer(&set);
}

CkKernelSet *ck_scan_files(const GPtrArray *paths, GError **error)
{
    g_autoptr(CkScan) scan = ck_scan_new();
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *name = g_path_is_absolute(path) ? ck_path_display(path) : g_strdup(path);
        g_autoptr(GBytes) contents = ck_scan_load(path, error);
        if (!contents || !ck_scan_add(scan, name, contents, error))
            return NULL;
    }
    return ck_scan_finish(scan, error);
}

typedef struct {
    guint to_skip;
    GBytes *copy;
} Extraction;

static bool copy_image(CkBytes image, const char *id G_GNUC_UNUSED, void *data,
                       GError **error G_GNUC_UNUSED)
{
    Extraction *extraction = data;
    if (extraction->to_skip-- == 0)
        extraction->copy = g_bytes_new(image.data, image.length);
    return true;
}

GBytes *ck_scan_extract(const CkKernel *kernel, GError **error)
{
    Extraction extraction = {kernel->image_index, NULL};
    if (!each_image(kernel->container, copy_image, &extraction, error))
        g_clear_pointer(&extraction.copy, g_bytes_unref);
    return extraction.copy;
}
