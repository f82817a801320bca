#include "container/engine.h"

#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/text_suggest.h"

#include <stdio.h>
#include <unistd.h>

CkEngine *ck_engine_find(const char *wanted, GError **error)
{
    static const char *const engines[] = {"docker", "podman", NULL};
    const char *program = wanted ? wanted : ck_is_installed("docker") ? "docker" : "podman";
    if (!ck_is_installed(program)) {
        if (wanted)
            ck_error_set(error, CK_ERROR_NOT_FOUND,
                         "the container engine '%s' is not installed\n"
                         "Set CK_ENGINE to docker or podman.",
                         wanted);
        else
            ck_error_set(error, CK_ERROR_NOT_FOUND,
                         "neither docker nor podman is installed\n"
                         "Install one, for example: sudo apt install podman");
        if (wanted && !g_strv_contains(engines, wanted))
            ck_error_suggest_among(error, wanted, engines);
        return NULL;
    }
    CkEngine *engine = g_new0(CkEngine, 1);
    engine->program = g_strdup(program);
    return engine;
}

void ck_engine_free(CkEngine *engine)
{
    g_free(engine->program);
    g_free(engine->version);
    g_free(engine->runtime);
    g_free(engine->storage_dir);
    g_free(engine);
}

static void fail_as_unreachable(const CkEngine *engine, const char *reason, GError **error)
{
    ck_error_set(error, CK_ERROR_FAILED, "cannot reach the container engine (%s): %s",
                 engine->program, reason);
    if (strstr(engine->program, "podman"))
        ck_error_hint(error, "See what is wrong with: podman info");
    else if (strstr(reason, "permission denied"))
        ck_error_hint(error,
                      "Join its group, then log in again: sudo usermod -aG docker \"$USER\"");
    else if (strstr(reason, "gave no answer"))
        ck_error_hint(error, "If it stays so: sudo systemctl restart docker");
    else
        ck_error_hint(error, "Start it with: sudo systemctl start docker%s",
                      ck_is_installed("podman") ? "\nOr use Podman: export CK_ENGINE=podman" : "");
    if (!strstr(engine->program, "podman") && ck_getenv("DOCKER_HOST"))
        ck_error_hint(error, "If %s is not the engine that you mean: unset DOCKER_HOST",
                      ck_getenv("DOCKER_HOST"));
}

CkProc *ck_engine_command(const CkEngine *engine, CkEngineWait wait, ...)
{
    CkProc *proc = ck_proc_new(engine->program, NULL);
    va_list arguments;
    va_start(arguments, wait);
    for (const char *argument; (argument = va_arg(arguments, const char *));)
        ck_proc_add(proc, argument, NULL);
    va_end(arguments);
    proc->most_silence_ms = (int)wait * 1000;
    /* For one that keeps printing, or has closed its output. */
    proc->deadline = g_get_monotonic_time() + (wait + 1) * G_TIME_SPAN_SECOND;
    proc->cleans_up = engine->cleaning_up;
    return proc;
}

char *ck_engine_ask(const CkEngine *engine, CkProc *question, GError **error)
{
    g_autoptr(GError) failure = NULL;
    char *answer = ck_proc_capture(question, &failure);
    if (!answer && ck_signals_check(error)) {
        const char *said = strchr(failure->message, '\n');
        fail_as_unreachable(engine, said ? said + 1 : failure->message, error);
    }
    return answer;
}

static CkJson *ask_for_json(const CkEngine *engine, const char *subject, GError **error)
{
    g_autoptr(CkProc) question =
        ck_engine_command(engine, CK_ENGINE_QUERY, subject, "--format", "{{json .}}", NULL);
    g_autofree char *answer = ck_engine_ask(engine, question, error);
    g_autofree char *name = g_strdup_printf("the output of '%s %s'", engine->program, subject);
    return answer ? ck_json_parse(answer, name, error) : NULL;
}

static void read_podman_info(CkEngine *engine, const CkJson *info)
{
    const CkJson *host = ck_json_get(info, "host");
    engine->podman = engine->podman_command = true;
    engine->rootless = ck_json_bool(ck_json_get(host, "security"), "rootless");
    engine->remote = g_strcmp0(ck_json_string(host, "hostname"), g_get_host_name()) != 0;
    engine->version = g_strdup(ck_json_string(ck_json_get(info, "version"), "Version"));
    engine->runtime = g_strdup(ck_json_string(ck_json_get(host, "ociRuntime"), "name"));
    engine->storage_dir = g_strdup(ck_json_string(ck_json_get(info, "store"), "graphRoot"));
    engine->searches_registries =
        ck_json_length(ck_json_get(ck_json_get(info, "registries"), "search")) > 0;
}

static bool read_docker_info(CkEngine *engine, const CkJson *info, GError **error)
{
    /* With --format, `docker info` succeeds even when the engine does not answer. */
    const char *complaint = ck_json_string(ck_json_at(ck_json_get(info, "ServerErrors"), 0), NULL);
    if (complaint) {
        fail_as_unreachable(engine, complaint, error);
        return false;
    }
    /* Docker's command may be talking to Podman's service. */
    g_autoptr(CkJson) version = ask_for_json(engine, "version", error);
    if (!version)
        return false;
    const CkJson *components = ck_json_get(ck_json_get(version, "Server"), "Components");
    engine->podman = !g_strcmp0(ck_json_string(ck_json_at(components, 0), "Name"), "Podman Engine");

    const CkJson *security = ck_json_get(info, "SecurityOptions");
    for (size_t i = 0; i < ck_json_length(security); i++)
        if (g_strcmp0(ck_json_string(ck_json_at(security, i), NULL), "name=rootless") == 0)
            engine->rootless = true;
    engine->remote = g_strcmp0(ck_json_string(info, "Name"), g_get_host_name()) != 0;
    engine->version = g_strdup(ck_json_string(info, "ServerVersion"));
    engine->runtime = g_strdup(ck_json_string(info, "DefaultRuntime"));
    engine->storage_dir = g_strdup(ck_json_string(info, "DockerRootDir"));
    return true;
}

