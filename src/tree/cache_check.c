#include "tree/cache_check.h"

#include "base/file.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/signals.h"
#include "base/text.h"
#include "tree/commands.h"

#define TRIAL_DIR CK_TREE_STATE_DIR "/cache-trial"
#define MOST_OBJECT_BYTES (64 * CK_MIB)

static guint64 count_hits(const char *sccache)
{
    static const char heading[] = "\nCache hits  ";
    g_autoptr(CkProc) ask = ck_proc_new(sccache, "--show-stats", NULL);
    g_autofree char *text = ck_proc_capture(ask, NULL);
    const char *row = text ? strstr(text, heading) : NULL;
    return row ? g_ascii_strtoull(row + strlen(heading), NULL, 10) : 0;
}

/* Returns the object's checksum, or NULL when the compile fails. */
static char *compile(CkProc *compiler, int on_device, int on_host)
{
    g_autofree char *source = g_build_filename(compiler->dir, "trial.cpp", NULL);
    g_autofree char *object = g_build_filename(compiler->dir, "trial.o", NULL);
    g_autofree char *text =
        g_strdup_printf("#if defined __HIP_DEVICE_COMPILE__ || defined __CUDA_ARCH__\n"
                        "#define VALUE %d\n#else\n#define VALUE %d\n#endif\n"
                        "__attribute__((device)) int on_device = VALUE;\nint on_host = VALUE;\n",
                        on_device, on_host);
    size_t length = 0;
    g_autofree char *bytes =
        ck_file_write(source, text, -1, NULL) && ck_proc_run_quietly(compiler, NULL)
            ? ck_file_read(object, MOST_OBJECT_BYTES, &length, NULL)
            : NULL;
    return bytes ? g_compute_checksum_for_data(G_CHECKSUM_SHA1, (guchar *)bytes, length) : NULL;
}

/* `arguments` start with sccache. A file that the compiler alone refuses tells nothing. */
static const char *find_flaw(const GPtrArray *arguments, const char *dir)
{
    const char *sccache = arguments->pdata[0];
    g_autoptr(CkProc) compiler = ck_proc_new(sccache, NULL);
    for (guint i = 1; i < arguments->len; i++)
        ck_proc_add(compiler, arguments->pdata[i], NULL);
    ck_proc_set_dir(compiler, dir);
    g_autofree char *first = compile(compiler, 1, 1);
    if (!first) {
        g_ptr_array_remove_index(compiler->argv, 0);
        first = compile(compiler, 1, 1);
        return first ? "cannot compile" : NULL;
    }
    const guint64 before = count_hits(sccache);
    g_autofree char *again = compile(compiler, 1, 1);
    if (!again || count_hits(sccache) == before)
        return "does not cache";
    g_autofree char *other_device = compile(compiler, 2, 1);
    g_autofree char *other_host = compile(compiler, 1, 2);
    const bool is_stale = g_strcmp0(first, other_device) == 0 || g_strcmp0(first, other_host) == 0;
    return is_stale ? "overlooks edits to" : NULL;
}

/* As CMake's languages, and hip::device, give them. */
static void add_options(const CkCommands *commands, bool is_cuda, GPtrArray *arguments)
{
    const char *compiler = arguments->pdata[1];
    const GPtrArray *gpus = commands->gpus[is_cuda ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD];
    const bool is_nvcc = g_str_has_suffix(compiler, "nvcc");
    if (is_cuda || commands->names_gpu_language || !g_str_has_suffix(compiler, "hipcc")) {
        ck_strings_addf(arguments, "-x");
        ck_strings_addf(arguments, "%s", is_nvcc ? "cu" : is_cuda ? "cuda" : "hip");
    }
    if (!is_nvcc && gpus->len > 0) {
        const char *gpu = gpus->pdata[0];
        ck_strings_addf(arguments, "--offload-arch=%s%.*s", is_cuda ? "sm_" : "",
                        (int)strcspn(gpu, is_cuda ? "-" : ":"), gpu);
    }
    if (!is_nvcc && !is_cuda) {
        ck_strings_addf(arguments, "-nogpuinc");
        ck_strings_addf(arguments, "-nogpulib");
    }
    static const char *const files[] = {"-c", "trial.cpp", "-o", "trial.o"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        ck_strings_addf(arguments, "%s", files[i]);
}

bool ck_cache_check_sccache(const CkTree *tree, const char *sccache, GError **error)
{
    g_autoptr(CkCommands) commands = ck_commands_read(tree);
    const char *cuda = g_hash_table_lookup(commands->compilers, "CUDA");
    const char *compiler = cuda ? cuda : g_hash_table_lookup(commands->compilers, "HIP");
    if (!compiler && commands->gpus[CK_VENDOR_NVIDIA]->len == 0)
        compiler = g_hash_table_lookup(commands->compilers, "CXX");
    if (!compiler || !ck_commands_have_gpu_code(commands))
        return true;
    g_autoptr(GPtrArray) arguments = ck_strings_new();
    ck_strings_addf(arguments, "%s", sccache);
    ck_strings_addf(arguments, "%s", compiler);
    add_options(commands, cuda != NULL, arguments);
    g_autofree char *dir = g_build_filename(tree->dir, TRIAL_DIR, NULL);
    if (!ck_dir_make(dir, error))
        return false;
    const char *flaw = find_flaw(arguments, dir);
    if (!ck_remove_tree(dir, error) || !ck_signals_check(error))
        return false;
    return !flaw ||
           ck_fail(error, CK_ERROR_NOT_FOUND,
                   "this sccache %s the GPU code of %s, so the tree has no cache\n"
                   "Install ccache, for example with 'apt install ccache', and give --cache again.",
                   flaw, compiler);
}
