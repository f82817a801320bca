/* Bundles that no compiler here writes, and damage of every kind to those that one did. */
#include "format/msgpack_reader.h"
#include "kernel/amd_code.h"
#include "kernel/occupancy.h"
#include "kernel/scan.h"

#include <elf.h>
#include <zlib.h>
#include <zstd.h>

static const char *const seeds[] = {"code_object", "bundle",      "archive", "cubin",
                                    "fatbin_lz4",  "fatbin_zstd", "openmp"};

static GBytes *load_seed(const char *name)
{
    g_autofree char *path =
        g_build_filename(CK_SOURCE_DIR, "tests/fuzz/seeds/kernel_file", name, NULL);
    GBytes *contents = ck_scan_load(path, NULL);
    g_assert_nonnull(contents);
    return contents;
}

/* Copies the bytes, so that a sanitizer sees any read past them. -1 for an error. */
static int count_kernels(const void *data, size_t length, const char *cause)
{
    g_autoptr(GBytes) contents = g_bytes_new(data, length);
    g_autoptr(CkScan) scan = ck_scan_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(CkKernelSet) set =
        ck_scan_add(scan, "input", contents, &error) ? ck_scan_finish(scan, &error) : NULL;
    if (set)
        return (int)set->kernels->len;
    g_assert_nonnull(strstr(error->message, "input"));
    if (cause && !strstr(error->message, cause))
        g_assert_cmpstr(error->message, ==, cause);
    return -1;
}

static void append_number(GString *out, uint64_t number, size_t width)
{
    for (size_t i = 0; i < width; i++)
        g_string_append_c(out, (char)(number >> 8 * i));
}

static void append_compressed(GString *out, GBytes *bundle, unsigned version, unsigned method)
{
    gsize length = 0;
    const uint8_t *plain = g_bytes_get_data(bundle, &length);
    uLongf packed_length = 2 * length;
    g_autofree uint8_t *packed = g_malloc(packed_length);
    if (method == 0)
        g_assert_cmpint(compress(packed, &packed_length, plain, length), ==, Z_OK);
    else
        packed_length = ZSTD_compress(packed, packed_length, plain, length, 3);

    const size_t width = version == 3 ? 8 : 4;
    g_string_append(out, "CCOB");
    append_number(out, version, 2);
    append_number(out, method, 2);
    if (version > 1)
        append_number(out, 16 + 2 * width + packed_length, width);
    append_number(out, length, width);
    g_autofree char *md5 = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, bundle);
    for (size_t i = 0; i < 16; i += 2)
        g_string_append_c(
            out, (char)(g_ascii_xdigit_value(md5[i]) * 16 + g_ascii_xdigit_value(md5[i + 1])));
    g_string_append_len(out, (const char *)packed, (gssize)packed_length);
}

static void test_every_version_and_method(void)
{
    g_autoptr(GBytes) bundle = load_seed("bundle");
    g_autoptr(GString) all =
        g_string_new_len(g_bytes_get_data(bundle, NULL), (gssize)g_bytes_get_size(bundle));
    for (unsigned kind = 0; kind < 6; kind++) {
        g_autoptr(GString) one = g_string_new(NULL);
        append_compressed(one, bundle, 1 + kind / 2, kind % 2);
        g_assert_cmpint(count_kernels(one->str, one->len, NULL), ==, 1);
        for (size_t length = 4; length < one->len; length++)
            g_assert_cmpint(count_kernels(one->str, length, "truncated"), ==, -1);

        while (kind % 3 && all->len % 4096)
            g_string_append_c(all, '\0');
        g_string_append_len(all, one->str, (gssize)one->len);
    }
    g_assert_cmpint(count_kernels(all->str, all->len, NULL), ==, 7);
}

static void test_refused_headers(void)
{
    static const struct {
        size_t offset;
        char byte;
        const char *cause;
    } changes[] = {{4, 4, "version 4"},
                   {6, 2, "method 2"},
                   {20, 1, "beyond the limit"},
                   {18, 1, "less than it claims"},
                   {24, 0, "checksum"}};
    g_autoptr(GBytes) bundle = load_seed("bundle");
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(GString) file = g_string_new(NULL);
        append_compressed(file, bundle, 3, 1);
        file->str[changes[i].offset] = changes[i].byte;
        g_assert_cmpint(count_kernels(file->str, file->len, changes[i].cause), ==, -1);
    }
}

static void test_every_truncation(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++) {
        g_autoptr(GBytes) whole = load_seed(seeds[i]);
        gsize size = 0;
        const char *data = g_bytes_get_data(whole, &size);
        g_assert_cmpint(count_kernels(data, size, NULL), ==, 1);
        /* Its first 8 bytes are all that an empty archive has. */
        /* A cubin ends with its program headers, which nothing here needs. */
        const size_t needed = g_str_equal(seeds[i], "cubin")
                                  ? ck_bytes_word_at((CkBytes){(const uint8_t *)data, size},
                                                     offsetof(Elf64_Ehdr, e_phoff))
                                  : size;
        for (size_t length = 9; length < needed; length++)
            if (count_kernels(data, length, NULL) != -1)
                g_error("%s cut to %zu bytes was accepted", seeds[i], length);
    }
}

