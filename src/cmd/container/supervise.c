/* The commands that an engine starts inside a container. Existing containers hold `supervise`'s
 * line for good. */
#include "cmd/table.h"
#include "container/account.h"
#include "container/env_file.h"
#include "container/layout.h"
#include "container/supervisor.h"

static bool enter_account(const CkArgs *args, GError **error)
{
    int64_t uid = 0;
    int64_t gid = 0;
    return ck_parse_int(ck_args_operand(args, 0), "UID", 0, G_MAXUINT32, &uid, error) &&
           ck_parse_int(ck_args_operand(args, 1), "GID", 0, G_MAXUINT32, &gid, error) &&
           ck_env_file_apply(error) &&
           ck_account_enter((uid_t)uid, (gid_t)gid, ck_args_operand(args, 2), error);
}

/* It rewrites /etc/passwd, so a slip of the keyboard on the host must not start it. */
static bool check_inside(const CkContext *context, GError **error)
{
    return g_str_has_prefix(context->invoked_as, CK_INSIDE_DIR "/") ||
           ck_fail(error, CK_ERROR_FAILED, "only a container engine runs 'ck %s'",
                   context->command->name);
}

static bool run_supervise(CkContext *context, GError **error)
{
    return check_inside(context, error) && enter_account(context->args, error) &&
           ck_supervise(CK_INSIDE_RUN, error);
}

static bool run_serve(CkContext *context, GError **error)
{
    if (!check_inside(context, error) || !enter_account(context->args, error))
        return false;
    ck_serve_standard_streams();
    return true;
}

const CkCommand ck_internal_supervise = {
    .name = "supervise",
    .operands = "UID GID USER",
    .summary = "Be a container's first process",
    .flags = CK_HIDDEN,
    .run = run_supervise,
};

const CkCommand ck_internal_serve = {
    .name = "serve",
    .operands = "UID GID USER",
    .summary = "Run one command for the ck at the other end of the engine's exec",
    .flags = CK_HIDDEN,
    .run = run_serve,
};
