#include "bench/build_difference.h"

#include "base/path.h"
#include "base/text.h"
#include "tree/architectures.h"

static char *build_type_of(const CkTree *tree, const char *program)
{
    const char *configurations = ck_tree_value(tree, "CMAKE_CONFIGURATION_TYPES");
    g_auto(GStrv) types = ck_split_list(configurations ? configurations : "", ";");
    g_autofree char *real = ck_path_resolve(program, NULL);
    const char *below = ck_path_below(real, tree->dir);
    g_auto(GStrv) folders = ck_split_list(below && tree->configuration ? below : "", "/");
    for (char **type = types; *type; type++)
        if (g_strv_contains((const char *const *)folders, *type))
            return g_strdup(*type);
    const char *type = ck_tree_build_type(tree);
    return g_strdup(type && *type ? type : "no build type");
}

char *ck_build_type_difference(const CkTree *const trees[2], const char *const programs[2])
{
    g_autofree char *before = build_type_of(trees[0], programs[0]);
    g_autofree char *after = build_type_of(trees[1], programs[1]);
    return g_ascii_strcasecmp(before, after) != 0 ? g_strconcat(before, " against ", after, NULL)
                                                  : NULL;
}

/* NULL where the tree does not use the language. */
static char *compiler_of(const CkTree *tree, const char *language)
{
    g_autofree char *variable = g_strdup_printf("CMAKE_%s_COMPILER", language);
    const char *compiler = ck_tree_value(tree, variable);
    g_autofree char *path = compiler ? g_find_program_in_path(compiler) : NULL;
    return path ? ck_path_resolve(path, NULL) : g_strdup(compiler);
}

static bool sets_optimisation(const char *flag)
{
    static const char *const starts[] = {
        "-O",    "-G",          "--device-debug", "-DNDEBUG",   "-UNDEBUG", "-march=",
        "-flto", "-fsanitize=", "--coverage",     "-fprofile-", "-pg"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(flag, starts[i]))
            return true;
    return g_str_has_suffix(flag, "fast-math") || g_str_has_suffix(flag, "fast_math");
}

static char *optimisation_of(const CkTree *tree, const char *language)
{
    const char *type = ck_tree_build_type(tree);
    g_autofree char *suffix = g_ascii_strup(type ? type : "", -1);
    g_autofree char *general = g_strdup_printf("CMAKE_%s_FLAGS", language);
    g_autofree char *of_type = g_strconcat(general, "_", suffix, NULL);
    if (!ck_tree_value(tree, general))
        return NULL;
    g_autofree char *text =
        g_strjoin(" ", ck_tree_value(tree, general), ck_tree_value(tree, of_type), NULL);
    g_auto(GStrv) flags = ck_split_list(text, " \t\"'");
    g_autoptr(GPtrArray) chosen = ck_strings_new();
    for (char **flag = flags; *flag; flag++)
        if (sets_optimisation(*flag))
            ck_strings_add_once(chosen, *flag);
    return chosen->len > 0 ? ck_strings_join(chosen, " ") : g_strdup("no optimisation flags");
}

static char *gpus_of(const CkTree *tree)
{
    char *lists[2] = {NULL, NULL};
    ck_architectures_of_tree(tree, lists);
    g_autoptr(GPtrArray) all = ck_strings_new();
    for (int vendor = 0; vendor < 2; vendor++) {
        g_autofree char *list = lists[vendor];
        g_autofree char *typed = ck_architectures_as_typed(list ? list : "");
        g_auto(GStrv) names = ck_split_list(typed, ",");
        for (char **name = names; *name; name++)
            ck_strings_add_once(all, *name);
    }
    ck_strings_sort(all);
    return all->len > 0 ? ck_strings_join(all, ",") : NULL;
}

/* Frees both. What only one side has is no difference. */
static char *contrast(char *before, char *after)
{
    char *text = before && after && !g_str_equal(before, after)
                     ? g_strconcat(before, " against ", after, NULL)
                     : NULL;
    g_free(before);
    g_free(after);
    return text;
}

char *ck_toolchain_difference(const CkTree *const trees[2])
{
    static const char *const languages[] = {"HIP", "CUDA", "CXX", "C"};
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        const char *language = languages[i];
        char *found = contrast(compiler_of(trees[0], language), compiler_of(trees[1], language));
        if (!found)
            found =
                contrast(optimisation_of(trees[0], language), optimisation_of(trees[1], language));
        if (found)
            return found;
    }
    return contrast(gpus_of(trees[0]), gpus_of(trees[1]));
}
