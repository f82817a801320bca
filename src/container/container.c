#include "container/container.h"

#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/user.h"
#include "container/env_file.h"
#include "container/layout.h"
#include "container/options.h"

#include <unistd.h>

static void clear_mount(gpointer item)
{
    const CkMount *mount = item;
    g_free(mount->host);
    g_free(mount->inside);
}

static GArray *read_mounts(const CkJson *list)
{
    GArray *mounts = g_array_new(FALSE, FALSE, sizeof(CkMount));
    g_array_set_clear_func(mounts, clear_mount);
    for (size_t i = 0; i < ck_json_length(list); i++) {
        const CkJson *item = ck_json_at(list, i);
        const char *host = ck_json_string(item, "Source");
        const char *inside = ck_json_string(item, "Destination");
        if (g_strcmp0(ck_json_string(item, "Type"), "bind") != 0 || !host || !inside)
            continue;
        const CkMount mount = {g_strdup(host), g_strdup(inside)};
        g_array_append_val(mounts, mount);
    }
    return mounts;
}

const char *ck_container_mounted_at(const CkContainer *container, const char *inside)
{
    for (guint i = 0; i < container->mounts->len; i++)
        if (g_str_equal(g_array_index(container->mounts, CkMount, i).inside, inside))
            return g_array_index(container->mounts, CkMount, i).host;
    return NULL;
}

static char *copy_text(const CkJson *object, const char *key)
{
    const char *text = ck_json_string(object, key);
    return g_strdup(text ? text : "");
}

static void read_list(GPtrArray *list, const char *line)
{
    g_auto(GStrv) parsed = NULL;
    if (line && g_shell_parse_argv(line, NULL, &parsed, NULL))
        for (size_t i = 0; parsed[i]; i++)
            g_ptr_array_add(list, g_strdup(parsed[i]));
}

static int64_t label_number(const CkJson *labels, const char *name)
{
    const char *text = ck_json_string(labels, name);
    return text ? g_ascii_strtoll(text, NULL, 10) : -1;
}

static void read_env_file(CkContainer *container)
{
    g_autoptr(GPtrArray) named = ck_options_values(container->options, "env");
    g_autoptr(GPtrArray) entries = ck_env_file_read(container->env_file, NULL);
    container->lost_variables = !entries || entries->len != named->len;
    for (guint i = 0, next = 0; !container->lost_variables && i < container->options->len; i++) {
        const char *variable = ck_option_variable(container->options->pdata[i]);
        if (!variable)
            continue;
        const char *entry = entries->pdata[next++];
        if (strchr(entry, '='))
            g_ptr_array_add(container->variables, g_strdup(entry));
        if (strchr(variable, '=')) {
            g_free(container->options->pdata[i]);
            container->options->pdata[i] = g_strconcat("--env=", entry, NULL);
        }
    }
}

/* In format 1, only the engine has the value of an --env NAME. */
static void read_engine_variables(CkContainer *container, const CkJson *config)
{
    g_autoptr(GPtrArray) all = ck_json_strings(config, "Env");
    g_autoptr(GPtrArray) named = ck_options_values(container->options, "env");
    for (guint i = 0; i < all->len; i++) {
        g_autofree char *name = g_strndup(all->pdata[i], strcspn(all->pdata[i], "="));
        if (ck_strings_contain(named, name))
            g_ptr_array_add(container->variables, g_strdup(all->pdata[i]));
    }
}

const char *ck_container_variable(const CkContainer *container, const char *name)
{
    g_autofree char *prefix = g_strconcat(name, "=", NULL);
    for (guint i = container->variables->len; i-- > 0;)
        if (g_str_has_prefix(container->variables->pdata[i], prefix))
            return (const char *)container->variables->pdata[i] + strlen(prefix);
    return NULL;
}

