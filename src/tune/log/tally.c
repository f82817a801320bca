#include "tune/log/tally.h"

#include "base/escapes.h"
#include "base/text.h"
#include "format/input.h"
#include "tune/log/cuts.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    COUNT_DIGITS = 9, /* a time in seconds has more */
    UNIQ_WIDTH = 7,   /* of a count from `uniq -c`, before a space */
    NL_WIDTH = 6,     /* of a line's number from `cat -n` or `nl`, before a tab */
};

typedef struct {
    CkTally *tally;
    const char *path;
    GString *line;
    GString *scratch;
    CkCuts *cuts;
    uint64_t number;        /* of the line */
    uint64_t continuations; /* further lines that were joined to it */
    bool has_begun;
    bool after_return;
    bool lacks_start; /* of the line, which was read and dropped */
} Log;

/* Where a call begins. */
typedef struct {
    char *start; /* NULL when there is none */
    size_t name_length;
    CkBlasLibrary library;
    bool is_profile;
} Mark;

static guint hash_gemm(gconstpointer data)
{
    const CkGemm *gemm = data;
    guint hash = gemm->type.traits * 31 + gemm->type.input;
    for (int i = 0; i < CK_SIZE_NUMBERS; i++)
        hash = (guint)(((guint64)(hash ^ gemm->size[i]) * 2654435761U) >> 16);
    return hash;
}

static gboolean gemms_are_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(CkGemm)) == 0;
}

static void free_refusal(gpointer data)
{
    CkRefusal *refusal = data;
    g_free(refusal->reason);
    g_free(refusal->text);
    g_free(refusal->place);
    g_free(refusal);
}

CkTally *ck_tally_new(unsigned libraries)
{
    CkTally *tally = g_new0(CkTally, 1);
    tally->shapes = g_hash_table_new_full(hash_gemm, gemms_are_equal, g_free, NULL);
    tally->refusals = g_ptr_array_new_with_free_func(free_refusal);
    tally->field_index = ck_fields_index_new();
    tally->known_refusals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    tally->libraries = libraries;
    return tally;
}

void ck_tally_free(CkTally *tally)
{
    g_hash_table_unref(tally->shapes);
    g_ptr_array_unref(tally->refusals);
    g_hash_table_unref(tally->known_refusals);
    g_hash_table_unref(tally->field_index);
    g_free(tally);
}

/* With `by_text`, calls of the same reason are listed apart. */
static void add_refusal(const Log *log, const CkLoggedCall *logged, bool by_text)
{
    CkTally *tally = log->tally;
    const CkCall *call = &logged->call;
    g_autofree char *shown = g_strchomp(g_strdup(logged->text));
    g_autofree char *key = g_strconcat(call->reason, by_text ? shown : "", NULL);
    const char *reason = call->reason;
    if (tally->refusals->len >= CK_TALLY_MAX_REFUSALS &&
        !g_hash_table_contains(tally->known_refusals, key)) {
        *key = '\0';
        reason = "further calls, too many to list";
    }
    CkRefusal *refusal = g_hash_table_lookup(tally->known_refusals, key);
    if (!refusal) {
        refusal = g_new(CkRefusal, 1);
        *refusal = (CkRefusal){ck_printable(reason), ck_printable(shown),
                               g_strdup_printf("%s:%" G_GUINT64_FORMAT, log->path, logged->line)};
        g_ptr_array_add(tally->refusals, refusal);
        g_hash_table_insert(tally->known_refusals, g_steal_pointer(&key), refusal);
    }
    refusal->calls += call->count;
    refusal->work += call->work * (double)call->count;
}

static unsigned form_bit(CkBlasLibrary library, bool is_profile)
{
    return 1U << (2 * library + is_profile);
}

static bool add_shape(const Log *log, const CkLoggedCall *logged, GError **error)
{
    const CkCall *call = &logged->call;
    GHashTable *shapes = log->tally->shapes;
    CkShape *shape = g_hash_table_lookup(shapes, &call->gemm);
    if (!shape && g_hash_table_size(shapes) == CK_TALLY_MAX_SHAPES)
        return ck_fail(error, CK_ERROR_LIMIT,
                       "%s:%" G_GUINT64_FORMAT ": the logs hold more than the limit of %d "
                       "different GEMMs\nGive a part of them.",
                       log->path, logged->line, CK_TALLY_MAX_SHAPES);
    if (!shape) {
        shape = g_new(CkShape, 1);
        *shape = (CkShape){call->gemm};
        g_hash_table_add(shapes, shape);
    }
    shape->calls += call->count;
    shape->forms |= form_bit(logged->library, logged->is_profile);
    return !(shape->forms & form_bit(logged->library, !logged->is_profile)) ||
           ck_fail(error, CK_ERROR_FAILED,
                   "%s:%" G_GUINT64_FORMAT ": this GEMM is in both a bench command and a profile, "
                   "so its calls would count twice\n"
                   "Give one form, as with: zgrep -ahv '%s' LOG... | ck tune config - ...",
                   log->path, logged->line,
                   logged->library == CK_BLAS_ROCBLAS ? "{ rocblas_function:" : "{ function:");
}

