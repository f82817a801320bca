#include "cli/args.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const CkOption *option;
    const char *value;
} Given;

void ck_args_free(CkArgs *args)
{
    g_ptr_array_unref(args->operands);
    g_ptr_array_unref(args->options);
    g_array_unref(args->given);
    g_free(args);
}

/* The option that `argument` spells. `*attached` is the value inside the argument, if any. */
static const CkOption *match(const CkArgs *args, const char *argument, const char **attached)
{
    for (guint i = 0; argument[0] == '-' && argument[1] && i < args->options->len; i++) {
        const CkOption *option = args->options->pdata[i];
        const size_t length = strlen(option->name);
        const char *end = argument + 2;
        if (argument[1] == '-') {
            if (length == 1 || strncmp(end, option->name, length) != 0 ||
                (end[length] && end[length] != '='))
                continue;
            *attached = end[length] ? end + length + 1 : NULL;
            return option;
        }
        if (argument[1] == (length == 1 ? option->name[0] : option->letter) &&
            (!*end || option->value)) {
            *attached = *end ? end : NULL;
            return option;
        }
    }
    return NULL;
}

GPtrArray *ck_args_long_options(const CkArgs *args)
{
    GPtrArray *names = ck_strings_new();
    for (guint i = 0; i < args->options->len; i++) {
        const CkOption *option = args->options->pdata[i];
        if (option->help && option->name[1])
            g_ptr_array_add(names, ck_option_spell(option->name));
    }
    return names;
}

bool ck_fail_on_unknown_option(const char *argument, const GPtrArray *known, GError **error)
{
    g_autofree char *spelled = g_strndup(argument, strcspn(argument, "="));
    ck_error_set(error, CK_ERROR_USAGE, "unknown option '%s'", spelled);
    ck_error_suggest(error, spelled, known);
    return false;
}

bool ck_args_fail_on_unknown(const CkArgs *args, const char *argument, GError **error)
{
    g_autoptr(GPtrArray) known = ck_args_long_options(args);
    return ck_fail_on_unknown_option(argument, known, error);
}

/* A value may start with a dash, as a negative gtest filter does, unless it is one of the
 * command's own long options: then the value was forgotten. */
static bool can_be_value(const CkArgs *args, const CkOption *option, const char *argument)
{
    const char *attached = NULL;
    if (!argument || (option->value[0] == '[' && argument[0] == '-'))
        return false;
    if (g_str_equal(option->value, "[N]"))
        return !argument[strspn(argument, G_CSET_DIGITS)];
    if (g_str_equal(option->value, "[FILE.md]"))
        return g_str_has_suffix(argument, ".md");
    return !g_str_has_prefix(argument, "--") || (argument[2] && !match(args, argument, &attached));
}

/* Reads the option `argument`, at `*rest`, and leaves `*rest` at the last argument it used. */
static bool take_option(CkArgs *args, Given given, const char *argument, const char *const **rest,
                        GError **error)
{
    const char *placeholder = given.option->value;
    if (!placeholder && given.value)
        return ck_fail(error, CK_ERROR_USAGE, "--%s takes no value", given.option->name);
    if (placeholder && !given.value && can_be_value(args, given.option, (*rest)[1]))
        given.value = *++*rest;
    if (placeholder && (given.value ? !*given.value : placeholder[0] != '['))
        return ck_fail(error, CK_ERROR_USAGE, "%.*s needs a value: %s", (int)strcspn(argument, "="),
                       argument, placeholder);
    g_array_append_val(args->given, given);
    return true;
}

static bool check_operands(const CkCommand *command, const CkArgs *args, GError **error)
{
    const char *usage = command->operands ? command->operands : "";
    g_auto(GStrv) expected = ck_split_list(usage, " ");
    guint required = 0;
    while (expected[required] && expected[required][0] != '[')
        required++;
    if (args->operands->len < required)
        return ck_fail(error, CK_ERROR_USAGE, "missing %s", expected[args->operands->len]);
    const guint most = g_strv_length(expected);
    if (args->operands->len > most && !strstr(usage, "..."))
        return ck_fail(error, CK_ERROR_USAGE, "unexpected argument '%s'",
                       ck_args_operand(args, most));
    return true;
}

CkArgs *ck_args_parse(const CkCommand *command, const char *const *arguments, GError **error)
{
    g_autoptr(CkArgs) args = g_new0(CkArgs, 1);
    args->operands = g_ptr_array_new();
    args->options = ck_command_options(command);
    args->given = g_array_new(FALSE, FALSE, sizeof(Given));

    bool dashes = false;
    for (; *arguments; arguments++) {
        const bool raw = dashes || (command->options_end_after &&
                                    args->operands->len >= command->options_end_after);
        Given given = {0};
        if (!raw && g_str_equal(*arguments, "--")) {
            dashes = true;
        } else if (!raw && (given.option = match(args, *arguments, &given.value))) {
            if (!take_option(args, given, *arguments, &arguments, error))
                return NULL;
        } else if (!raw && (*arguments)[0] == '-' && (*arguments)[1] &&
                   !(command->flags & CK_KEEPS_UNKNOWN_OPTIONS)) {
            ck_args_fail_on_unknown(args, *arguments, error);
            return NULL;
        } else {
            g_ptr_array_add(args->operands, (gpointer)*arguments);
            args->before_dashes += !dashes;
        }
    }
    if (!ck_args_has(args, "help") && !check_operands(command, args, error))
        return NULL;
    return g_steal_pointer(&args);
}