static void read_labels(CkContainer *container, const CkJson *labels)
{
    const char *branch = ck_json_string(labels, CK_LABEL_BRANCH);
    const char *run_dir = ck_container_mounted_at(container, CK_INSIDE_RUN);
    container->maker = CK_MADE_BY_CK;
    container->format = (int)label_number(labels, CK_LABEL_FORMAT);
    container->owner = copy_text(labels, CK_LABEL_OWNER);
    container->same_uid = label_number(labels, CK_LABEL_OWNER_UID) == getuid();
    container->checkout = copy_text(labels, CK_LABEL_CHECKOUT);
    container->branch = branch && *branch ? g_strdup(branch) : NULL;
    container->mount_point = g_strdup(ck_json_string(labels, CK_LABEL_MOUNT_POINT));
    container->named = g_strcmp0(ck_json_string(labels, CK_LABEL_NAMED), "yes") == 0;
    container->state_dir = run_dir ? g_path_get_dirname(run_dir) : NULL;
    read_list(container->options, ck_json_string(labels, CK_LABEL_OPTIONS));
    read_list(container->configured, ck_json_string(labels, CK_LABEL_SETTINGS));
    read_list(container->gpus, ck_json_string(labels, CK_LABEL_GPUS));
    if (container->format > 1)
        container->env_file = g_strdup(ck_json_string(labels, CK_LABEL_ENV_FILE));
}

static bool idles_as_the_scripts_do(const CkJson *command)
{
    static const char *const argv[] = {"tail", "-f", "/dev/null"};
    for (size_t i = 0; i < G_N_ELEMENTS(argv); i++)
        if (g_strcmp0(ck_json_string(ck_json_at(command, i), NULL), argv[i]) != 0)
            return false;
    return ck_json_length(command) == G_N_ELEMENTS(argv);
}

static void recognise(CkContainer *container, const CkJson *config)
{
    const CkJson *labels = ck_json_get(config, "Labels");
    const char *workspace = ck_container_mounted_at(container, CK_WORKSPACE);
    container->maker = CK_MADE_BY_OTHERS;
    /* An image committed from one of ours hands its labels on to containers that are not. */
    if (ck_json_string(labels, CK_LABEL_FORMAT) &&
        (ck_container_mounted_at(container, CK_INSIDE_RUN) ||
         g_strcmp0(ck_json_string(labels, CK_LABEL_NAME), container->name) == 0)) {
        read_labels(container, labels);
        if (container->env_file)
            read_env_file(container);
        else
            read_engine_variables(container, config);
    } else if (workspace && idles_as_the_scripts_do(ck_json_get(config, "Cmd")) &&
               g_strcmp0(ck_json_string(config, "WorkingDir"), CK_WORKSPACE) == 0) {
        container->maker = CK_MADE_BY_SCRIPTS;
        container->checkout = ck_path_resolve(workspace, "/");
    }
    /* ck mounts real paths; others may have named a symlink. */
    for (guint i = 0; container->maker != CK_MADE_BY_CK && i < container->mounts->len; i++) {
        CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        g_autofree char *named = mount->host;
        mount->host = ck_path_resolve(named, "/");
    }
}

CkContainer *ck_container_from_json(const CkJson *inspected)
{
    const CkJson *config = ck_json_get(inspected, "Config");
    const CkJson *state = ck_json_get(inspected, "State");
    g_autofree char *name = copy_text(inspected, "Name");
    CkContainer *container = g_new(CkContainer, 1);
    *container = (CkContainer){
        .id = copy_text(inspected, "Id"),
        .name = g_strdup(name + (*name == '/')),
        .image = copy_text(config, "Image"),
        .image_id = copy_text(inspected, "Image"),
        .created = copy_text(inspected, "Created"),
        .started = copy_text(state, "StartedAt"),
        .platform = g_strdup(ck_json_string(inspected, "Platform")),
        .state = copy_text(state, "Status"),
        .running = g_strcmp0(ck_json_string(state, "Status"), "running") == 0,
        .killed_for_memory = ck_json_bool(state, "OOMKilled"),
        .mounts = read_mounts(ck_json_get(inspected, "Mounts")),
        .options = ck_strings_new(),
        .configured = ck_strings_new(),
        .gpus = ck_strings_new(),
        .variables = ck_strings_new(),
    };
    recognise(container, config);
    return container;
}