static bool count_call(const Log *log, CkLoggedCall *logged, GError **error)
{
    CkTally *tally = log->tally;
    CkCall *call = &logged->call;
    if (call->count == 0 || !(tally->libraries & 1U << logged->library))
        return true;
    if (call->is_gemm) {
        tally->calls[logged->library] += call->count;
        tally->work += call->work * (double)call->count;
    }
    if (*call->reason) {
        add_refusal(log, logged, call->is_gemm);
        return true;
    }
    const CkGemmType *type = &call->gemm.type;
    if (!(tally->lacking_instructions & 1U << ck_gemm_instruction_type(type)))
        return add_shape(log, logged, error);
    g_snprintf(call->reason, sizeof call->reason, "the template has no problem for %s%s",
               type->traits & CK_GEMM_XF32 ? "F32XdlMathOp " : "DataType ",
               ck_data_type_name(type->traits & CK_GEMM_XF32 ? CK_DATA_XF32 : type->input, false));
    add_refusal(log, logged, false);
    return true;
}

static bool count_released_calls(const Log *log, bool has_ended, GError **error)
{
    for (;;) {
        g_autofree CkLoggedCall *logged = ck_cuts_release(log->cuts, has_ended);
        if (!logged)
            return true;
        if (!count_call(log, logged, error))
            return false;
    }
}

/* In a script or in JSON, several whole commands can share a line. */
static bool is_interrupted(const char *command, size_t length)
{
    for (size_t i = 0; command[length] && i < length; i++)
        if (strchr(";&|\"\\", command[i]))
            return false;
    return command[length] != '\0';
}

static bool add_call(const Log *log, const Mark *mark, size_t length, uint64_t repeats,
                     GError **error)
{
    if (length <= mark->name_length)
        return true;
    if (!count_released_calls(log, false, error))
        return false;
    g_string_truncate(log->scratch, 0);
    g_string_append_len(log->scratch, mark->start + mark->name_length,
                        (gssize)(MIN(length, CK_TALLY_MAX_CALL_BYTES) - mark->name_length));
    CkFields fields;
    (mark->is_profile ? ck_fields_from_profile : ck_fields_from_command)(
        &fields, log->tally->field_index, log->scratch->str);
    fields.is_interrupted = !mark->is_profile && is_interrupted(mark->start, length);
    CkLoggedCall *logged = g_new(CkLoggedCall, 1);
    *logged = (CkLoggedCall){
        .library = mark->library, .is_profile = mark->is_profile, .line = log->number};
    memcpy(logged->text, mark->start, MIN(length, CK_CALL_SHOWN_BYTES));
    ck_call_read(&logged->call, mark->library, &fields);
    logged->call.count *= repeats;
    ck_cuts_add_call(log->cuts, logged, mark->start, length);
    return true;
}

static bool ends_with(const char *text, const char *end, const char *word)
{
    const size_t length = strlen(word);
    return (size_t)(end - text) >= length && memcmp(end - length, word, length) == 0;
}

/* A program's name counts only with an option after it. */
static Mark command_at(const char *text, char *dash)
{
    static const char *const names[] = {"hipblaslt", "rocblas"};
    if (!g_str_has_prefix(dash, "-bench"))
        return (Mark){0};
    const char *after = dash + strlen("-bench");
    after += g_str_has_prefix(after, ".exe") ? strlen(".exe") : 0;
    const size_t gap = strspn(after, " \t\"'");
    for (CkBlasLibrary library = 0; gap && after[gap] == '-' && library < CK_BLAS_LIBRARIES;
         library++) {
        if (!ends_with(text, dash, names[library]))
            continue;
        char *start = dash - strlen(names[library]);
        return (Mark){start, (size_t)(after - start), library};
    }
    return (Mark){0};
}

static Mark profile_at(char *brace)
{
    const char *key = brace + 1 + strspn(brace + 1, " \t");
    if (g_str_has_prefix(key, "rocblas_function:"))
        return (Mark){brace, 1, CK_BLAS_ROCBLAS, true};
    if (!g_str_has_prefix(key, "function:"))
        return (Mark){0};
    const char *value = key + strlen("function:");
    value += strspn(value, " \t\"'");
    return g_str_has_prefix(value, "matmul") ? (Mark){brace, 1, CK_BLAS_HIPBLASLT, true}
                                             : (Mark){0};
}