static void test_random_damage(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++) {
        g_autoptr(GBytes) whole = load_seed(seeds[i]);
        const gsize size = g_bytes_get_size(whole);
        int refused = 0;
        for (int round = 0; round < 3000; round++) {
            g_autofree uint8_t *data = g_memdup2(g_bytes_get_data(whole, NULL), size);
            for (int left = g_rand_int_range(random, 1, 8); left > 0; left--)
                data[g_rand_int_range(random, 0, (int)size)] = (uint8_t)g_rand_int(random);
            refused += count_kernels(data, size, NULL) < 0;
        }
        g_assert_cmpint(refused, >, 300);
    }
}

#define BYTES(literal) ((CkBytes)CK_BYTES_INIT(literal))

static void test_msgpack(void)
{
    const CkBytes values[] = {
        BYTES("\xc0"),
        BYTES("\xff"),
        BYTES("\xc4\x02xy"),
        BYTES("\xc5\x00\x01x"),
        BYTES("\xc7\x01tx"),
        BYTES("\xcawxyz"),
        BYTES("\xcbstuvwxyz"),
        BYTES("\xd1\xff\xff"),
        BYTES("\xd4tx"),
        BYTES("\xd7tstuvwxyz"),
        BYTES("\xdb\0\0\0\x01x"),
        BYTES("\xdc\x00\x02\x90\x80"),
        BYTES("\xdf\0\0\0\x01\xa1k\x91\xc3"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        CkBytes rest = values[i];
        g_assert_true(ck_msgpack_skip(&rest));
        g_assert_cmpuint(rest.length, ==, 0);
        g_assert_false(ck_msgpack_skip(&(CkBytes){values[i].data, values[i].length - 1}));
    }
    uint64_t number = 0;
    g_assert_true(ck_msgpack_number(&BYTES("\xce\x00\x01\x00\x02"), &number));
    g_assert_cmpuint(number, ==, 65538);
    g_assert_true(ck_msgpack_number(&BYTES("\xd1\x01\x00"), &number));
    g_assert_cmpuint(number, ==, 256);
    g_assert_false(ck_msgpack_number(&BYTES("\xd0\x80"), &number));
    g_assert_false(ck_msgpack_skip(&BYTES("\xc1")));
    g_assert_false(ck_msgpack_skip(&BYTES("\xdd\xff\xff\xff\xff\x01")));

    g_autofree char *deep = g_strnfill(1000000, '\x91');
    g_assert_true(ck_msgpack_skip(&(CkBytes){(uint8_t *)deep, 1000001}));
}

/* Saved baselines hold such hashes. */
static void test_hashes_never_change(void)
{
    static const char *const hashes[][2] = {{"code_object", "26aab9c382f3cc4d"},
                                            {"cubin", "ef3147cd52c40bd5"}};
    for (size_t i = 0; i < G_N_ELEMENTS(hashes); i++) {
        g_autoptr(GBytes) contents = load_seed(hashes[i][0]);
        g_autoptr(CkScan) scan = ck_scan_new();
        g_assert_true(ck_scan_add(scan, "input", contents, NULL));
        g_autoptr(CkKernelSet) set = ck_scan_finish(scan, NULL);
        g_assert_cmpstr(((const CkKernel *)set->kernels->pdata[0])->code_hash, ==, hashes[i][1]);
    }
}

static void test_overlap_is_limited(void)
{
    g_autoptr(GBytes) seed = load_seed("code_object");
    g_autoptr(CkElf) elf =
        ck_elf_open((CkBytes){g_bytes_get_data(seed, NULL), g_bytes_get_size(seed)}, NULL);
    g_autoptr(CkImage) image = ck_amd_image_new(elf);
    g_assert_true(ck_image_check_effort(image, NULL));
    g_assert_false(ck_image_spend(image, (uint64_t)1 << 30));
    g_autoptr(GError) error = NULL;
    g_assert_false(ck_image_check_effort(image, &error));
    g_assert_error(error, CK_ERROR, CK_ERROR_LIMIT);
}

static void test_targets_that_clang_19_lacks(void)
{
    CkKernel kernel = {.target = g_intern_string("gfx950:xnack-"),
                       .figures = {[CK_KERNEL_VGPRS] = 32,
                                   [CK_KERNEL_LDS_BYTES] = 40960,
                                   [CK_KERNEL_WORKGROUP_SIZE] = 256,
                                   [CK_KERNEL_WAVEFRONT_SIZE] = 64}};
    g_assert_cmpuint(ck_occupancy(&kernel, NULL).waves, ==, 4);
    kernel.target = g_intern_string("gfx1300");
    g_assert_cmpuint(ck_occupancy(&kernel, NULL).waves, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/kernel-file/versions", test_every_version_and_method);
    g_test_add_func("/kernel-file/headers", test_refused_headers);
    g_test_add_func("/kernel-file/truncation", test_every_truncation);
    g_test_add_func("/kernel-file/damage", test_random_damage);
    g_test_add_func("/kernel-file/hashes", test_hashes_never_change);
    g_test_add_func("/kernel-file/overlap", test_overlap_is_limited);
    g_test_add_func("/kernel-file/msgpack", test_msgpack);
    g_test_add_func("/kernel-file/new-targets", test_targets_that_clang_19_lacks);
    return g_test_run();
}