void ck_container_free(CkContainer *container)
{
    char *const texts[] = {container->id,       container->name,      container->image,
                           container->image_id, container->created,   container->platform,
                           container->state,    container->checkout,  container->owner,
                           container->branch,   container->state_dir, container->mount_point,
                           container->started,  container->env_file};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_array_unref(container->mounts);
    g_ptr_array_unref(container->options);
    g_ptr_array_unref(container->configured);
    g_ptr_array_unref(container->gpus);
    g_ptr_array_unref(container->variables);
    g_free(container);
}

void ck_container_to_json(const CkContainer *container, CkJson *object)
{
    g_autofree char *format = g_strdup_printf("%d", container->format);
    g_autofree char *uid = g_strdup_printf("%u", getuid());
    g_autoptr(GPtrArray) hidden = ck_options_for_label(container->options);
    g_autofree char *options = ck_shell_join(container->env_file ? hidden : container->options);
    g_autofree char *configured = ck_shell_join(container->configured);
    g_autofree char *gpus = ck_shell_join(container->gpus);
    ck_json_add_string(object, "Id", container->id);
    ck_json_add_string(object, "Name", container->name);
    ck_json_add_string(ck_json_add_object(object, "State"), "StartedAt", container->started);
    ck_json_add_string(object, "Image", container->image_id);
    CkJson *labels = ck_json_add_object(ck_json_add_object(object, "Config"), "Labels");
    ck_json_add_string(labels, CK_LABEL_FORMAT, format);
    ck_json_add_string(labels, CK_LABEL_OWNER, container->owner);
    ck_json_add_string(labels, CK_LABEL_OWNER_UID, uid);
    ck_json_add_string(labels, CK_LABEL_CHECKOUT, container->checkout);
    ck_json_add_string(labels, CK_LABEL_OPTIONS, options);
    ck_json_add_string(labels, CK_LABEL_SETTINGS, configured);
    ck_json_add_string(labels, CK_LABEL_GPUS, gpus);
    if (container->env_file)
        ck_json_add_string(labels, CK_LABEL_ENV_FILE, container->env_file);
    CkJson *mounts = ck_json_add_array(object, "Mounts");
    for (guint i = 0; i < container->mounts->len; i++) {
        CkJson *mount = ck_json_add_object(mounts, NULL);
        ck_json_add_string(mount, "Type", "bind");
        ck_json_add_string(mount, "Source", g_array_index(container->mounts, CkMount, i).host);
        ck_json_add_string(mount, "Destination",
                           g_array_index(container->mounts, CkMount, i).inside);
    }
}

bool ck_container_is_mine(const CkContainer *container)
{
    return container->same_uid && g_strcmp0(container->owner, ck_user_name()) == 0;
}

char *ck_container_inside_path(const CkContainer *container, const char *host_path)
{
    const CkMount *elsewhere = NULL;
    for (guint i = 0; i < container->mounts->len; i++) {
        const CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        if (!ck_path_below(host_path, mount->host))
            continue;
        if (g_str_equal(mount->host, mount->inside))
            return g_strdup(host_path);
        elsewhere = elsewhere ? elsewhere : mount;
    }
    return elsewhere ? g_build_filename(elsewhere->inside,
                                        ck_path_below(host_path, elsewhere->host), NULL)
                     : NULL;
}

const char *ck_container_state_name(const CkContainer *container)
{
    if (!container)
        return "absent";
    if (container->running)
        return "running";
    return g_str_equal(container->state, "paused") ? "paused" : "stopped";
}

char *ck_container_host_path(const CkContainer *container, const char *inside_path)
{
    const CkMount *deepest = NULL;
    for (guint i = 0; i < container->mounts->len; i++) {
        const CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        if (ck_path_below(inside_path, mount->inside) &&
            (!deepest || strlen(mount->inside) > strlen(deepest->inside)))
            deepest = mount;
    }
    if (!deepest)
        return NULL;
    return g_build_filename(deepest->host, ck_path_below(inside_path, deepest->inside), NULL);
}

bool ck_container_check_owner(const CkContainer *container, GError **error)
{
    if (container->maker != CK_MADE_BY_CK || ck_container_is_mine(container))
        return true;
    return ck_fail(error, CK_ERROR_FAILED, "container %s belongs to %s, not to you",
                   container->name, container->owner);
}
