#include "slurm/sbatch_options.h"

#include "base/text.h"

/* The letters that take no value, and so may stand before another, as in -OQ. */
#define FLAG_LETTERS "hHIOQsvVW"

typedef struct {
    const char *name;
    const char *shortest; /* the least of it that no other option begins with */
    char letter;
    const char *variables[2]; /* the weightier first */
} Option;

static const Option valued[] = {
    [CK_SBATCH_CLUSTERS] = {"clusters", "cluster", 'M', {"SLURM_CLUSTERS", "SBATCH_CLUSTERS"}},
    [CK_SBATCH_EXCLUDE] = {"exclude", "exclud", 'x'},
    [CK_SBATCH_GRES] = {"gres", "gres", 0, {"SBATCH_GRES"}},
    [CK_SBATCH_OUTPUT] = {"output", "ou", 'o', {"SBATCH_OUTPUT"}},
};

static const Option gpu_counts[] = {
    {"gpus", "gpus", 'G', {"SBATCH_GPUS"}},
    {"gpus-per-node", "gpus-per-n", 0, {"SBATCH_GPUS_PER_NODE"}},
    {"gpus-per-socket", "gpus-per-s", 0, {"SBATCH_GPUS_PER_SOCKET"}},
    {"gpus-per-task", "gpus-per-t", 0, {"SBATCH_GPUS_PER_TASK"}},
};

static const Option tres_per_task = {"tres-per-task", "tres-p", 0, {"SBATCH_TRES_PER_TASK"}};

/* What follows the option in `argument`: "" when its value, if any, is the next argument. NULL when
 * the argument is something else. */
static const char *match(const char *argument, const Option *option)
{
    if (g_str_has_prefix(argument, "--")) {
        const char *name = argument + 2;
        const size_t length = strcspn(name, "=");
        if (length < strlen(option->shortest) || strncmp(name, option->name, length) != 0)
            return NULL;
        return name + length;
    }
    if (*argument != '-' || !option->letter)
        return NULL;
    const char *letter = strchr(argument, option->letter);
    const char *last = argument + 1 + strspn(argument + 1, FLAG_LETTERS);
    return letter && letter <= last ? letter + 1 : NULL;
}

static const char *value_in_arguments(const GPtrArray *arguments, const Option *option)
{
    const char *value = NULL;
    for (guint i = 0; i < arguments->len; i++) {
        const char *rest = match(arguments->pdata[i], option);
        if (rest && *rest)
            value = rest + (*rest == '=');
        else if (rest && i + 1 < arguments->len)
            value = arguments->pdata[++i];
    }
    return value;
}

static const char *value_of(const GPtrArray *arguments, const Option *option)
{
    const char *value = value_in_arguments(arguments, option);
    for (size_t i = 0; !value && i < G_N_ELEMENTS(option->variables) && option->variables[i]; i++)
        value = ck_getenv(option->variables[i]);
    return value;
}

const char *ck_sbatch_value(const GPtrArray *arguments, CkSbatchOption option)
{
    return value_of(arguments, &valued[option]);
}

static bool is_refused(const char *argument)
{
    static const Option refused[] = {
        {"array", "ar", 'a'}, {"wait", "wait", 'W'}, {"wrap", "wr"},   {"test-only", "tes"},
        {"quiet", "qu", 'Q'}, {"help", "hel", 'h'},  {"usage", "usa"}, {"version", "vers", 'V'},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        if (match(argument, &refused[i]))
            return true;
    /* These would end the options before ck's own, or begin a heterogeneous job. */
    return g_str_equal(argument, "--") || g_str_equal(argument, ":");
}

bool ck_sbatch_check(const GPtrArray *arguments, GError **error)
{
    for (guint i = 0; i < arguments->len; i++)
        if (is_refused(arguments->pdata[i]))
            return ck_fail(error, CK_ERROR_USAGE, "ck cannot follow jobs submitted with %s",
                           (const char *)arguments->pdata[i]);
    const char *clusters = ck_sbatch_value(arguments, CK_SBATCH_CLUSTERS);
    if (clusters && (strchr(clusters, ',') || g_str_equal(clusters, "all")))
        return ck_fail(error, CK_ERROR_FAILED,
                       "the jobs of a run cannot be spread over the clusters '%s'\n"
                       "Name one, with --sbatch=--clusters=NAME.",
                       clusters);
    return true;
}

/* Shards and MPS are shares of a GPU, which Slurm refuses beside a whole one. */
static bool names_a_gpu(const char *resources)
{
    return resources && g_regex_match_simple("(^|,)(gres[:/])?(gpu|shard|mps)([:=,]|$)", resources,
                                             G_REGEX_RAW, 0);
}

char *ck_sbatch_gres(const GPtrArray *arguments, const char *wanted)
{
    /* ck's own option outweighs the variables, as one of sbatch's would. */
    const char *(*find)(const GPtrArray *, const Option *) = wanted ? value_in_arguments : value_of;
    for (size_t i = 0; i < G_N_ELEMENTS(gpu_counts); i++)
        if (find(arguments, &gpu_counts[i]))
            return NULL;
    const char *given = find(arguments, &valued[CK_SBATCH_GRES]);
    if (names_a_gpu(given) || names_a_gpu(find(arguments, &tres_per_task)))
        return NULL;
    if (!given)
        return g_strdup(wanted ?: "gpu:1");
    if (g_ascii_strcasecmp(given, "none") == 0 || g_strcmp0(wanted, "none") == 0)
        return NULL;
    return g_strconcat(given, ",", wanted ?: "gpu:1", NULL);
}
