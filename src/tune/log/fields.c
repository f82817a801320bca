#include "tune/log/fields.h"

#include <string.h>

/* Quotes and backslashes are those of a script, or of a log that is wrapped in JSON. */
#define COMMAND_SEPARATORS " \t\"'\\;,="
#define PROFILE_SEPARATORS " \t\"'\\:"

/* The first name is the option. A profile's keys are these without their dashes. */
static const char *const names[CK_FIELDS][4] = {
    [CK_FIELD_M] = {"-m", "M", "sizem"},
    [CK_FIELD_N] = {"-n", "N", "sizen"},
    [CK_FIELD_K] = {"-k", "K", "sizek"},
    [CK_FIELD_BATCH] = {"--batch_count", "batch"},
    [CK_FIELD_LDD] = {"--ldd"},
    [CK_FIELD_LDC] = {"--ldc"},
    [CK_FIELD_LDA] = {"--lda"},
    [CK_FIELD_LDB] = {"--ldb"},
    [CK_FIELD_FUNCTION] = {"-f", "function", "rocblas_function"},
    [CK_FIELD_API] = {"--api_method"},
    [CK_FIELD_CALLS] = {"call_count"},
    [CK_FIELD_ALPHA] = {"--alpha"},
    [CK_FIELD_ALPHA_IMAGINARY] = {"--alphai"},
    [CK_FIELD_TRANS_A] = {"--transA", "transposeA"},
    [CK_FIELD_TRANS_B] = {"--transB", "transposeB"},
    [CK_FIELD_PRECISION] = {"-r", "precision"},
    [CK_FIELD_A_TYPE] = {"--a_type"},
    [CK_FIELD_B_TYPE] = {"--b_type"},
    [CK_FIELD_C_TYPE] = {"--c_type"},
    [CK_FIELD_D_TYPE] = {"--d_type"},
    [CK_FIELD_COMPUTE_TYPE] = {"--compute_type"},
    [CK_FIELD_COMPOSITE_TYPE] = {"--composite_compute_type"},
    [CK_FIELD_INPUT_TYPE_A] = {"--compute_input_typeA"},
    [CK_FIELD_INPUT_TYPE_B] = {"--compute_input_typeB"},
    [CK_FIELD_BIAS_TYPE] = {"--bias_type"},
    [CK_FIELD_AUX_TYPE] = {"--aux_type"},
    [CK_FIELD_FLAGS] = {"--flags"},
    [CK_FIELD_MATH_MODE] = {"--math_mode"},
    [CK_FIELD_BATCH_MODE] = {"--batch_mode"},
    [CK_FIELD_BIAS_SOURCE] = {"--bias_source"},
    [CK_FIELD_ACTIVATION] = {"--activation_type"},
    [CK_FIELD_SCALE_A] = {"--scaleA"},
    [CK_FIELD_SCALE_B] = {"--scaleB"},
    [CK_FIELD_BIAS] = {"--bias_vector"},
    [CK_FIELD_SCALE_C] = {"--scaleC"},
    [CK_FIELD_SCALE_D] = {"--scaleD"},
    [CK_FIELD_ALPHA_VECTOR] = {"--scaleAlpha_vector"},
    [CK_FIELD_GRADIENT] = {"--gradient"},
    [CK_FIELD_AUX] = {"--use_e"},
    [CK_FIELD_AMAX] = {"--amaxD"},
    [CK_FIELD_SWIZZLE_A] = {"--swizzleA"},
    [CK_FIELD_SWIZZLE_B] = {"--swizzleB"},
    [CK_FIELD_GROUPED] = {"--grouped_gemm"},
};

const char *ck_field_option(CkField field)
{
    return names[field][0];
}

GHashTable *ck_fields_index_new(void)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint field = 0; field < CK_FIELDS; field++)
        for (const char *const *each = names[field]; *each; each++)
            g_hash_table_insert(index, (char *)*each + strspn(*each, "-"),
                                GUINT_TO_POINTER(field + 1));
    return index;
}

/* CK_FIELDS for a name that does not matter. */
static CkField find_field(GHashTable *index, const char *name)
{
    const guint found = GPOINTER_TO_UINT(g_hash_table_lookup(index, name + strspn(name, "-")));
    return found ? (CkField)(found - 1) : CK_FIELDS;
}

static double number_of(const CkFields *fields, CkField field)
{
    const guint64 number = g_ascii_strtoull(fields->values[field] ?: "", NULL, 10);
    return number <= G_MAXUINT32 ? (double)number : 0;
}

static void set(CkFields *fields, CkField field, const char *value)
{
    if (field == CK_FIELDS)
        return;
    if (fields->values[field] && !g_str_equal(fields->values[field], value))
        fields->conflict = ck_field_option(field);
    fields->values[field] = value;
    if (field == CK_FIELD_K)
        fields->volume += number_of(fields, CK_FIELD_M) * number_of(fields, CK_FIELD_N) *
                          number_of(fields, CK_FIELD_K);
}

static bool is_option(const char *argument)
{
    return argument[0] == '-' && (argument[1] == '-' || g_ascii_isalpha(argument[1]));
}

/* What follows is the shell's, as in "| head -n 5". */
static bool ends_command(const char *argument)
{
    return strchr("|&>#", *argument) != NULL;
}

static bool is_value_of(CkField field, const char *argument)
{
    static const char *const switches[] = {"true", "false", "0", "1", NULL};
    if (!argument || is_option(argument) || ends_command(argument))
        return false;
    return field < CK_FIELD_BIAS || g_strv_contains(switches, argument);
}

/* As in "--bias_vectorstep". */
static bool hides_option(const char *word)
{
    for (const char *at = strstr(word, "--"); at; at = strstr(at + 2, "--"))
        for (CkField field = 0; field < CK_FIELDS; field++)
            if (names[field][0][2] == at[2] && g_str_has_prefix(at, names[field][0]))
                return true;
    return false;
}

static void note_stray(CkFields *fields, const char *word, bool follows_option)
{
    if (strstr(word, ck_field_option(CK_FIELD_API)))
        set(fields, CK_FIELD_API, "");
    /* Whatever wraps a log may add words after a command. */
    const bool is_bare =
        !follows_option && !is_option(word) && !fields->values[CK_FIELD_COMPUTE_TYPE];
    if (!fields->stray && (is_bare || hides_option(word)))
        fields->stray = word;
}

void ck_fields_from_command(CkFields *fields, GHashTable *index, char *text)
{
    *fields = (CkFields){0};
    char *rest = NULL;
    const char *argument = strtok_r(text, COMMAND_SEPARATORS, &rest);
    bool follows_option = false;
    while (argument && !ends_command(argument)) {
        const char *next = strtok_r(NULL, COMMAND_SEPARATORS, &rest);
        const CkField field = is_option(argument) ? find_field(index, argument) : CK_FIELDS;
        set(fields, field, is_value_of(field, next) ? next : "");
        if (field == CK_FIELDS)
            note_stray(fields, argument, follows_option);
        follows_option = is_option(argument);
        argument = next;
    }
}

void ck_fields_from_profile(CkFields *fields, GHashTable *index, char *text)
{
    char *end = strchr(text, '}');
    *fields = (CkFields){.is_cut = !end};
    if (end)
        *end = '\0';
    for (char *pair = strsep(&text, ","); pair; pair = strsep(&text, ",")) {
        char *rest = NULL;
        const char *key = strtok_r(pair, PROFILE_SEPARATORS, &rest);
        const char *value = key ? strtok_r(NULL, PROFILE_SEPARATORS, &rest) : NULL;
        if (value)
            set(fields, find_field(index, key), value);
    }
}
