#include "slurm/partitions.h"

#include "base/text.h"
#include "slurm/command.h"

enum {
    FIELD_TIME,
    FIELD_NODES,
    FIELD_ACCOUNT,
    FIELD_QOS,
    FIELD_COUNT,
    MOST_ANCESTORS = 32
};

/* From "[DAYS-][HOURS:]MINUTES:SECONDS"; -1 for a word, such as "UNLIMITED". */
static int64_t parse_duration(const char *text)
{
    if (!g_ascii_isdigit(*text))
        return -1;
    const char *dash = strchr(text, '-');
    g_auto(GStrv) parts = g_strsplit(dash ? dash + 1 : text, ":", 3);
    int64_t seconds = 0;
    for (char **part = parts; *part; part++)
        seconds = seconds * 60 + (int)g_ascii_strtoll(*part, NULL, 10);
    return seconds + (dash ? (int64_t)(int)g_ascii_strtoll(text, NULL, 10) * 86400 : 0);
}

/* The first value of " KEY=" in scontrol's output, less an id in brackets; "" without one. */
static char *value_of(const char *text, const char *key)
{
    g_autofree char *label = g_strconcat(" ", key, "=", NULL);
    const char *at = text ? strstr(text, label) : NULL;
    at = at ? at + strlen(label) : "";
    return g_strndup(at, strcspn(at, " (\n"));
}

static bool lists(const char *list, const char *name)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    return g_strv_contains((const char *const *)names, name);
}

/* Slurm shows a list as it was configured, and a job's account and QOS in lower case. */
static bool allows(const char *list, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(list, -1);
    return lists(list, name) || lists(lower, name);
}

static char *ask_scontrol(const char *cluster, const char *subject, const char *first,
                          const char *second)
{
    g_autoptr(CkProc) scontrol = ck_slurm_command("scontrol", cluster);
    ck_proc_add(scontrol, "--oneliner", "show", subject, first, second, NULL);
    return ck_proc_capture(scontrol, NULL);
}

/* NULL when Slurm does not answer. */
static char *ask_associations(const char *cluster, const char *account)
{
    g_autofree char *filter = g_strconcat("accounts=", account, NULL);
    return ask_scontrol(cluster, "assoc_mgr", "flags=assoc", filter);
}

/* Newer versions allow the accounts below a listed one too. Ancestors that are kept private may be
 * listed. */
static bool may_descend_from(const char *cluster, const char *account, const char *list)
{
    g_autofree char *name = g_strdup(account);
    for (int depth = 0; depth < MOST_ANCESTORS && *name && !allows(list, name); depth++) {
        if (g_str_equal(name, "root"))
            return false;
        g_autofree char *records = ask_associations(cluster, name);
        g_free(name);
        name = value_of(strstr(records ?: "", " UserName= "), "ParentAccount");
    }
    return true;
}

static bool is_restricted(const char *allowed)
{
    return *allowed && !g_str_equal(allowed, "ALL");
}

