#include "compile_time/traced_objects.h"

#include "base/file.h"
#include "base/path.h"
#include "base/proc.h"
#include "compile_time/traced_compile.h"
#include "compile_time/traced_tree.h"
#include "sched/link.h"
#include "tree/tools.h"

typedef struct {
    const char *build_dir;
    GPtrArray *objects;
    guint untraced;
} Listing;

static void free_object(gpointer item)
{
    CkTracedObject *object = item;
    g_free(object->name);
    g_free(object->traces);
    g_free(object);
}

/* "lib/CMakeFiles/gemm.dir/f16/a.cpp.o" gives "lib/f16/a.cpp (gemm)": one source may be compiled
 * for several targets. */
static char *source_name(const char *object)
{
    g_autoptr(GRegex) layout =
        g_regex_new("^(.*?)CMakeFiles/([^/]+)\\.dir/(.+?)(\\.o)?$", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(layout, object, -1, 0, "\\1\\3 (\\2)", 0, NULL);
}

static void add_object(const char *command, void *data)
{
    Listing *listing = data;
    if (!strstr(command, "/" CK_TRACED_SCRIPT)) {
        listing->untraced += strstr(command, " -c ") && strstr(command, " -o ");
        return;
    }
    g_auto(GStrv) arguments = NULL;
    if (!g_shell_parse_argv(command, NULL, &arguments, NULL))
        return;
    const char *output = ck_sched_argument_after((const char *const *)arguments, "-o");
    if (!output)
        return;
    g_autofree char *path = g_canonicalize_filename(output, listing->build_dir);
    CkTracedObject *object = g_new(CkTracedObject, 1);
    object->name = source_name(output);
    object->traces = g_strconcat(path, CK_TRACES_SUFFIX, NULL);
    g_ptr_array_add(listing->objects, object);
    g_autofree char *last = ck_traced_compile_last_trace(object->traces);
    if (!ck_is_file(last) && ck_path_below(path, listing->build_dir))
        ck_remove_tree(path, NULL);
}

GPtrArray *ck_traced_objects(const CkTree *tree, const char *target, guint *untraced,
                             GError **error)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(free_object);
    Listing listing = {tree->dir, objects, 0};
    g_autoptr(CkProc) ninja = ck_tree_ninja(tree);
    ck_proc_add(ninja, "-t", "commands", "--", target, NULL);
    g_autoptr(GError) cause = NULL;
    if (ck_proc_capture_lines(ninja, add_object, &listing, &cause)) {
        *untraced = listing.untraced;
        return g_steal_pointer(&objects);
    }
    if (strstr(cause->message, "unknown target"))
        ck_error_set(error, CK_ERROR_NOT_FOUND, "there is no target '%s'", target);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}
