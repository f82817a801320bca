#include "project/settings.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/user.h"

enum {
    NEWEST_FORMAT = 1
};

typedef struct {
    const char *key;      /* "section.name" */
    const char *variable; /* NULL when only a file can set it */
    const char *older_variable;
    bool folder;
    bool user_only; /* a checkout must not be able to widen its own container */
} Definition;

static const Definition definitions[CK_SETTING_COUNT] = {
    [CK_SETTING_CONTAINER_NAME] = {"container.name", "CK_CONTAINER_NAME"},
    [CK_SETTING_IMAGE] = {"container.image", "CK_DOCKER_IMAGE"},
    [CK_SETTING_ENGINE] = {"container.engine", "CK_ENGINE", .user_only = true},
    [CK_SETTING_NETWORK] = {"container.network", "CK_NETWORK", .user_only = true},
    [CK_SETTING_GPUS] = {"container.gpus", "CK_GPUS"},
    [CK_SETTING_MOUNTS] = {"container.mounts", .user_only = true},
    [CK_SETTING_CONTAINER_ENV] = {"container.env", .user_only = true},
    [CK_SETTING_ENGINE_ARGS] = {"container.engine_args", .user_only = true},
    [CK_SETTING_CONTAINER_BINARY] = {"container.binary", "CK_CONTAINER_BINARY", .user_only = true},
    [CK_SETTING_BUILD_DIR] = {"build.dir", "CK_BUILD_DIR", .folder = true},
    [CK_SETTING_GPU_TARGET] = {"build.gpu", "CK_GPU_TARGET", "GPU_TARGET"},
    [CK_SETTING_PRESET] = {"build.preset", "CK_PRESET"},
    [CK_SETTING_BUILD_TYPE] = {"build.type", "CK_BUILD_TYPE"},
    [CK_SETTING_DTYPES] = {"build.dtypes", "CK_DTYPES"},
    [CK_SETTING_JOBS] = {"build.jobs", "CK_JOBS"},
    [CK_SETTING_MEMORY] = {"build.memory", "CK_MEMORY"},
    [CK_SETTING_PARALLEL_PASSES] = {"build.parallel_passes", "CK_PARALLEL_PASSES"},
    [CK_SETTING_TEST_TIMEOUT] = {"test.timeout", "CK_TEST_TIMEOUT"},
    [CK_SETTING_LAUNCHER] = {"run.launcher", "CK_LAUNCHER"},
    [CK_SETTING_GPU_WAIT] = {"gpu.wait", "CK_GPU_WAIT"},
    [CK_SETTING_ANALYSIS_GRANULARITY] = {"analysis.granularity", "CK_BUILD_ANALYSIS_GRANULARITY"},
    [CK_SETTING_ROCPROF_BIN] = {"rocprof.bin", "CK_ROCPROF_BIN"},
    [CK_SETTING_ROCM_REQUIREMENTS] = {"rocprof.requirements", "CK_ROCM_REQUIREMENTS"},
    [CK_SETTING_PROFILE_VENV] = {"rocprof.venv", "CK_PROFILE_VENV", .folder = true},
    [CK_SETTING_WORKLOAD_DIR] = {"rocprof.workload_dir", "CK_WORKLOAD_DIR", .folder = true},
    [CK_SETTING_NCU_BIN] = {"rocprof.ncu", "CK_NCU_BIN"},
    [CK_SETTING_SLURM_PARTITION] = {"slurm.partition", "CK_SLURM_PARTITION"},
    [CK_SETTING_SLURM_ACCOUNT] = {"slurm.account", "CK_SLURM_ACCOUNT"},
    [CK_SETTING_SLURM_TIME] = {"slurm.time", "CK_SLURM_TIME"},
};

typedef enum {
    FROM_USER_FILE,
    FROM_PROJECT_FILE,
    FROM_ENVIRONMENT,
} Source;

/* A container cannot read the user's file, so its values are passed as variables with this prefix.
 * They must stay as weak as they were: a file gives defaults, where a variable overrides. */
#define FROM_HOST_PREFIX "CK_HOST_CONFIG_"

struct CkSettings {
    Source sources[CK_SETTING_COUNT];
    char *values[CK_SETTING_COUNT];
    char *origins[CK_SETTING_COUNT];
};

static const char *home_dir(void)
{
    const char *home = ck_getenv("HOME");
    return home ? home : "/";
}

/* The length of a $HOME or ${HOME} at the start of `text`, or 0. */
static size_t home_variable_length(const char *text)
{
    if (g_str_has_prefix(text, "${HOME}"))
        return strlen("${HOME}");
    const size_t length = strlen("$HOME");
    return g_str_has_prefix(text, "$HOME") && !g_ascii_isalnum(text[length]) && text[length] != '_'
               ? length
               : 0;
}

