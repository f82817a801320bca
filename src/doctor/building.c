#include "doctor/checks.h"

#include "base/file.h"
#include "base/text.h"
#include "container/root_only.h"
#include "host/resources.h"
#include "tree/access.h"
#include "tree/architectures.h"
#include "tree/check.h"
#include "tree/origin.h"
#include "tree/toolchain.h"

#define GIB ((uint64_t)CK_MIB * 1024)

static void report_missing(const CkDoctor *doctor, const char *name, const char *problem,
                           const char *package)
{
    g_autofree char *closed = doctor->inside ? ck_root_only_explain(name) : NULL;
    if (closed)
        ck_doctor_add(doctor, name, CK_HEALTH_BROKEN, "%s", closed);
    else if (doctor->inside)
        ck_doctor_add(doctor, name, CK_HEALTH_BROKEN,
                      "%s\nUse an image that has it: ck start --recreate --image IMAGE", problem);
    else if (doctor->must_build)
        ck_doctor_add(doctor, name, CK_HEALTH_BROKEN, "%s\nsudo apt install %s", problem, package);
    else
        ck_doctor_add(doctor, name, CK_HEALTH_OK, "%s; builds can use the container's", problem);
}

static void check_tool(const CkDoctor *doctor, const char *program, const char *oldest,
                       const char *package)
{
    g_autoptr(CkProc) ask = ck_proc_new(program, "--version", NULL);
    g_autofree char *answer = ck_proc_capture(ask, NULL);
    const char *digits = answer ? answer + strcspn(answer, G_CSET_DIGITS) : "";
    g_autofree char *version = g_strndup(digits, strspn(digits, G_CSET_DIGITS "."));
    if (g_str_has_suffix(version, ".")) /* as in 1.13.2.git */
        *strrchr(version, '.') = '\0';
    g_autofree char *problem = answer ? g_strdup_printf("%s is older than %s", version, oldest)
                                      : g_strdup("not installed");
    if (answer && strverscmp(version, oldest) >= 0)
        ck_doctor_add(doctor, program, CK_HEALTH_OK, "%s", version);
    else
        report_missing(doctor, program, problem, package);
}

static bool is_used_elsewhere(const CkDoctor *doctor, const CkTree *tree)
{
    return ck_tree_is_from_other_side(tree) || (ck_tree_is_at_workspace(tree) && !doctor->inside);
}

static void check_compiler(const CkDoctor *doctor, const char *compiler)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CkProc) ask = ck_proc_new(compiler, "--version", NULL);
    ask->most_silence_ms = 60000;
    g_autofree char *answer = ck_proc_capture(ask, &error);
    if (answer) {
        ck_doctor_add(doctor, "compiler", CK_HEALTH_OK, "%s", compiler);
        return;
    }
    g_autofree char *closed = doctor->inside ? ck_root_only_explain(compiler) : NULL;
    if (closed)
        ck_doctor_add(doctor, "compiler", CK_HEALTH_BROKEN, "%s", closed);
    else
        ck_doctor_add(doctor, "compiler", CK_HEALTH_BROKEN,
                      "the tree's compiler does not work: %.*s\n"
                      "Install it again, or choose another: ck build --reconfigure",
                      (int)strcspn(error->message, "\n"), error->message);
}

/* CMake records the compiler that it uses in a folder named after its own version. The cache lacks
 * one that a toolchain file or the project has set. */
static char *compiler_of_tree(const CkTree *tree, const char *language)
{
    g_autofree char *variable = g_strdup_printf("CMAKE_%s_COMPILER", language);
    g_autofree char *path =
        g_strdup_printf("%s/CMakeFiles/%s.%s.%s/CMake%sCompiler.cmake", tree->dir,
                        ck_tree_value(tree, "CMAKE_CACHE_MAJOR_VERSION") ?: "",
                        ck_tree_value(tree, "CMAKE_CACHE_MINOR_VERSION") ?: "",
                        ck_tree_value(tree, "CMAKE_CACHE_PATCH_VERSION") ?: "", language);
    g_autofree char *text = ck_file_read_text(path, CK_MIB, NULL);
    g_autofree char *start = g_strdup_printf("set(%s \"", variable);
    if (!text || !g_str_has_prefix(text, start))
        return g_strdup(ck_tree_value(tree, variable));
    const char *value = text + strlen(start);
    return g_strndup(value, strcspn(value, "\""));
}

