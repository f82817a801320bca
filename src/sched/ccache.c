#include "sched/ccache.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sched/link.h"
#include "sched/passes/depfile.h"
#include "sched/passes/probes.h"
#include "sched/passes/program.h"

/* Skips `env` or `cmake -E env`, and adds the variables that they set. ccache may be a link that
 * is named as a compiler. */
static char *find_first_program(const char *const *command, GPtrArray *variables)
{
    static const char setter[] = "(^|/)(env|cmake)$|^(-E|--)$|^(?!CCACHE_PREFIX=)\\w+=";
    for (; command[1] && ck_regex_matches(setter, *command); command++)
        if (strchr(*command, '='))
            g_ptr_array_add(variables, g_strdup(*command));
    return ck_passes_find_program(*command);
}

bool ck_ccache_takes_prefix(const char *const *command)
{
    g_autoptr(GPtrArray) variables = ck_strings_new();
    g_autofree char *program = find_first_program(command, variables);
    if (!program || !g_str_has_suffix(program, "/ccache"))
        return false;
    g_autoptr(CkProc) ccache = ck_proc_new(program, "--get-config", "prefix_command", NULL);
    g_ptr_array_extend_and_steal(ccache->env, g_steal_pointer(&variables));
    g_autofree char *prefix = ck_proc_capture(ccache, NULL);
    return prefix && !*g_strstrip(prefix);
}

bool ck_ccache_may_have_missed_edit(const char *const *command)
{
    const char *depfile = ck_sched_argument_after(command, "-MF");
    g_autoptr(GPtrArray) variables = ck_strings_new();
    g_autofree char *program = depfile ? find_first_program(command, variables) : NULL;
    if (!program || !g_str_has_suffix(program, "ccache") || !ck_is_file(depfile))
        return false;
    g_autofree char *text = ck_file_read(depfile, CK_DEPFILE_MAX_BYTES, NULL, NULL);
    g_autoptr(GPtrArray) inputs = ck_depfile_inputs(text ? text : "");
    /* One that is gone was only looked for, with __has_include. */
    for (guint i = 0; i < inputs->len; i++)
        if (!ck_is_file(inputs->pdata[i]) || ck_probes_file_embeds(inputs->pdata[i]))
            return true;
    return false;
}

void ck_ccache_avoid_direct_mode(CkProc *proc)
{
    ck_proc_setenv(proc, "CCACHE_DIRECT", NULL);
    ck_proc_setenv(proc, "CCACHE_NODIRECT", "1");
    ck_proc_setenv(proc, "SCCACHE_DIRECT", "false");
}