static Mark find_mark(char *text)
{
    for (char *at = strpbrk(text, "-{"); at; at = strpbrk(at + 1, "-{")) {
        const Mark mark = *at == '-' ? command_at(text, at) : profile_at(at);
        if (mark.start)
            return mark;
    }
    return (Mark){0};
}

/* 0 for a command that a script has commented out; N after the "N " of `uniq -c`; else 1. */
static uint64_t read_repeats(const char *line, const Mark *mark)
{
    line += g_str_has_prefix(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    const size_t indent = strspn(line, " \t");
    line += indent;
    const size_t digits = strspn(line, G_CSET_DIGITS);
    if (indent + digits == NL_WIDTH && line[digits] == '\t')
        return 1;
    const bool is_from_uniq = indent > 0 && indent + digits == UNIQ_WIDTH && line[digits] == ' ';
    const char *after = line + (digits ?: strspn(line, "#"));
    const char *word = after + strspn(after, " \t");
    word += mark->is_profile ? strspn(word, "- ") : 0;
    if (!is_from_uniq && word + strcspn(word, " \t") < mark->start)
        return 1;
    if (*line == '#')
        return 0;
    const bool is_count = digits > 0 && digits <= COUNT_DIGITS && g_ascii_isspace(*after);
    return is_count ? MAX(g_ascii_strtoull(line, NULL, 10), 1) : 1;
}

/* Reads the calls that begin in the first `stop` bytes of the line, and drops those bytes. */
static bool read_calls(Log *log, size_t stop, GError **error)
{
    char *line = log->line->str;
    Mark mark = find_mark(line);
    uint64_t repeats = mark.start ? read_repeats(line, &mark) : 1;
    if (!log->lacks_start)
        ck_cuts_add_other_output(log->cuts, line, mark.start ? (size_t)(mark.start - line) : stop);
    log->lacks_start = stop < log->line->len;
    while (mark.start && mark.start < line + stop) {
        const Mark next = find_mark(mark.start + mark.name_length);
        const char *end = next.start ?: line + log->line->len;
        if (next.start && ends_with(mark.start, end, "./"))
            end -= strlen("./");
        if (!add_call(log, &mark, (size_t)(end - mark.start), repeats, error))
            return false;
        repeats = MIN(repeats, 1);
        mark = next;
    }
    g_string_erase(log->line, 0, (gssize)stop);
    return true;
}

static void strip_escapes(GString *line)
{
    if (memchr(line->str, '\033', line->len))
        g_string_truncate(line, strlen(ck_strip_escapes(line->str)));
}

static bool end_line(Log *log, GError **error)
{
    if (g_str_has_suffix(log->line->str, " \\")) {
        g_string_truncate(log->line, log->line->len - 1);
        return true;
    }
    strip_escapes(log->line);
    const bool read = read_calls(log, log->line->len, error);
    log->number += log->continuations;
    log->continuations = 0;
    return read;
}

static bool extend_line(Log *log, const char *bytes, size_t length, GError **error)
{
    g_string_append_len(log->line, bytes, (gssize)length);
    if (log->line->len < CK_MIB)
        return true;
    strip_escapes(log->line);
    return read_calls(log, log->line->len - MIN(log->line->len, CK_TALLY_MAX_CALL_BYTES), error);
}

/* A progress bar ends its lines with a return, and a file that ranks overwrite can hold zeros. */
static bool read_chunk(const char *bytes, size_t length, void *data, GError **error)
{
    Log *log = data;
    if (!log->has_begun && length >= 2 &&
        (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        return ck_fail(error, CK_ERROR_FORMAT,
                       "%s is in UTF-16\nConvert it with 'iconv -f UTF-16 -t UTF-8'.", log->path);
    log->has_begun = true;
    size_t start = 0;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] != '\n' && bytes[i] != '\r' && bytes[i] != '\0')
            continue;
        const bool ends_crlf = bytes[i] == '\n' && log->after_return && i == start;
        log->after_return = bytes[i] == '\r';
        log->continuations += bytes[i] == '\n';
        if (!extend_line(log, bytes + start, i - start, error) ||
            (!(ends_crlf && log->line->len > 0) && !end_line(log, error)))
            return false;
        start = i + 1;
    }
    log->after_return &= start == length;
    return extend_line(log, bytes + start, length - start, error);
}

bool ck_tally_add_log(CkTally *tally, const char *path, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_auto(CkCuts) cuts = {0};
    Log log = {tally, path, line, scratch, &cuts, .number = 1};
    if (!ck_input_each_chunk(path, read_chunk, &log, error))
        return false;
    strip_escapes(line);
    return read_calls(&log, line->len, error) && count_released_calls(&log, true, error);
}