/* False when the tree names none. */
static bool check_compilers_of_tree(const CkDoctor *doctor, const CkTree *tree)
{
    static const char *const languages[] = {"HIP", "CUDA", "CXX", "C"};
    g_autoptr(GPtrArray) compilers = ck_strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        g_autofree char *compiler = compiler_of_tree(tree, languages[i]);
        if (compiler && *compiler && !g_str_has_suffix(compiler, "NOTFOUND"))
            ck_strings_add_once(compilers, compiler);
    }
    for (guint i = 0; i < compilers->len; i++)
        check_compiler(doctor, compilers->pdata[i]);
    return compilers->len > 0;
}

static void check_toolchain(const CkDoctor *doctor, const CkTree *tree)
{
    check_tool(doctor, "cmake", "3.21", "cmake");
    check_tool(doctor, "ninja", "1.10", "ninja-build");
    if (tree && !is_used_elsewhere(doctor, tree) && check_compilers_of_tree(doctor, tree))
        return;
    g_autofree char *compiler = ck_toolchain_find_gpu_compiler();
    if (compiler)
        ck_doctor_add(doctor, "compiler", CK_HEALTH_OK, "%s", compiler);
    else
        report_missing(doctor, "compiler", "no HIP or CUDA compiler was found", "hipcc");
}

static void check_memory(const CkDoctor *doctor)
{
    const CkMemory memory = ck_host_memory();
    g_autofree char *available = ck_format_bytes(memory.available);
    g_autofree char *total = ck_format_bytes(memory.total);
    const bool tight = memory.total > 0 && memory.available < 2 * GIB;
    if (memory.total > 0)
        ck_doctor_add(doctor, "memory", tight ? CK_HEALTH_WARNING : CK_HEALTH_OK,
                      "%s free of %s, %u CPUs%s", available, total, ck_host_cpus(),
                      tight ? "; one compile job can need more\n"
                              "See what holds it: ps -eo rss,args --sort=-rss | head"
                            : "");
    if (doctor->inside)
        ck_doctor_check_space(doctor, "/dev/shm", "/dev/shm", GIB, "ck start --recreate");
}

/* Adds a finding when the tree is built for none of the visible GPUs. */
static bool check_architectures(const CkDoctor *doctor, const CkTree *tree)
{
    char *lists[2] = {NULL};
    if (doctor->gpus->visible->len > 0)
        ck_architectures_of_tree(tree, lists);
    g_autofree char *for_amd = lists[CK_VENDOR_AMD];
    g_autofree char *for_nvidia = lists[CK_VENDOR_NVIDIA];
    for (CkVendor vendor = CK_VENDOR_AMD; vendor <= CK_VENDOR_NVIDIA; vendor++) {
        const char *built = vendor == CK_VENDOR_AMD ? for_amd : for_nvidia;
        g_autoptr(GPtrArray) targets = ck_gpus_targets(doctor->gpus, vendor, NULL);
        bool covered = !built || targets->len == 0;
        for (guint i = 0; !covered && i < targets->len; i++)
            covered = ck_architectures_cover(built, targets->pdata[i]);
        g_autofree char *list = ck_strings_join(targets, ",");
        if (!covered) {
            ck_doctor_add(doctor, "build tree", CK_HEALTH_BROKEN,
                          "built for %s, and this machine has %s\nck configure --gpu %s", built,
                          list, list);
            return false;
        }
    }
    return true;
}

static void check_tree(const CkDoctor *doctor, const CkTree *tree)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *closed = ck_tree_access_problem(tree->dir);
    const bool used_elsewhere = is_used_elsewhere(doctor, tree);
    if (closed)
        ck_doctor_add(doctor, "build tree", CK_HEALTH_BROKEN, "%s", closed);
    else if (!used_elsewhere && !ck_tree_check_cache(tree, &error))
        ck_doctor_add(doctor, "build tree", CK_HEALTH_BROKEN, "%s", error->message);
    else if (check_architectures(doctor, tree))
        ck_doctor_add(doctor, "build tree", CK_HEALTH_OK, "%s is %s", tree->dir,
                      !ck_tree_is_configured(tree) ? "not configured yet"
                      : !used_elsewhere            ? "configured"
                      : doctor->inside             ? "configured for the host"
                                                   : "configured for the container");
}

void ck_doctor_check_building(const CkDoctor *doctor, const CkTree *tree)
{
    check_toolchain(doctor, tree);
    check_memory(doctor);
    if (!tree)
        return;
    ck_doctor_check_space(doctor, "disk", tree->dir, 10 * GIB,
                          "Make room with 'ck clean', or build elsewhere: export CK_BUILD_DIR=DIR");
    check_tree(doctor, tree);
}
