#include "tune/run/build_products.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "tune/image/contract.h"

#define MODULE "rocisa"

/* Below a build folder, the longest way is release/tensilelite/rocisa/lib. */
enum {
    SEARCH_DEPTH = 4
};

typedef bool NameTest(const char *name);

static bool is_client(const char *name)
{
    return g_str_equal(name, CK_TUNE_LITE_CLIENT);
}

/* At first the module was one file. Now that is _rocisa, in a package. */
static bool is_module(const char *name)
{
    return g_str_has_prefix(name + (*name == '_'), MODULE ".") && g_str_has_suffix(name, ".so");
}

static void search(const char *dir, int depth, NameTest *is_wanted, GPtrArray *found)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (is_wanted(name) && ck_is_file(path))
            ck_strings_add_once(found, path);
        else if (depth > 0 && *name != '.' && !g_str_equal(name, "CMakeFiles") && ck_is_dir(path))
            search(path, depth - 1, is_wanted, found);
    }
}

static void search_builds(const char *dir, NameTest *is_wanted, GPtrArray *found)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (g_str_has_prefix(names->pdata[i], "build"))
            search(path, SEARCH_DEPTH, is_wanted, found);
    }
}

/* The folder that holds Tensile/ and rocisa/, or NULL for another Tensile. */
static char *find_source(const char *program)
{
    g_autofree char *real = ck_path_resolve(program, NULL);
    g_autofree char *source = g_canonicalize_filename("../../..", real);
    return ck_dir_has(source, MODULE) ? g_steal_pointer(&source) : NULL;
}

/* TensileLite's own builds come before hipBLASLt's. */
static void search_source(const char *source, NameTest *is_wanted, GPtrArray *found)
{
    g_autofree char *project = g_path_get_dirname(source);
    if (found->len == 0)
        search_builds(source, is_wanted, found);
    if (found->len == 0 && g_str_has_suffix(source, "/tensilelite"))
        search_builds(project, is_wanted, found);
}

static bool take_only(const GPtrArray *found, const char *what, const char *hint, char **path,
                      GError **error)
{
    if (found->len > 1)
        return ck_fail(error, CK_ERROR_FAILED, "there are several builds of %s: %s and %s\n%s",
                       what, (const char *)found->pdata[0], (const char *)found->pdata[1], hint);
    *path = found->len ? g_strdup(found->pdata[0]) : NULL;
    return true;
}

bool ck_build_find_client(const char *program, char **client, GError **error)
{
    g_autofree char *bin = g_path_get_dirname(program);
    g_autofree char *source = find_source(program);
    g_autoptr(GPtrArray) found = ck_strings_new();
    if (ck_dir_has(bin, "tensile_client"))
        g_ptr_array_add(found, g_build_filename(bin, "tensile_client", NULL));
    else
        search(bin, 0, is_client, found);
    if (source)
        search_source(source, is_client, found);
    return take_only(found, CK_TUNE_LITE_CLIENT, "Name one with --client.", client, error);
}

static char *find_on_python_path(void)
{
    g_auto(GStrv) dirs = ck_split_list(ck_getenv("PYTHONPATH") ?: "", ":");
    g_autoptr(GPtrArray) found = ck_strings_new();
    for (char **dir = dirs; *dir; dir++) {
        g_autofree char *package = g_build_filename(*dir, MODULE, NULL);
        search(package, 0, is_module, found);
        search(*dir, 0, is_module, found);
    }
    return found->len ? g_canonicalize_filename(found->pdata[0], NULL) : NULL;
}

bool ck_build_find_module(const char *program, const char *client, char **module, GError **error)
{
    g_autofree char *source = find_source(program);
    *module = source ? find_on_python_path() : NULL;
    if (!source || *module)
        return true;
    g_autoptr(GPtrArray) found = ck_strings_new();
    g_autofree char *beside = client ? g_canonicalize_filename("../../" MODULE, client) : NULL;
    if (beside)
        search(beside, 1, is_module, found);
    search_source(source, is_module, found);
    return take_only(found, MODULE, "Put the folder to import it from on PYTHONPATH.", module,
                     error);
}

char *ck_build_module_path(const char *module)
{
    return g_canonicalize_filename(strrchr(module, '/')[1] == '_' ? "../.." : "..", module);
}
