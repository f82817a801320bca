#include "cmd/testing/operands.h"

#include "base/path.h"
#include "base/text.h"

typedef enum {
    SELECTS_BY_NAME,
    SELECTS,
    JOINS_SELECTIONS,
    EXCLUDES_FIXTURES,
    RUNS,
    IS_VERBOSE,
    NAMES_LOG,
    NAMES_CONFIGURATION,
    ALLOWS_NO_TESTS,
    LISTS,
    CHANGES_NOTHING, /* what ck does anyway, or about a display that ck replaces */
    IS_REFUSED,
} Effect;

typedef enum {
    NO_VALUE,
    TEXT,
    PATH,
    TEXT_OR_PATH,
} Value;

typedef struct {
    const char *names; /* with blanks between */
    Effect effect;
    Value value;
} CtestOption;

static const CtestOption ctest_options[] = {
    {"-R --tests-regex -E --exclude-regex", SELECTS_BY_NAME, TEXT},
    {"-I --tests-information", SELECTS_BY_NAME, TEXT_OR_PATH},
    {"--tests-from-file --exclude-from-file", SELECTS_BY_NAME, PATH},
    {"--rerun-failed", SELECTS, NO_VALUE},
    {"-L --label-regex -LE --label-exclude", SELECTS, TEXT},
    {"-U --union", JOINS_SELECTIONS, NO_VALUE},
    {"-FA --fixture-exclude-any -FS --fixture-exclude-setup -FC --fixture-exclude-cleanup",
     EXCLUDES_FIXTURES, TEXT},
    {"--repeat --repeat-until-fail --test-load --stop-time --schedule-random-seed "
     "--test-output-size-passed --test-output-size-failed --test-output-truncation "
     "--interactive-debug-mode",
     RUNS, TEXT},
    {"--resource-spec-file", RUNS, PATH},
    {"-O --output-log", NAMES_LOG, PATH},
    {"--stop-on-failure --schedule-random -F", RUNS, NO_VALUE},
    {"-V -VV --extra-verbose", IS_VERBOSE, NO_VALUE},
    {"-C --build-config", NAMES_CONFIGURATION, TEXT},
    {"--no-tests", ALLOWS_NO_TESTS, TEXT},
    {"-N --show-only", LISTS, NO_VALUE},
    {"--output-on-failure --progress --no-label-summary --no-subproject-summary "
     "--no-compress-output --force-new-ctest-process",
     CHANGES_NOTHING, NO_VALUE},
    {"--max-width", CHANGES_NOTHING, TEXT},
    {"-T --test-action -M --test-model -D --dashboard -SP --build-and-test --test-dir "
     "--overwrite --print-labels --list-presets -Q",
     IS_REFUSED, NO_VALUE},
};

void ck_test_operands_clear(CkTestOperands *operands)
{
    g_clear_pointer(&operands->before_dashes, g_ptr_array_unref);
    g_clear_pointer(&operands->arguments, g_ptr_array_unref);
    g_clear_pointer(&operands->ctest.selecting, g_ptr_array_unref);
    g_clear_pointer(&operands->ctest.fixtures, g_ptr_array_unref);
    g_clear_pointer(&operands->ctest.running, g_ptr_array_unref);
}

static const CtestOption *find_option(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ctest_options); i++) {
        g_auto(GStrv) names = ck_split_list(ctest_options[i].names, " ");
        if (g_strv_contains((const char *const *)names, name))
            return &ctest_options[i];
    }
    return NULL;
}

GPtrArray *ck_test_long_options(const CkArgs *args)
{
    GPtrArray *options = ck_args_long_options(args);
    for (size_t i = 0; i < G_N_ELEMENTS(ctest_options); i++) {
        g_auto(GStrv) names = ck_split_list(ctest_options[i].names, " ");
        for (size_t j = 0; names[j]; j++)
            if (ctest_options[i].effect != IS_REFUSED && g_str_has_prefix(names[j], "--"))
                g_ptr_array_add(options, g_strdup(names[j]));
    }
    return options;
}

/* In `ck test gemm -M 512 -N 512`, the numbers show that these are not ctest's -M and -N. */
static bool is_size_for_test(const CtestOption *option, const char *name, const char *next)
{
    const bool takes_no_number = option->value == NO_VALUE || option->effect == NAMES_CONFIGURATION;
    return takes_no_number && strlen(name) == 2 && next && g_ascii_isdigit(*next);
}

/* ctest starts in another folder, so paths are made absolute. */
static void add_option(GPtrArray *list, const char *name, Value kind, const char *value)
{
    g_ptr_array_add(list, g_strdup(name));
    if (!value)
        return;
    const bool is_path = kind == PATH || (kind == TEXT_OR_PATH && ck_is_file(value));
    g_ptr_array_add(list, is_path ? g_canonicalize_filename(value, NULL) : g_strdup(value));
}

