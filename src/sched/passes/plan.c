#include "sched/passes/plan.h"

#include "base/escapes.h"
#include "base/text.h"

#define UNIT_ID "-cuid="

/* Each argument is ` "..."`, with a backslash before any of "\$. */
GPtrArray *ck_pass_step_split(const char *line)
{
    g_autoptr(GPtrArray) arguments = ck_strings_new();
    while (line[0] == ' ' && line[1] == '"') {
        g_autoptr(GString) argument = g_string_new(NULL);
        for (line += 2; *line && *line != '"'; line++) {
            line += line[0] == '\\' && line[1];
            g_string_append_c(argument, *line);
        }
        if (!*line++)
            return NULL;
        g_ptr_array_add(arguments, g_strdup(argument->str));
    }
    return *line || arguments->len < 2 ? NULL : g_steal_pointer(&arguments);
}

static CkPassStep *step_at(const CkPassPlan *plan, guint index)
{
    return &g_array_index(plan->steps, CkPassStep, index);
}

CkPassStep *ck_pass_plan_host(const CkPassPlan *plan)
{
    return step_at(plan, plan->steps->len - 1);
}

/* 0 for none. */
static guint value_index(const CkPassStep *step, const char *option)
{
    for (guint i = step->arguments->len - 1; i > 0; i--)
        if (g_str_equal(step->arguments->pdata[i - 1], option))
            return i;
    return 0;
}

const char *ck_pass_step_value(const CkPassStep *step, const char *option)
{
    const guint index = value_index(step, option);
    return index ? step->arguments->pdata[index] : NULL;
}

void ck_pass_step_set_value(CkPassStep *step, const char *option, const char *value)
{
    const guint index = value_index(step, option);
    if (!index)
        return;
    g_free(step->arguments->pdata[index]);
    step->arguments->pdata[index] = g_strdup(value);
}

static const char *output_of(const CkPassStep *step)
{
    for (guint i = 1; !step->is_pass && i < step->arguments->len; i++) {
        const char *argument = step->arguments->pdata[i];
        if (g_str_has_prefix(argument, "-output=") || g_str_has_prefix(argument, "-outputs="))
            return strchr(argument, '=') + 1;
    }
    return ck_pass_step_value(step, "-o");
}

static unsigned count_mentions(const CkPassStep *step, const char *text)
{
    unsigned count = 0;
    for (guint i = 0; i < step->arguments->len; i++)
        count += strstr(step->arguments->pdata[i], text) != NULL;
    return count;
}

/* As an argument, or in one such as -inputs=a,b or --image=file=a,arch=gfx90a. */
static bool names_file(const CkPassStep *step, const char *path)
{
    for (guint i = 0; i < step->arguments->len; i++)
        for (const char *at = step->arguments->pdata[i]; (at = strstr(at, path)); at++)
            if (strchr(",", at[strlen(path)]))
                return true;
    return false;
}

/* Passes would write one further file at once, or name it after a path that we change, or run code
 * that could do either. With -v the driver has more to say; with -### in an argument, it records
 * its command line in the object. */
static bool has_side_effects(const CkPassStep *step)
{
    g_autoptr(GRegex) risky = g_regex_new(
        "-###|^-v$|^-$|^-+(ftime-trace|save-temps|fembed-bitcode|fmodules|fmodule-|load|"
        "(add-)?plugin$|fpass-plugin|dependency-dot|module-dependency-dir|gen-reproducer)|"
        "^-(?!(dependency|header-include)-file$)[a-z-]+-(file|output|outfile)(=|$)",
        G_REGEX_RAW, 0, NULL);
    for (guint i = 1; i < step->arguments->len; i++)
        if (g_regex_match(risky, step->arguments->pdata[i], 0, NULL))
            return true;
    return false;
}

static bool is_device_step(const CkPassStep *step, const char *temporary)
{
    static const char tools[] = "/((ld\\.)?lld|clang-offload-(bundler|packager)|"
                                "llvm-offload-binary|clang-linker-wrapper)(-[0-9]+)?$";
    const char *output = output_of(step);
    if (!output || !g_str_has_prefix(output, temporary))
        return false;
    if (!step->is_pass)
        return ck_regex_matches(tools, step->arguments->pdata[0]);
    return ck_strings_contain(step->arguments, "-fcuda-is-device") &&
           g_strcmp0(ck_pass_step_value(step, "-x"), "hip") == 0;
}

static bool is_host_pass(const CkPassStep *step, const char *bundle, const char *temporary)
{
    return step->is_pass && ck_strings_contain(step->arguments, "-emit-obj") &&
           !ck_strings_contain(step->arguments, "-fcuda-is-device") && output_of(step) &&
           g_strcmp0(ck_pass_step_value(step, "-x"), "hip") == 0 &&
           g_strcmp0(ck_pass_step_value(step, "-fcuda-include-gpubinary"), bundle) == 0 &&
           count_mentions(step, temporary) == 1;
}

