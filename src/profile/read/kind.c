#include "profile/read/kind.h"

#include "format/input.h"
#include "format/sqlite.h"

enum {
    LONGEST_HEADER_START = 64 * 1024,
};

#define MAGIC(text) text, sizeof(text) - 1

static const struct {
    const char *start;
    size_t length;
    CkFileKind is;
} magics[] = {
    {MAGIC(CK_SQLITE_MAGIC), {.kind = CK_KIND_DATABASE}},
    {MAGIC("NVIDIA Tegra Profiler Report"), {.kind = CK_KIND_NSYS_REPORT}},
    {MAGIC("NVR\0"), {.kind = CK_KIND_NCU_REPORT}},
    {MAGIC("\177ELF"), {CK_KIND_OTHER, "a program or a code object, for 'ck kernels'"}},
    {MAGIC("PK\3\4"), {CK_KIND_OTHER, "a zip archive or a spreadsheet"}},
    {MAGIC("\x28\xb5\x2f\xfd"), {CK_KIND_OTHER, "compressed with zstd"}},
    {MAGIC("\xfd"
           "7zXZ"),
     {CK_KIND_OTHER, "compressed with xz"}},
    {MAGIC("\x1f\x8b"), {CK_KIND_OTHER, "gzipped twice"}},
    {MAGIC("\xff\xfe"), {CK_KIND_OTHER, "UTF-16, not UTF-8"}},
    {MAGIC("\xfe\xff"), {CK_KIND_OTHER, "UTF-16, not UTF-8"}},
    {MAGIC("version https://git-lfs"), {CK_KIND_OTHER, "a Git LFS pointer, not the file itself"}},
};

/* Where the content has no mark of its own. */
static const struct {
    const char *pattern;
    CkFileKind is;
} names[] = {
    {"*.nsys-rep", {.kind = CK_KIND_NSYS_REPORT}},
    {"*.qdrep", {.kind = CK_KIND_NSYS_REPORT}},
    {"*.ncu-rep", {.kind = CK_KIND_NCU_REPORT}},
    {"*.ncu-repz", {.kind = CK_KIND_NCU_REPORT}},
    {"*.qdstrm", {CK_KIND_OTHER, "a recording that nsys could not make a report of"}},
    {"*.pftrace*", {CK_KIND_OTHER, "a Perfetto trace"}},
    {"*.perfetto-trace*", {CK_KIND_OTHER, "a Perfetto trace"}},
    {"*.proto", {CK_KIND_OTHER, "a Perfetto trace"}},
    {"*.otf2", {CK_KIND_OTHER, "an OTF2 trace"}},
    {"*.xplane.pb*", {CK_KIND_OTHER, "a profile of XLA"}},
    {"*.tar*", {CK_KIND_OTHER, "a tar archive"}},
    {"*.tgz", {CK_KIND_OTHER, "a tar archive"}},
    {"*marker*_stats.csv*", {CK_KIND_OTHER, "rocprofv3's statistics of markers, not of kernels"}},
};

/* The first line that holds all the words of a row decides. */
static const struct {
    const char *words[3];
    CkFileKind is;
} headers[] = {
    {{"Process ID", "Kernel Name"}, {.kind = CK_KIND_NCU_CSV}},
    {{"Kernel_Name", "Counter_Name"}, {.kind = CK_KIND_COUNTER_CSV}},
    {{"Kernel_Name", "Start_Timestamp"}, {.kind = CK_KIND_DISPATCH_CSV}},
    {{"Kernel_Name", "Dispatch_I"}, {.kind = CK_KIND_DISPATCH_CSV}},
    {{"KernelName", "BeginNs"}, {.kind = CK_KIND_ROCPROF_V1_CSV}},
    {{"KernelName", "gpu-id"}, {.kind = CK_KIND_ROCPROF_V1_CSV}},
    {{"Name", "Calls", "TotalDurationNs"}, {.kind = CK_KIND_STATISTICS_CSV}},
    {{"Function", "Start_Timestamp"}, {CK_KIND_OTHER, "rocprofv3's trace of API calls"}},
    {{"Direction", "Start_Timestamp"}, {CK_KIND_OTHER, "rocprofv3's trace of memory copies"}},
    {{"Operation", "Start_Timestamp"}, {CK_KIND_OTHER, "rocprofv3's trace of allocations"}},
    {{"Node_Id", "Agent_Type"}, {CK_KIND_OTHER, "rocprofv3's list of CPUs and GPUs"}},
    {{"workload_name", "gpu_"}, {CK_KIND_OTHER, "a workload's sysinfo.csv; name its folder"}},
    {{"Total Time", "Instances"}, {CK_KIND_OTHER, "a table from 'nsys stats'"}},
    {{"Start (ns)", "Duration (ns)"}, {CK_KIND_OTHER, "a table from 'nsys stats'"}},
    {{"Self CPU", "# of Calls"}, {CK_KIND_OTHER, "a table that PyTorch printed"}},
    {{"Metric Name", "Metric Value"}, {CK_KIND_OTHER, "what ncu or nvprof prints without --csv"}},
};