static void apply_option(const CtestOption *option, const char *name, const char *value,
                         CkTestOperands *operands)
{
    CkCtestOptions *ctest = &operands->ctest;
    switch (option->effect) {
    case SELECTS_BY_NAME:
    case SELECTS:
        ctest->selects_by_name |= option->effect == SELECTS_BY_NAME;
        add_option(ctest->selecting, name, option->value, value);
        break;
    case JOINS_SELECTIONS:
        add_option(ctest->selecting, name, TEXT, CK_CTEST_UNION_VALUE);
        break;
    case EXCLUDES_FIXTURES:
        add_option(ctest->fixtures, name, option->value, value);
        break;
    case RUNS:
    case IS_VERBOSE:
        ctest->is_verbose |= option->effect == IS_VERBOSE;
        add_option(ctest->running, name, option->value, value);
        break;
    case NAMES_LOG:
        add_option(ctest->running, name, option->value, value);
        ctest->output_log = ctest->running->pdata[ctest->running->len - 1];
        break;
    case NAMES_CONFIGURATION:
        ctest->configuration = value;
        break;
    case ALLOWS_NO_TESTS:
        ctest->may_select_nothing = g_strcmp0(value, "ignore") == 0;
        break;
    case LISTS:
        operands->lists = true;
        break;
    case CHANGES_NOTHING:
    case IS_REFUSED:
        break;
    }
}

static bool take_name_or_argument(const CkArgs *args, const char *operand, CkTestOperands *operands,
                                  GError **error)
{
    if (!operands->first_name && *operand != '-')
        operands->first_name = operand;
    if (!operands->first_name && !g_str_has_prefix(operand, "--gtest_")) {
        g_autoptr(GPtrArray) known = ck_test_long_options(args);
        ck_fail_on_unknown_option(operand, known, error);
        ck_error_hint(error, "A test's own options go after its name, or after --.");
        return false;
    }
    g_ptr_array_add(operands->before_dashes, g_strdup(operand));
    return true;
}

/* Takes the operand at `*index`, and leaves that at the last one it used. */
static bool take_operand(const CkArgs *args, guint *index, CkTestOperands *operands, GError **error)
{
    const char *operand = ck_args_operand(args, *index);
    const char *next = *index + 1 < args->before_dashes ? ck_args_operand(args, *index + 1) : NULL;
    const char *equals = g_str_has_prefix(operand, "--") ? strchr(operand, '=') : NULL;
    g_autofree char *name =
        g_strndup(operand, equals ? (size_t)(equals - operand) : strlen(operand));
    const CtestOption *option = find_option(name);
    if (!option || (operands->first_name && is_size_for_test(option, name, next)))
        return take_name_or_argument(args, operand, operands, error);
    if (option->effect == IS_REFUSED || (equals && option->value == NO_VALUE))
        return ck_fail(error, CK_ERROR_USAGE,
                       "ck test cannot pass on ctest's option %s\n"
                       "If it is the test's own, put it after --.",
                       operand);
    const char *value = equals ? equals + 1 : NULL;
    if (option->value != NO_VALUE && !value) {
        if (!next)
            return ck_fail(error, CK_ERROR_USAGE, "%s needs a value", name);
        value = next;
        ++*index;
    }
    apply_option(option, name, value, operands);
    return true;
}

static void find_gtest_filter(const GPtrArray *arguments, const char **filter)
{
    for (guint i = 0; i < arguments->len; i++)
        if (g_str_has_prefix(arguments->pdata[i], CK_GTEST_FILTER))
            *filter = (const char *)arguments->pdata[i] + strlen(CK_GTEST_FILTER);
}

bool ck_test_operands_read(const CkArgs *args, CkTestOperands *operands, GError **error)
{
    *operands = (CkTestOperands){
        .before_dashes = ck_strings_new(),
        .arguments = ck_strings_new(),
        .ctest = {.selecting = ck_strings_new(),
                  .fixtures = ck_strings_new(),
                  .running = ck_strings_new()},
        .lists = ck_args_has(args, "list"),
    };
    for (guint i = 0; i < args->before_dashes; i++)
        if (!take_operand(args, &i, operands, error))
            return false;
    for (guint i = args->before_dashes; i < args->operands->len; i++)
        g_ptr_array_add(operands->arguments, g_strdup(ck_args_operand(args, i)));
    if (ck_args_has(args, "filter"))
        g_ptr_array_add(operands->arguments,
                        g_strconcat(CK_GTEST_FILTER, ck_args_value(args, "filter"), NULL));
    if (ck_args_has(args, "output-junit"))
        add_option(operands->ctest.running, "--output-junit", PATH,
                   ck_args_value(args, "output-junit"));
    find_gtest_filter(operands->before_dashes, &operands->gtest_filter);
    find_gtest_filter(operands->arguments, &operands->gtest_filter);
    return true;
}
