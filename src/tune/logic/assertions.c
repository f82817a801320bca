#include "tune/logic/assertions.h"

static const char *const in_tags[] = {"AssertAlphaValue", "AssertBetaValue", "AssertCEqualsD",
                                      NULL};

/* Versions of Tensile say "none" in different ways, or leave the key out. */
static bool demands_something(const char *key, const CkYaml *value)
{
    if (g_str_equal(key, "AssertMinApproxSize")) /* Tensile makes no test of it */
        return false;
    if (value->type != CK_YAML_INT && value->type != CK_YAML_FLOAT)
        return ck_yaml_truthy(value, NULL) && g_strcmp0(ck_yaml_text(value, NULL), "Any") != 0;
    if (g_str_has_suffix(key, "Value"))
        return true;
    return ck_yaml_double(value, NULL, 0) > (g_str_has_suffix(key, "Multiple") ? 1 : 0);
}

/* Every solution that was timed on a size meets these for that size. */
static bool is_about_size(const char *key)
{
    return g_str_has_suffix(key, "Multiple") || g_str_has_prefix(key, "AssertSize") ||
           g_str_has_prefix(key, "AssertAI");
}

const CkYaml *ck_logic_assertions(CkYamlDoc *doc, const CkYaml *solution, const CkLogic *library,
                                  bool tagged)
{
    const bool one_row_per_size = ck_logic_has_one_row_per_size(library);
    const CkYaml *assertions = ck_yaml_new_collection(doc, CK_YAML_MAP, NULL, 0);
    for (size_t i = 0; i < solution->length; i++) {
        const char *key = ck_yaml_key_at(solution, i);
        const CkYaml *value = ck_yaml_at(solution, i);
        if (!g_str_has_prefix(key, "Assert") || !demands_something(key, value))
            continue;
        if ((tagged && g_strv_contains(in_tags, key)) || (one_row_per_size && is_about_size(key)))
            continue;
        assertions = ck_yaml_with(doc, assertions, key, value);
    }
    return assertions;
}