/* A variable can hold these unexpanded too, as when it comes from an --env-file. */
static char *expand_leading_home(const char *value)
{
    const size_t length = *value == '~' ? 1 : home_variable_length(value);
    if (length == 0 || (value[length] && value[length] != '/'))
        return g_strdup(value);
    return g_strconcat(home_dir(), value + length, NULL);
}

/* A file's value with $HOME expanded. Other variables are refused, or a checkout's file could send
 * a token to a registry, in an image's name. Single quotes keep a dollar as it is. */
static char *expand_file_value(const char *value, bool is_list, const char *origin, GError **error)
{
    g_autoptr(GString) expanded = g_string_new(NULL);
    char quote = '\0';
    for (const char *p = value; *p; p++) {
        if (*p == quote)
            quote = '\0';
        else if (is_list && !quote && (*p == '\'' || *p == '"'))
            quote = *p;
        const bool is_variable =
            *p == '$' && quote != '\'' && (g_ascii_isalpha(p[1]) || (p[1] && strchr("_{(", p[1])));
        if (!is_variable) {
            g_string_append_c(expanded, *p);
            continue;
        }
        if (home_variable_length(p) == 0) {
            ck_error_set(error, CK_ERROR_FORMAT,
                         "%s is %s, but a settings file expands only ~ and $HOME\n"
                         "Write the value out, or put it in single quotes to keep the dollar.",
                         origin, value);
            return NULL;
        }
        g_autofree char *home =
            is_list && !quote ? ck_shell_quote(home_dir()) : g_strdup(home_dir());
        g_string_append(expanded, home);
        p += home_variable_length(p) - 1;
    }
    return g_string_free(g_steal_pointer(&expanded), FALSE);
}

/* Overrides what is there, so sources are read from the weakest to the strongest. */
static void set(CkSettings *settings, CkSetting setting, const char *value, const char *base,
                Source source, const char *origin)
{
    if (!value || !*value)
        return;
    g_autofree char *expanded = expand_leading_home(value);
    g_free(settings->values[setting]);
    g_free(settings->origins[setting]);
    settings->values[setting] =
        definitions[setting].folder ? ck_path_resolve(expanded, base) : g_steal_pointer(&expanded);
    settings->origins[setting] = g_strdup(origin);
    settings->sources[setting] = source;
}

/* Drops a comment at the end, and the quotes of a value that is one quoted word. */
static char *plain_value(char *value, bool is_cmake_list)
{
    const char quote = *g_strchug(value);
    char *closing = quote == '"' || quote == '\'' ? strchr(value + 1, quote) : NULL;
    /* Not "a ; b", which is a CMake list with blanks. */
    char *comment = strstr(closing ? closing : value, " #");
    if (!comment && (closing || !is_cmake_list))
        comment = strstr(closing ? closing : value, " ;");
    if (comment)
        *comment = '\0';
    g_strchomp(value);
    if (!closing || closing[1])
        return value;
    *closing = '\0';
    return value + 1;
}

static void warn_of_unknown_key(const char *path, const char *key)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) known = ck_strings_new();
    for (CkSetting setting = 0; setting < CK_SETTING_COUNT; setting++)
        g_ptr_array_add(known, g_strdup(definitions[setting].key));
    ck_error_set(&error, CK_ERROR_FORMAT, "%s: unknown setting %s is ignored", path, key);
    ck_error_suggest(&error, key, known);
    ck_warn("%s", error->message);
}

static bool set_from_file(CkSettings *settings, const char *path, const char *root, Source source,
                          const char *key, char *value, GError **error)
{
    CkSetting setting = 0;
    while (setting < CK_SETTING_COUNT && g_ascii_strcasecmp(definitions[setting].key, key) != 0)
        setting++;
    g_autofree char *origin = g_strdup_printf("%s in %s", key, path);
    if (setting == CK_SETTING_COUNT) {
        warn_of_unknown_key(path, key);
        return true;
    }
    if (definitions[setting].user_only && source != FROM_USER_FILE) {
        ck_warn("%s is ignored: only a flag or your own config.ini can set it", origin);
        return true;
    }
    /* A list, which has no variable, is split into words later and needs its quotes. */
    const bool is_list = !definitions[setting].variable;
    const bool is_literal = !is_list && *g_strchug(value) == '\'';
    const char *plain = is_list ? value
                                : plain_value(value, setting == CK_SETTING_GPU_TARGET ||
                                                         setting == CK_SETTING_DTYPES);
    if (definitions[setting].folder && *plain == '~' && plain[1] && plain[1] != '/')
        return ck_fail(error, CK_ERROR_FORMAT,
                       "%s is %s, but ~ stands only for your own home\nWrite the path out.", origin,
                       plain);
    g_autofree char *expanded =
        is_literal ? g_strdup(plain) : expand_file_value(plain, is_list, origin, error);
    set(settings, setting, expanded, root, source, origin);
    return expanded != NULL;
}

