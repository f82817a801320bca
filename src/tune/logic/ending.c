#include "tune/logic/ending.h"

#include "tune/logic/layout.h"

static const CkYaml *last_of(const CkYaml *node)
{
    return ck_yaml_at(node, ck_yaml_length(node) - 1);
}

static bool is_start_of_word(const char *text)
{
    static const char *const words[] = {
        "null",        "DeviceEfficiency", "CUEfficiency", "Equality",
        "GridBased",   "FreeSize",         "Prediction",   "Range",
        "Fp16AltImpl", "Fp16AltImplRound", "Euclidean",    NULL};
    bool starts = false;
    for (size_t i = 0; words[i]; i++)
        starts |= g_str_has_prefix(words[i], text);
    return starts && !g_strv_contains(words, text);
}

/* The last item is mostly a known word. Deeper down, only a line break shows that a value is whole.
 */
static bool check_last_value(const CkYamlDoc *doc, GError **error)
{
    const CkYaml *item = last_of(doc->root);
    if (item->style == CK_YAML_PLAIN && (item->length > 0 || doc->ends_mid_line) &&
        is_start_of_word(item->text))
        return ck_yaml_fail(error, doc, item, "the last value is cut short");
    const CkYaml *value = item;
    while (value->style == CK_YAML_BLOCK)
        value = last_of(value);
    if (!doc->ends_mid_line || value == item || value->style != CK_YAML_PLAIN)
        return true;
    return ck_yaml_fail(error, doc, value,
                        "the file ends in the middle of a line, so it may be cut short\n"
                        "If it is whole, add a line break at its end.");
}

/* TensileLite, whose problem types have this key, needs the library type and writes it last. */
static bool lacks_library_type(const CkLogic *logic)
{
    const CkYaml *root = logic->doc->root;
    if (root->type == CK_YAML_MAP)
        return !ck_yaml_text(root, "LibraryType");
    return root->length <= CK_ITEM_LIBRARY_TYPE &&
           ck_yaml_get(logic->problem_type, "ActivationComputeDataType");
}

/* Tensile sorts keys, which puts Solutions last. Returns a key that the last of them has lost. */
static const char *lost_key(const CkLogic *logic)
{
    const CkYaml *first = ck_yaml_at(logic->solutions, 0);
    const CkYaml *last = last_of(logic->solutions);
    if (logic->default_solution || last_of(logic->doc->root) != logic->solutions)
        return NULL;
    /* These are the first parameter that Tensile writes, and the last that it does not derive. */
    if (ck_yaml_get(last, "1LDSBuffer") && !ck_yaml_get(last, "WorkGroupMapping"))
        return "WorkGroupMapping";
    for (size_t i = 0; i < ck_yaml_length(last); i++)
        if (g_strcmp0(ck_yaml_key_at(last, i), ck_yaml_key_at(first, i)) != 0)
            return NULL;
    const char *next = ck_yaml_key_at(first, ck_yaml_length(last));
    /* A merge adds the stagger parameters to some solutions only. */
    return next && !strstr(next, "tagger") ? next : NULL;
}

bool ck_logic_check_ending(const CkLogic *logic, GError **error)
{
    if (lacks_library_type(logic))
        return ck_yaml_fail(error, logic->doc, NULL,
                            "it has no library type: the file is cut short");
    const char *key = lost_key(logic);
    if (key)
        return ck_yaml_fail(error, logic->doc, last_of(logic->solutions),
                            "the last solution ends before %s: the file is cut short", key);
    return check_last_value(logic->doc, error);
}
