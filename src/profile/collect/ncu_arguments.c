#include "profile/collect/ncu_arguments.h"

#include <string.h>

bool ck_ncu_is_option(const char *argument, const char *option)
{
    return g_str_has_prefix(argument, option) && strchr("=", argument[strlen(option)]);
}

static bool chooses_counters(const char *argument)
{
    static const char *const options[] = {
        "--metrics", "--set", "--section", "--rule", "--import-source", "--source-folders",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (ck_ncu_is_option(argument, options[i]))
            return true;
    return false;
}

CkNcuArguments ck_ncu_arguments_sort(const GPtrArray *arguments)
{
    const CkNcuArguments sorted = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
    for (guint i = 0; i < arguments->len; i++) {
        char *argument = arguments->pdata[i];
        if (!chooses_counters(argument)) {
            g_ptr_array_add(sorted.for_both, argument);
            continue;
        }
        char *equals = strchr(argument, '=');
        char *next = !equals && i + 1 < arguments->len ? arguments->pdata[++i] : NULL;
        if (ck_ncu_is_option(argument, "--metrics") && (equals || next)) {
            g_ptr_array_add(sorted.metrics, equals ? equals + 1 : next);
            continue;
        }
        g_ptr_array_add(sorted.for_counters, argument);
        if (next)
            g_ptr_array_add(sorted.for_counters, next);
    }
    return sorted;
}

void ck_ncu_arguments_clear(CkNcuArguments *arguments)
{
    g_ptr_array_unref(arguments->metrics);
    g_ptr_array_unref(arguments->for_counters);
    g_ptr_array_unref(arguments->for_both);
}