static bool read_file(CkSettings *settings, const char *path, const char *root, Source source,
                      GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *saved = ck_file_read_text(path, CK_MIB, error);
    if (!saved)
        return false;
    /* Lines copied from a web page come with no-break spaces. */
    g_autoptr(GString) spaced = g_string_new(saved);
    g_string_replace(spaced, "\u00A0", " ", 0);
    char *text = spaced->str;
    /* INI files also comment with ';', which GKeyFile does not know. */
    for (char *p = text; *p; p += strcspn(p, "\n")) {
        p += strspn(p, " \t\n");
        if (*p == ';')
            *p = '#';
    }
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_NONE, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    if (g_key_file_get_integer(file, "ck", "format", NULL) > NEWEST_FORMAT)
        return ck_fail(error, CK_ERROR_FORMAT, "%s has a newer format\nUpgrade ck.", path);
    g_key_file_remove_key(file, "ck", "format", NULL);

    g_auto(GStrv) sections = g_key_file_get_groups(file, NULL);
    for (size_t i = 0; sections[i]; i++) {
        g_auto(GStrv) names = g_key_file_get_keys(file, sections[i], NULL, NULL);
        for (size_t j = 0; names[j]; j++) {
            g_autofree char *key = g_strconcat(sections[i], ".", names[j], NULL);
            g_autofree char *value = g_key_file_get_value(file, sections[i], names[j], NULL);
            if (!set_from_file(settings, path, root, source, key, value, error))
                return false;
        }
    }
    return true;
}

static void read_host_config(CkSettings *settings)
{
    for (CkSetting setting = 0; setting < CK_SETTING_COUNT; setting++) {
        if (!definitions[setting].variable)
            continue;
        g_autofree char *name = g_strconcat(FROM_HOST_PREFIX, definitions[setting].variable, NULL);
        g_autofree char *origin =
            g_strconcat(definitions[setting].key, " in your config.ini", NULL);
        set(settings, setting, g_getenv(name), NULL, FROM_USER_FILE, origin);
    }
}

CkSettings *ck_settings_load(const char *root, GError **error)
{
    g_autoptr(CkSettings) settings = g_new0(CkSettings, 1);
    g_autofree char *config_dir = ck_user_config_dir();
    g_autofree char *user_file = g_build_filename(config_dir, "config.ini", NULL);
    g_autofree char *project_file = root ? g_build_filename(root, ".ck.ini", NULL) : NULL;
    if (ck_getenv(CK_INSIDE_VARIABLE))
        read_host_config(settings);
    if (!read_file(settings, user_file, root, FROM_USER_FILE, error) ||
        (project_file && !read_file(settings, project_file, root, FROM_PROJECT_FILE, error)))
        return NULL;

    for (CkSetting setting = 0; setting < CK_SETTING_COUNT; setting++) {
        const char *const variables[] = {definitions[setting].older_variable,
                                         definitions[setting].variable};
        for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
            if (variables[i])
                set(settings, setting, g_getenv(variables[i]), NULL, FROM_ENVIRONMENT,
                    variables[i]);
    }
    return g_steal_pointer(&settings);
}

void ck_settings_free(CkSettings *settings)
{
    for (CkSetting setting = 0; setting < CK_SETTING_COUNT; setting++) {
        g_free(settings->values[setting]);
        g_free(settings->origins[setting]);
    }
    g_free(settings);
}

const char *ck_settings_get(const CkSettings *settings, CkSetting setting)
{
    return settings->values[setting];
}

const char *ck_settings_origin(const CkSettings *settings, CkSetting setting)
{
    return settings->origins[setting];
}

bool ck_settings_is_from_file(const CkSettings *settings, CkSetting setting)
{
    return settings->values[setting] && settings->sources[setting] != FROM_ENVIRONMENT;
}

bool ck_settings_is_from_project(const CkSettings *settings, CkSetting setting)
{
    return settings->values[setting] && settings->sources[setting] == FROM_PROJECT_FILE;
}

void ck_settings_export(const CkSettings *settings, GPtrArray *env)
{
    for (CkSetting setting = 0; setting < CK_SETTING_COUNT; setting++) {
        const Source source = settings->sources[setting];
        if (settings->values[setting] && definitions[setting].variable &&
            source != FROM_PROJECT_FILE)
            g_ptr_array_add(env, g_strconcat(source == FROM_USER_FILE ? FROM_HOST_PREFIX : "",
                                             definitions[setting].variable, "=",
                                             settings->values[setting], NULL));
    }
}