static const CkOption *find_option(const CkArgs *args, const char *name)
{
    for (guint i = 0; i < args->options->len; i++)
        if (g_str_equal(((const CkOption *)args->options->pdata[i])->name, name))
            return args->options->pdata[i];
    return NULL;
}

bool ck_args_accepts(const CkArgs *args, const char *name)
{
    return find_option(args, name) != NULL;
}

GPtrArray *ck_args_values(const CkArgs *args, const char *name)
{
    g_assert(ck_args_accepts(args, name));
    GPtrArray *values = g_ptr_array_new();
    for (guint i = 0; i < args->given->len; i++) {
        const Given *given = &g_array_index(args->given, Given, i);
        if (g_str_equal(given->option->name, name))
            g_ptr_array_add(values, (gpointer)given->value);
    }
    return values;
}

bool ck_args_has(const CkArgs *args, const char *name)
{
    g_autoptr(GPtrArray) values = ck_args_values(args, name);
    return values->len > 0;
}

const char *ck_args_value(const CkArgs *args, const char *name)
{
    g_autoptr(GPtrArray) values = ck_args_values(args, name);
    return values->len ? values->pdata[values->len - 1] : NULL;
}

const char *ck_args_operand(const CkArgs *args, guint index)
{
    return index < args->operands->len ? args->operands->pdata[index] : NULL;
}

bool ck_parse_int(const char *text, const char *what, int64_t min, int64_t max, int64_t *number,
                  GError **error)
{
    return g_ascii_string_to_signed(text, 10, min, max, number, NULL) ||
           ck_fail(error, CK_ERROR_USAGE,
                   "%s needs a whole number from %" PRId64 " to %" PRId64 ", not '%s'", what, min,
                   max, text);
}

bool ck_parse_seconds(const char *text, const char *what, double *seconds, GError **error)
{
    static const char units[] = "smhd";
    static const double scales[] = {1, 60, 3600, 86400};
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    const char *unit = !*end ? units : end[1] ? NULL : strchr(units, *end);
    *seconds = unit ? number * scales[unit - units] : 0;
    return (*seconds >= 0.001 && *seconds <= G_MAXINT) ||
           ck_fail(error, CK_ERROR_USAGE, "%s needs a time, such as 90, 90s, 10m or 2h; not '%s'",
                   what, text);
}

bool ck_args_int(const CkArgs *args, const char *name, int64_t min, int64_t max, int64_t *number,
                 GError **error)
{
    const char *text = ck_args_value(args, name);
    g_autofree char *spelled = ck_option_spell(name);
    return !text || ck_parse_int(text, spelled, min, max, number, error);
}

bool ck_args_double(const CkArgs *args, const char *name, double min, double *number,
                    GError **error)
{
    const char *text = ck_args_value(args, name);
    if (!text)
        return true;
    char *end = NULL;
    const double value = g_ascii_strtod(text, &end);
    g_autofree char *spelled = ck_option_spell(name);
    if (*end || !isfinite(value) || value < min)
        return ck_fail(error, CK_ERROR_USAGE, "%s needs a number of at least %g, not '%s'", spelled,
                       min, text);
    *number = value;
    return true;
}

bool ck_args_choice(const CkArgs *args, const char *name, int *index, GError **error)
{
    return ck_args_choice_among(args, name, find_option(args, name)->choices, index, error);
}

bool ck_args_choice_among(const CkArgs *args, const char *name, const char *const *choices,
                          int *index, GError **error)
{
    const char *text = ck_args_value(args, name);
    if (!text)
        return true;
    g_autoptr(GPtrArray) others = ck_strings_new();
    for (int i = 0; choices[i]; i++) {
        if (g_str_equal(choices[i], text)) {
            *index = i;
            return true;
        }
        g_ptr_array_add(others, g_strdup(choices[i]));
    }
    g_autofree char *spelled = ck_option_spell(name);
    g_autofree char *list = ck_strings_join(others, ", ");
    ck_error_set(error, CK_ERROR_USAGE, "%s is one of %s; not '%s'", spelled, list, text);
    ck_error_suggest(error, text, others);
    return false;
}

bool ck_args_exclusive(const CkArgs *args, GError **error, ...)
{
    g_autoptr(GPtrArray) given = ck_strings_new();
    va_list names;
    va_start(names, error);
    for (const char *name; (name = va_arg(names, const char *));)
        if (ck_args_has(args, name))
            g_ptr_array_add(given, ck_option_spell(name));
    va_end(names);
    g_autofree char *list = ck_strings_join(given, " and ");
    return given->len < 2 || ck_fail(error, CK_ERROR_USAGE, "%s do not go together", list);
}