bool ck_engine_probe(CkEngine *engine, GError **error)
{
    if (engine->probed)
        return true;
    g_autoptr(CkJson) info = ask_for_json(engine, "info", error);
    if (!info)
        return false;
    if (ck_json_get(info, "host"))
        read_podman_info(engine, info);
    else if (!read_docker_info(engine, info, error))
        return false;
    engine->probed = true;
    return true;
}

bool ck_engine_inspect_image(const CkEngine *engine, const char *image, CkJson **found,
                             GError **error)
{
    *found = NULL;
    g_autoptr(CkProc) inspect =
        ck_engine_command(engine, CK_ENGINE_QUERY, "image", "inspect", "--", image, NULL);
    g_autoptr(GError) failure = NULL;
    g_autofree char *answer = ck_engine_ask(engine, inspect, &failure);
    if (answer) {
        g_autoptr(CkJson) list = ck_json_parse(answer, "the engine's answer", NULL);
        *found =
            ck_json_length(list) ? g_ptr_array_steal_index(list->items, 0) : ck_json_new_object();
        return true;
    }
    /* Only the message tells a missing image from a failed query. */
    static const char *const missing[] = {"no such image",     "image not known",
                                          "find image",        "invalid reference",
                                          "parsing reference", "must be lower"};
    g_autofree char *said = g_ascii_strdown(failure->message, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(missing); i++)
        if (strstr(said, missing[i]))
            return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

char *ck_engine_image_id(const CkEngine *engine, const char *image)
{
    g_autoptr(CkProc) inspect = ck_engine_command(engine, CK_ENGINE_QUERY, "image", "inspect",
                                                  "--format", "{{.Id}}", "--", image, NULL);
    char *id = ck_proc_capture(inspect, NULL);
    return id ? g_strchomp(id) : NULL;
}

char *ck_engine_pull_name(const CkEngine *engine, const char *image, bool on_docker_hub)
{
    const size_t first = strcspn(image, "/");
    const bool has_registry =
        image[first] && (strcspn(image, ".:") < first || g_str_has_prefix(image, "localhost/"));
    if (!engine->podman_command || has_registry || (engine->searches_registries && !on_docker_hub))
        return g_strdup(image);
    return g_strconcat("docker.io/", image[first] ? "" : "library/", image, NULL);
}

/* A rootless engine shows the caller as root, unless Podman is told to keep the ids. */
void ck_engine_caller_ids(const CkEngine *engine, uid_t *uid, gid_t *gid)
{
    const bool shown_as_root = engine->rootless && !engine->podman_command;
    *uid = shown_as_root ? 0 : getuid();
    *gid = shown_as_root ? 0 : getgid();
}

void ck_engine_add_id_mapping(const CkEngine *engine, CkProc *run)
{
    if (engine->rootless && engine->podman_command)
        ck_proc_add(run, "--userns=keep-id", NULL);
    else if (!engine->podman && !engine->rootless) /* undoes the daemon's userns-remap */
        ck_proc_add(run, "--userns=host", NULL);
}

void ck_engine_add_caller(const CkEngine *engine, CkProc *run)
{
    uid_t uid = 0;
    gid_t gid = 0;
    ck_engine_caller_ids(engine, &uid, &gid);
    ck_engine_add_id_mapping(engine, run);
    ck_proc_addf(run, "--user=%u:%u", uid, gid);
}

/* --mount is read as a line of CSV. */
static void append_field(GString *line, const char *key, const char *value)
{
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, "\"", "\"\"", 0);
    const char *quote = strpbrk(value, ",\"\n") ? "\"" : "";
    g_string_append_printf(line, ",%s%s=%s%s", quote, key, escaped->str, quote);
}

void ck_engine_add_bind(CkProc *run, const char *source, const char *target, bool read_only)
{
    g_autoptr(GString) mount = g_string_new("type=bind");
    append_field(mount, "source", source);
    append_field(mount, "target", target);
    if (read_only)
        g_string_append(mount, ",readonly");
    ck_proc_add(run, "--mount", mount->str, NULL);
}

static void print_line(const char *line, void *unused G_GNUC_UNUSED)
{
    puts(line);
}

bool ck_engine_show_log(const CkEngine *engine, const char *container, int64_t lines, bool follow,
                        GError **error)
{
    g_autofree char *tail = g_strdup_printf("--tail=%" G_GINT64_FORMAT, lines);
    if (follow) {
        g_autoptr(CkProc) logs =
            ck_proc_new(engine->program, "logs", tail, "--follow", container, NULL);
        return ck_proc_run(logs, error);
    }
    g_autoptr(CkProc) logs =
        ck_engine_command(engine, CK_ENGINE_QUERY, "logs", tail, container, NULL);
    logs->deadline = 0; /* A pager may hold up our own output. */
    return ck_proc_run_lines(logs, print_line, NULL, error);
}
