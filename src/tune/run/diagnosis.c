#include "tune/run/diagnosis.h"

#include "base/escapes.h"
#include "base/fd.h"
#include "base/text.h"

enum {
    MESSAGE_WIDTH = 300
};

/* The weightiest first. Tensile 4.44 puts no mark on its fatal messages, so they are known by their
 * words; TensileLite and older versions begin each with "Tensile::FATAL". */
static const struct {
    CkFault fault;
    const char *pattern;
} rules[] = {
    {CK_FAULT_OF_SIZES,
     "ExactSize .* (contains -1|doesn't match)|ProblemSize Type .* not supported|"
     "Unsupported Exact type|descriptors rather than 1-4|not a valid Exact dict field|"
     "does not have enough indices|causes unpredictable result when CEqualD|"
     "conflicts with setConstStride|ConvProblem (requires|must be|field)"},
    {CK_FAULT_OF_GROUP,
     "Invalid parameter name|You must specify value|no longer supported$|"
     "Config file requires version|"
     "NO (compute |dest )?data type|Unsupported OperationType|typed-GEMM .* not supported|"
     "must be defined in dictionary|MinStride .* doesn't match|invalid index \\d+ \\(|"
     "Unknown CodeObjectVersion"},
    {CK_FAULT_OF_CANDIDATE, "Invalid parameter value"},
    {CK_FAULT_OF_NO_KERNEL, "resulted in 0 valid solutions|No valid solutions found"},
    {CK_FAULT_OF_INSTALLATION, "^(ModuleNotFoundError|ImportError|SyntaxError): |"
                               "^Tensile\\S*: error: (unrecognized arguments|argument -)|"
                               "^FileNotFoundError: .* not executable in any search path"},
    {CK_FAULT_OF_CHANCE,
     "::FATAL: .*(?i:director|open|exist|detect|generation|verify|device|memory|space)"},
    {CK_FAULT_OF_SIZES, "::FATAL: .*(?i:size)"},
    {CK_FAULT_OF_GROUP, "::FATAL: "},
    {CK_FAULT_OF_CHANCE,
     "Memory access fault|^\\s*what\\(\\): |kernel generation failure|No space left on device"},
    {CK_FAULT_OF_CHANCE, "^[\\w.]+(Error|Exception)(: |$)"},
};

CkDiagnosis ck_diagnose_log(const char *path)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        g_ptr_array_add(patterns, g_regex_new(rules[i].pattern, G_REGEX_RAW, 0, NULL));
    CkDiagnosis diagnosis = {CK_FAULT_OF_CHANCE, NULL};
    g_autoptr(FILE) log = fopen(path, "re");
    g_autofree char *line = NULL;
    size_t best = G_N_ELEMENTS(rules);
    for (size_t room = 0; log && getline(&line, &room, log) > 0;) {
        g_strchomp(ck_strip_escapes(line));
        /* A traceback quotes the source that raises an error, and a warning ends nothing. */
        if (g_str_has_prefix(line, "    ") || strstr(line, "WARNING") || strstr(line, "Warning"))
            continue;
        /* Of a chain of exceptions, the last says most. Of other messages, the first does. */
        const size_t candidates = best == G_N_ELEMENTS(rules) - 1 ? best + 1 : best;
        for (size_t i = 0; i < candidates; i++) {
            if (!g_regex_match(patterns->pdata[i], line, 0, NULL))
                continue;
            best = i;
            g_free(diagnosis.message);
            diagnosis = (CkDiagnosis){rules[i].fault, ck_ellipsize(g_strchug(line), MESSAGE_WIDTH)};
            break;
        }
    }
    return diagnosis;
}

void ck_diagnosis_clear(CkDiagnosis *diagnosis)
{
    g_clear_pointer(&diagnosis->message, g_free);
}
