#include "sched/passes/probes.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "source/includes.h"
#include "source/mentions.h"

/* Of borrowed strings. */
static GPtrArray *searched_folders(const GPtrArray *arguments)
{
    static const char *const options[] = {"-I", "-isystem", "-iquote", "-idirafter",
                                          "--embed-dir="};
    GPtrArray *folders = g_ptr_array_new();
    for (guint i = 0; i + 1 < arguments->len; i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(options); k++) {
            if (!g_str_has_prefix(arguments->pdata[i], options[k]))
                continue;
            char *attached = (char *)arguments->pdata[i] + strlen(options[k]);
            g_ptr_array_add(folders, *attached ? attached : arguments->pdata[i + 1]);
        }
    }
    return folders;
}

static void add_if_there(GPtrArray *files, const char *folder, const char *name)
{
    g_autofree char *path = *name == '/' ? g_strdup(name) : g_build_filename(folder, name, NULL);
    if (ck_is_file(path))
        g_ptr_array_add(files, g_steal_pointer(&path));
}

static void add_named(GPtrArray *files, const char *includer, const char *name,
                      const GPtrArray *folders)
{
    g_autofree char *own = g_path_get_dirname(includer);
    add_if_there(files, own, name);
    for (guint i = 0; i < folders->len; i++)
        add_if_there(files, folders->pdata[i], name);
}

bool ck_probes_scan(const char *text, GPtrArray *names)
{
    /* Few headers have any, and a compile reads thousands. */
    if (!strstr(text, "embed") && !strstr(text, "incbin") && !strcasestr(text, "_has_include"))
        return true;
    g_autoptr(CkMentions) mentions = ck_mentions_scan(text);
    const GPtrArray *const kinds[] = {mentions->embedded, mentions->probed};
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++)
        for (guint i = 0; i < kinds[k]->len; i++)
            g_ptr_array_add(names, g_strdup(kinds[k]->pdata[i]));
    return !ck_strings_contain(mentions->embedded, "");
}

static char *read_source(const char *path)
{
    return ck_is_file(path) ? ck_file_read(path, CK_INCLUDES_MAX_FILE_BYTES, NULL, NULL) : NULL;
}

bool ck_probes_file_embeds(const char *path)
{
    g_autofree char *text = read_source(path);
    return text && strstr(text, "embed") && ck_regex_matches("#[ \\t]*embed\\b|__has_embed", text);
}

/* One in the build folder may be made from this very object, and ninja refuses a cycle. */
static bool add_unless_generated(GPtrArray *files, const GPtrArray *probed)
{
    g_autofree char *build_dir = ck_path_resolve(".", NULL);
    bool is_complete = true;
    for (guint i = 0; i < probed->len; i++) {
        g_autofree char *path = ck_path_resolve(probed->pdata[i], NULL);
        if (ck_path_below(path, build_dir))
            is_complete &= ck_strings_contain(files, probed->pdata[i]);
        else
            g_ptr_array_add(files, g_strdup(probed->pdata[i]));
    }
    return is_complete;
}

bool ck_probes_add_files(GPtrArray *files, const GPtrArray *arguments)
{
    g_autoptr(GPtrArray) folders = searched_folders(arguments);
    g_autoptr(GPtrArray) probed = ck_strings_new();
    bool is_complete = true;
    for (guint i = 0; i < files->len; i++) {
        const char *file = files->pdata[i];
        g_autofree char *text = read_source(file);
        g_autoptr(GPtrArray) names = ck_strings_new();
        is_complete &= !text || ck_probes_scan(text, names);
        for (guint k = 0; k < names->len; k++)
            add_named(probed, file, names->pdata[k], folders);
    }
    return add_unless_generated(files, probed) && is_complete;
}