/* Finds what each step needs. The output of each must be read by a later one. */
static bool link_steps(const CkPassPlan *plan, const char *temporary)
{
    const guint host = plan->steps->len - 1;
    for (guint i = 0; i < host; i++) {
        if (!is_device_step(step_at(plan, i), temporary))
            return false;
        bool is_read = i == host - 1;
        for (guint later = i + 1; later < host; later++) {
            if (!names_file(step_at(plan, later), output_of(step_at(plan, i))))
                continue;
            step_at(plan, later)->needs |= (uint64_t)1 << i;
            is_read = true;
        }
        if (!is_read || step_at(plan, i)->is_pass != (step_at(plan, i)->needs == 0))
            return false;
    }
    return is_host_pass(step_at(plan, host), output_of(step_at(plan, host - 1)), temporary);
}

static bool read_step(CkPassPlan *plan, const char *line)
{
    CkPassStep step = {.arguments = ck_pass_step_split(line)};
    if (!step.arguments)
        return false;
    step.is_pass = g_str_equal(step.arguments->pdata[1], "-cc1");
    g_array_append_val(plan->steps, step);
    return plan->steps->len <= CK_PLAN_MAX_STEPS && g_path_is_absolute(step.arguments->pdata[0]) &&
           !has_side_effects(&step);
}

static bool read_line(CkPassPlan *plan, const char *line)
{
    static const char banner[] = "^([\\w .()-]*clang version [0-9]|Target: |Thread model: |"
                                 "InstalledDir: |Configuration file: |Build config: )";
    if (*line == ' ' || plan->steps->len > 0)
        return read_step(plan, line);
    g_autofree char *plain = ck_strip_escapes(g_strdup(line));
    if (!ck_regex_matches("^[\\w.+-]*clang[\\w.+-]*: warning: ", plain))
        return ck_regex_matches(banner, plain);
    g_string_append_printf(plan->warnings, "%s\n", line);
    return true;
}

static void clear_step(CkPassStep *step)
{
    g_ptr_array_unref(step->arguments);
}

CkPassPlan *ck_pass_plan_parse(const char *text, const char *temporary)
{
    if (strlen(text) > CK_PLAN_MAX_BYTES || !g_str_has_suffix(text, "\n"))
        return NULL;
    g_autoptr(CkPassPlan) plan = g_new(CkPassPlan, 1);
    *plan = (CkPassPlan){g_array_new(FALSE, FALSE, sizeof(CkPassStep)), g_string_new(NULL)};
    g_array_set_clear_func(plan->steps, (GDestroyNotify)clear_step);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (size_t i = 0; lines[i + 1]; i++)
        if (!read_line(plan, lines[i]))
            return NULL;
    return plan->steps->len >= 3 && link_steps(plan, temporary) ? g_steal_pointer(&plan) : NULL;
}

void ck_pass_plan_free(CkPassPlan *plan)
{
    g_array_unref(plan->steps);
    g_string_free(plan->warnings, TRUE);
    g_free(plan);
}

static void replace_argument(const CkPassPlan *plan, const char *old, const char *replacement)
{
    for (guint i = 0; i < plan->steps->len; i++) {
        const GPtrArray *arguments = step_at(plan, i)->arguments;
        for (guint k = 0; k < arguments->len; k++) {
            if (!g_str_equal(arguments->pdata[k], old))
                continue;
            g_free(arguments->pdata[k]);
            arguments->pdata[k] = g_strdup(replacement);
        }
    }
}

/* The driver chooses these by what its stderr is, which for the log is a pipe. */
static bool depends_on_terminal(const char *argument)
{
    return g_str_equal(argument, "-fcolor-diagnostics") ||
           g_str_has_prefix(argument, "-fmessage-length=");
}

static GPtrArray *comparable_arguments(const GPtrArray *arguments, guint count)
{
    GPtrArray *kept = ck_strings_new();
    for (guint i = 0; i < count; i++)
        if (!depends_on_terminal(arguments->pdata[i]))
            g_ptr_array_add(kept, g_strdup(arguments->pdata[i]));
    return kept;
}

bool ck_pass_plan_take_unit_id(CkPassPlan *plan, const char *start)
{
    g_autoptr(GPtrArray) logged = ck_pass_step_split(start);
    if (!logged)
        return false;
    const CkPassStep *first = step_at(plan, 0);
    g_autoptr(GPtrArray) real = comparable_arguments(logged, logged->len);
    g_autoptr(GPtrArray) planned = comparable_arguments(first->arguments, value_index(first, "-o"));
    if (real->len != planned->len)
        return false;
    for (guint i = 0; i < real->len; i++) {
        if (g_str_has_prefix(real->pdata[i], UNIT_ID) &&
            g_str_has_prefix(planned->pdata[i], UNIT_ID))
            replace_argument(plan, planned->pdata[i], real->pdata[i]);
        else if (!g_str_equal(real->pdata[i], planned->pdata[i]))
            return false;
    }
    return true;
}
