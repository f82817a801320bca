#include "tune/logic/header.h"

CkLogicHeader *ck_logic_header_new(const CkLogic *logic)
{
    CkYamlDoc *doc = ck_yaml_doc_new(logic->doc->name);
    CkLogicHeader *header = g_new(CkLogicHeader, 1);
    *header = (CkLogicHeader){.doc = doc,
                              .kind = logic->kind,
                              .hardware = ck_yaml_copy(doc, logic->hardware),
                              .problem_type = ck_yaml_copy(doc, logic->problem_type),
                              .library = ck_yaml_copy(doc, logic->library)};
    return header;
}

void ck_logic_header_free(CkLogicHeader *header)
{
    ck_yaml_doc_free(header->doc);
    g_free(header);
}

/* Files of one Tensile version have their keys in the same places. */
static const CkYaml *counterpart(const CkYaml *map, const char *key, size_t likely_at)
{
    return g_strcmp0(ck_yaml_key_at(map, likely_at), key) == 0 ? ck_yaml_at(map, likely_at)
                                                               : ck_yaml_get(map, key);
}

static const CkYaml *learn(CkYamlDoc *doc, const CkYaml *known, const CkYaml *stated)
{
    for (size_t i = 0; i < stated->length; i++)
        if (!counterpart(known, ck_yaml_key_at(stated, i), i))
            known = ck_yaml_with(doc, known, ck_yaml_key_at(stated, i),
                                 ck_yaml_copy(doc, ck_yaml_at(stated, i)));
    return known;
}

void ck_logic_header_learn(CkLogicHeader *header, const CkLogic *logic)
{
    header->problem_type = learn(header->doc, header->problem_type, logic->problem_type);
    header->library = learn(header->doc, header->library, logic->library);
}

static const char *show(const CkYaml *value)
{
    const char *text = ck_yaml_text(value, NULL);
    return text ? text : "none";
}

/* Describes a key that both have, with different values; a single value rather than a list, since
 * the lists are derived. */
static char *conflict(const CkYaml *ours, const CkYaml *theirs)
{
    const char *list = NULL;
    for (size_t i = 0; i < ours->length; i++) {
        const char *key = ck_yaml_key_at(ours, i);
        const CkYaml *a = ck_yaml_at(ours, i);
        const CkYaml *b = counterpart(theirs, key, i);
        if (!b || ck_yaml_equal(a, b))
            continue;
        if (ck_yaml_is_scalar(a) && ck_yaml_is_scalar(b))
            return g_strdup_printf("%s (%s, %s)", key, show(a), show(b));
        list = key;
    }
    return g_strdup(list);
}

char *ck_logic_header_difference(const CkLogicHeader *header, const CkLogic *logic)
{
    char *difference = conflict(header->hardware, logic->hardware);
    if (!difference)
        difference = conflict(header->problem_type, logic->problem_type);
    if (!difference && header->kind != logic->kind)
        return g_strdup("library type");
    return difference ? difference : conflict(header->library, logic->library);
}

bool ck_logic_header_fits(const CkLogicHeader *header, const CkLogic *logic)
{
    g_autofree char *difference = ck_logic_header_difference(header, logic);
    return !difference;
}

bool ck_logic_header_has_problem_type(const CkLogicHeader *header, const CkLogic *logic)
{
    g_autofree char *difference = conflict(header->problem_type, logic->problem_type);
    return !difference;
}

static const char *stated(const CkYaml *library, const char *key)
{
    const char *value = ck_yaml_text(library, key);
    return g_strcmp0(value, "Euclidean") == 0 ? NULL : value; /* Tensile's default distance */
}

bool ck_logic_header_has_library(const CkLogicHeader *header, const CkLogic *logic)
{
    static const char *const keys[] = {"metric", "library type", "distance", "rounding"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_strcmp0(stated(header->library, keys[i]), stated(logic->library, keys[i])) != 0)
            return false;
    return true;
}
