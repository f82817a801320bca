#include "doctor/checks.h"

#include "base/file.h"
#include "container/devices.h"
#include "container/entrypoint.h"
#include "container/inside.h"
#include "container/inventory.h"
#include "container/lifecycle.h"
#include "container/tools.h"
#include "tree/origin.h"
#include "tree/toolchain.h"

/* ROCm's images take about 30 GiB. */
#define IMAGE_SPACE (CK_MIB * 1024 * 40)

/* What would stop a container breaks only a project that uses one. */
static CkHealth severity(const CkDoctor *doctor)
{
    return doctor->uses_container ? CK_HEALTH_BROKEN : CK_HEALTH_WARNING;
}

static bool uses_container(const CkDoctor *doctor, const CkSpec *spec, const CkTree *tree)
{
    if (doctor->name_given)
        return true;
    if (tree && ck_tree_is_configured(tree))
        return ck_tree_is_from_other_side(tree) || ck_tree_is_at_workspace(tree);
    return spec->engine_command || spec->name || ck_options_value(spec->options, "image") ||
           !ck_toolchain_has_gpu_compiler();
}

static bool check_engine(const CkDoctor *doctor, CkSpec *spec)
{
    g_autoptr(GError) error = NULL;
    CkEngine *engine = ck_spec_engine(spec, &error);
    if (!engine || !ck_engine_probe(engine, &error)) {
        ck_doctor_add(doctor, "engine", severity(doctor), "%s", error->message);
        return false;
    }
    ck_doctor_add(doctor, "engine", CK_HEALTH_OK, "%s %s%s%s", engine->podman ? "Podman" : "Docker",
                  engine->version, engine->rootless ? ", rootless" : "",
                  engine->remote ? ", on another machine" : "");
    g_autofree char *program = ck_tools_copied_program(spec, &error);
    if (!program)
        ck_doctor_add(doctor, "ck", severity(doctor), "%s", error->message);

    const char *obstacle = ck_devices_amd_obstacle(engine);
    for (guint i = 0; !obstacle && i < doctor->gpus->all->len; i++)
        if (((const CkGpu *)doctor->gpus->all->pdata[i])->vendor == CK_VENDOR_NVIDIA)
            obstacle = ck_devices_nvidia_obstacle(engine);
    if (obstacle && !engine->remote)
        ck_doctor_add(doctor, "GPU passing", severity(doctor), "%s", obstacle);
    return true;
}

static void check_image(const CkDoctor *doctor, const CkSpec *spec)
{
    const CkEngine *engine = spec->engine;
    const char *image = ck_options_image(spec->options);
    g_autofree char *id = ck_engine_image_id(engine, image);
    g_autofree char *name =
        ck_engine_pull_name(engine, image, g_str_equal(image, CK_DEFAULT_IMAGE));
    g_autofree char *quoted = ck_shell_quote(name);
    /* Not `system prune`, which removes every stopped container, anyone's. */
    g_autofree char *prune = g_strconcat(engine->program, " image prune", NULL);
    if (id) {
        ck_doctor_add(doctor, "image", CK_HEALTH_OK, "%s", image);
        return;
    }
    ck_doctor_add(doctor, "image", CK_HEALTH_WARNING, "%s is not on this machine yet\n%s pull %s",
                  image, engine->program, quoted);
    if (!engine->remote && engine->storage_dir)
        ck_doctor_check_space(doctor, "image space", engine->storage_dir, IMAGE_SPACE, prune);
}

/* `container` may be NULL. */
static void report_container(const CkDoctor *doctor, const CkSpec *spec,
                             const CkContainer *container, const char *name)
{
    g_autofree char *difference = container ? ck_spec_difference(spec, container) : NULL;
    if (!container || difference)
        check_image(doctor, spec);
    else
        ck_doctor_add(doctor, "image", CK_HEALTH_OK, "%s", container->image);
    g_autoptr(GError) refusal = NULL;
    if (container && !ck_spec_check_current(spec, container, &refusal))
        ck_doctor_add(doctor, "container", severity(doctor), "%s", refusal->message);
    else if (difference)
        ck_doctor_add(doctor, "container", CK_HEALTH_WARNING, "%s", difference);
    else if (container && container->running)
        ck_doctor_add(doctor, "container", CK_HEALTH_OK, "%s is running", name);
    else
        ck_doctor_add(doctor, "container", CK_HEALTH_OK,
                      "%s is not running, so its inside is not checked\nck start%s%s", name,
                      spec->name ? " " : "", spec->name ? name : "");
}

static void check_container(CkDoctor *doctor, CkSpec *spec)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CkContainer) container = NULL;
    g_autofree char *name = NULL;
    spec->on_demand = true; /* to judge it as a test would */
    if (!ck_inventory_look_up(spec, &container, &name, &error) ||
        (container && !ck_lifecycle_check_usable(spec, container, &error))) {
        ck_doctor_add(doctor, "container", severity(doctor), "%s", error->message);
        return;
    }
    g_autofree char *mounted =
        container && spec->root ? ck_container_inside_path(container, spec->root) : NULL;
    if (container && spec->root && !mounted) {
        ck_doctor_add(doctor, "container", severity(doctor),
                      "%s is for the checkout %s, not this one\nChoose another name.", name,
                      container->checkout);
        return;
    }
    if (container && container->running) {
        doctor->container = g_strdup(name);
        doctor->uses_container = doctor->uses_container || !doctor->must_build;
        doctor->gpus_declined =
            g_strcmp0(ck_options_value(container->options, "gpus"), "none") == 0;
    }
    report_container(doctor, spec, container, name);
}

void ck_doctor_check_containers(CkDoctor *doctor, CkSpec *spec, const CkTree *tree)
{
    doctor->uses_container = uses_container(doctor, spec, tree);
    if (!check_engine(doctor, spec))
        return;
    doctor->must_build = tree && ck_tree_is_configured(tree) && !doctor->uses_container;
    if (spec->root || spec->name)
        check_container(doctor, spec);
    else
        check_image(doctor, spec);
}

void ck_doctor_check_entrypoint(const CkDoctor *doctor)
{
    g_autofree char *problem = ck_entrypoint_problem();
    if (problem)
        ck_doctor_add(doctor, "ENTRYPOINT", CK_HEALTH_BROKEN, "%s", problem);
}

static CkHealth health_named(const char *name)
{
    CkHealth health = CK_HEALTH_OK;
    while (health < CK_HEALTH_BROKEN && g_strcmp0(name, ck_doctor_health_name(health)) != 0)
        health++;
    return health;
}

void ck_doctor_check_inside(CkDoctor *doctor, CkSpec *spec)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CkJson) json = ck_inside_ask(spec, doctor->container, "doctor", &error);
    doctor->inside = true;
    if (!json)
        ck_doctor_add(doctor, "commands", severity(doctor), "%s\nck start --recreate",
                      error->message);
    const CkJson *checks = ck_json_get(json, "checks");
    for (size_t i = 0; i < ck_json_length(checks); i++) {
        const CkJson *check = ck_json_at(checks, i);
        const char *fix = ck_json_string(check, "fix");
        const bool intended = doctor->gpus_declined && g_strcmp0(fix, CK_DOCTOR_ADD_GPUS) == 0;
        const CkHealth health = health_named(ck_json_string(check, "status"));
        const CkHealth worst = intended ? CK_HEALTH_WARNING : severity(doctor);
        ck_doctor_add(doctor, ck_json_string(check, "name"), MIN(health, worst), "%s%s%s",
                      ck_json_string(check, "message"), fix ? "\n" : "", fix ? fix : "");
    }
}