typedef struct {
    const char *path;
    bool thorough;
    bool started, decided;
    GString *line;
    CkFileKind is;
} Probe;

static bool holds(const char *bytes, size_t length, const char *word)
{
    return memmem(bytes, length, word, strlen(word)) != NULL;
}

static bool decide(Probe *probe, CkFileKind is)
{
    probe->is = is;
    probe->decided = true;
    return true;
}

/* A program's output above a header may start with a bracket too, as in "[INFO]". */
static bool starts_as_json(const char *bytes, size_t length)
{
    g_autofree char *start = g_strndup(bytes, MIN(length, LONGEST_HEADER_START));
    return g_regex_match_simple("^(\xef\xbb\xbf)?\\s*(\\{\\s*[\"}]|\\[\\s*[{\\]])", start,
                                G_REGEX_RAW, 0) &&
           !holds(bytes, length, "==PROF==") && !holds(bytes, length, "\"Process ID\",");
}

static CkProfileKind kind_of_json(const char *bytes, size_t length)
{
    if (holds(bytes, length, "\"rocprofiler-sdk-tool\""))
        return CK_KIND_ROCPROFV3_JSON;
    if (holds(bytes, length, "\"traceEvents\"") || holds(bytes, length, "\"deviceProperties\""))
        return CK_KIND_CHROME_JSON;
    return CK_KIND_OTHER_JSON;
}

static bool judge_start(Probe *probe, const char *bytes, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
        if (length >= magics[i].length && memcmp(bytes, magics[i].start, magics[i].length) == 0)
            return decide(probe, magics[i].is);
    if (starts_as_json(bytes, length))
        return decide(probe, (CkFileKind){.kind = kind_of_json(bytes, length)});
    g_autofree char *name = g_path_get_basename(probe->path);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_pattern_match_simple(names[i].pattern, name) &&
            (memchr(bytes, '\0', length) || !holds(bytes, length, "Kernel")))
            return decide(probe, names[i].is);
    probe->is.seems = memchr(bytes, '\0', length) ? "binary or UTF-16, not CSV in UTF-8"
                                                  : "text with no header row that ck knows";
    return false;
}

static bool holds_all(const GString *line, const char *const words[3])
{
    for (int i = 0; i < 3 && words[i]; i++)
        if (!strstr(line->str, words[i]))
            return false;
    return true;
}

/* A table that is not read may still be a program's output above one that is. */
static void judge_line(Probe *probe)
{
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        if (holds_all(probe->line, headers[i].words)) {
            probe->is = headers[i].is;
            probe->decided = probe->is.kind != CK_KIND_OTHER;
            break;
        }
    }
    g_string_truncate(probe->line, 0);
}

/* Stops, with no error, once it knows. */
static bool take_chunk(const char *bytes, size_t length, void *data, G_GNUC_UNUSED GError **error)
{
    Probe *probe = data;
    const bool is_first = !probe->started;
    probe->started = true;
    if (is_first && judge_start(probe, bytes, length))
        return false;
    for (size_t i = 0; i < length && !probe->decided; i++) {
        if (bytes[i] == '\n' || bytes[i] == '\r')
            judge_line(probe);
        else if (probe->line->len < LONGEST_HEADER_START)
            g_string_append_c(probe->line, bytes[i]);
    }
    return probe->thorough && !probe->decided;
}

bool ck_profile_kind_of(const char *path, bool thorough, CkFileKind *kind, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    Probe probe = {path, thorough, .line = line, .is = {.kind = CK_KIND_OTHER}};
    GError *failure = NULL;
    if (!ck_input_each_chunk(path, take_chunk, &probe, &failure) && failure) {
        g_propagate_error(error, failure);
        return false;
    }
    if (!probe.decided)
        judge_line(&probe);
    *kind = probe.is;
    return true;
}

void ck_profile_kind_hint(GError **error)
{
    ck_error_hint(error,
                  "ck reads rocprof-compute's workloads, rocprofv3's CSV, JSON and database,\n"
                  "rocprof's CSV, ncu's CSV and report, nsys's SQLite and report, and "
                  "PyTorch's trace.");
}

bool ck_profile_kind_refuse(const char *path, const char *seems, GError **error)
{
    if (seems)
        ck_error_set(error, CK_ERROR_FORMAT, "%s seems to be %s", path, seems);
    else
        ck_error_set(error, CK_ERROR_FORMAT, "%s is empty", path);
    ck_profile_kind_hint(error);
    return false;
}

char *ck_profile_file_stem(const char *name)
{
    g_autoptr(GRegex) endings = g_regex_new(
        "(_kernel_trace|_kernel_stats|_counter_collection|_results|_\\w+_api_stats|_domain_stats|"
        "_memory_[a-z]+_stats|_scratch_memory_stats|[._]((hip|hsa|copy)_)?stats)?"
        "\\.(csv|json|db|sqlite3?|nsys-rep|ncu-repz?)(\\.gz)?$",
        G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(endings, name, -1, 0, "", 0, NULL);
}