/* Since 23.02, a partition's accounts count only where associations are enforced. */
static bool heeds_accounts(const char *cluster)
{
    g_autofree char *config = ask_scontrol(cluster, "config", NULL, NULL);
    return config && g_regex_match_simple("^AccountingStorageEnforce *=.*associations|"
                                          "^SLURM_VERSION *= (1\\d|2[0-2])\\.",
                                          config, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static bool bars_account(const char *cluster, const char *rules, const char *account)
{
    g_autofree char *allowed = value_of(rules, "AllowAccounts");
    g_autofree char *denied = value_of(rules, "DenyAccounts");
    if ((!is_restricted(allowed) && !*denied) || !heeds_accounts(cluster))
        return false;
    /* An account without an association is on no list, whatever its name. */
    g_autofree char *records = ask_associations(cluster, account);
    if (!records || !strstr(records, " Account="))
        return records && is_restricted(allowed);
    return is_restricted(allowed) ? !may_descend_from(cluster, account, allowed)
                                  : lists(denied, account);
}

static bool bars_qos(const char *rules, const char *qos)
{
    g_autofree char *allowed = value_of(rules, "AllowQos");
    g_autofree char *denied = value_of(rules, "DenyQos");
    return is_restricted(allowed) ? !allows(allowed, qos) : lists(denied, qos);
}

/* A flag of a QOS can lift a partition's limit. */
static bool has_flag(const char *qos, const char *flag)
{
    if (g_str_equal(qos, "(null)"))
        return false;
    g_autoptr(CkProc) sacctmgr = ck_slurm_command("sacctmgr", NULL);
    ck_proc_add(sacctmgr, "--noheader", "--parsable2", "show", "qos", "format=flags", NULL);
    ck_proc_addf(sacctmgr, "names=%s", qos);
    g_autofree char *flags = ck_proc_capture(sacctmgr, NULL);
    return flags && strstr(flags, flag);
}

static bool bars_time(const char *rules, char *const *request)
{
    g_autofree char *time = value_of(rules, "MaxTime");
    const int64_t allowed = parse_duration(time);
    const bool is_endless = g_str_equal(request[FIELD_TIME], "UNLIMITED");
    return allowed >= 0 && (is_endless || parse_duration(request[FIELD_TIME]) > allowed) &&
           !has_flag(request[FIELD_QOS], "PartitionTimeLimit");
}

static bool bars_size(const char *rules, char *const *request)
{
    g_autofree char *nodes = value_of(rules, "MinNodes");
    const bool is_small =
        g_ascii_strtoll(nodes, NULL, 10) > g_ascii_strtoll(request[FIELD_NODES], NULL, 10);
    return (is_small && !has_flag(request[FIELD_QOS], "PartitionMinNodes")) ||
           bars_time(rules, request);
}

/* With --time-min, a job makes do with less than its limit. */
static void lower_to_least_time(const char *cluster, const CkSlurmJob *job, GStrv request)
{
    g_autofree char *record = ask_scontrol(cluster, "job", job->id, NULL);
    g_autofree char *least = value_of(record, "TimeMin");
    if (parse_duration(least) > 0) {
        g_free(request[FIELD_TIME]);
        request[FIELD_TIME] = g_steal_pointer(&least);
    }
}

/* NULL when Slurm does not say. */
static GStrv ask_request(const char *cluster, const CkSlurmJob *job)
{
    g_autoptr(CkProc) squeue = ck_slurm_command("squeue", cluster);
    ck_proc_add(squeue, "--noheader", "--states=PENDING", "--format=%l|%D|%a|%q", NULL);
    ck_proc_addf(squeue, "--jobs=%s", job->id);
    ck_slurm_unset_defaults(squeue, "SQUEUE_");
    g_autofree char *output = ck_proc_capture(squeue, NULL);
    g_auto(GStrv) lines = ck_split_list(output ?: "", "\n");
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "|", FIELD_COUNT);
        if (g_strv_length(fields) == FIELD_COUNT)
            return g_steal_pointer(&fields);
    }
    return NULL;
}

char *ck_slurm_open_partitions(const char *cluster, const CkSlurmJob *job)
{
    g_auto(GStrv) request = ask_request(cluster, job);
    if (request)
        lower_to_least_time(cluster, job, request);
    g_auto(GStrv) names = ck_split_list(job->partition, ",");
    g_autoptr(GPtrArray) open = ck_strings_new();
    /* A limit of the job's own QOS holds in every partition, unless one brings another QOS. */
    bool is_over_qos = g_str_has_prefix(job->reason, "QOSM");
    for (char **name = names; *name; name++) {
        g_autofree char *rules = request ? ask_scontrol(cluster, "partition", *name, NULL) : NULL;
        g_autofree char *own_qos = value_of(rules, "QoS");
        is_over_qos &= g_str_equal(own_qos, "N/A");
        const bool bars =
            rules && (bars_size(rules, request) || bars_qos(rules, request[FIELD_QOS]) ||
                      bars_account(cluster, rules, request[FIELD_ACCOUNT]));
        if (!bars)
            g_ptr_array_add(open, g_strdup(*name));
    }
    return is_over_qos ? g_strdup("") : ck_strings_join(open, ",");
}
