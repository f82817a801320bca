#include "format/csv.h"

#include "base/text.h"
#include "format/input.h"
#include "format/number.h"

#include <csv.h>
#include <math.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Skipping pays only when there are this many columns for each that is kept. */
#define SPARSE_COLUMNS 8
#define SKIP_BLOCK_BYTES 64

struct CkCsv {
    const char *path;
    const CkCsvFormat *format;
    void *data;
    struct csv_parser parser;
    GError *error; /* libcsv's callbacks cannot return one */

    GString *candidate;    /* the line that may be the header; NULL once that is found */
    bool header_is_quoted; /* then so are the fields, as a rule, and none could be skipped */
    bool saw_nul;
    char last_byte;
    char decimal_mark;
    GString *unjudged; /* amid text: the line that has not ended yet */
    size_t line;

    GPtrArray *titles;
    GString **fields; /* one for each column, NULL unless kept; itself NULL during the header */
    int *next_parsed; /* for each column, the first from there on that is kept or is the last */
    int columns;
    int columns_kept;
    int columns_needed;
    int key_column;

    int column; /* of the next field */
    bool after_separator;
    bool row_has_text;
    bool row_overflows;
    bool between_rows;
};

bool ck_csv_fail(const CkCsv *csv, GError **error, CkErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return ck_fail(error, code, "%s, line %zu: %s", csv->path, csv->line, cause);
}

int ck_csv_columns(const CkCsv *csv)
{
    return csv->columns;
}

const char *ck_csv_title(const CkCsv *csv, int column)
{
    return csv->titles->pdata[column];
}

void ck_csv_keep(CkCsv *csv, int column)
{
    if (csv->fields[column])
        return;
    csv->fields[column] = g_string_new(NULL);
    csv->columns_kept++;
    for (int i = column; i >= 0 && csv->next_parsed[i] > column; i--)
        csv->next_parsed[i] = column;
    csv->columns_needed = MAX(csv->columns_needed, column + 1);
}

int ck_csv_keep_titled(CkCsv *csv, const char *title)
{
    guint column = 0;
    if (!g_ptr_array_find_with_equal_func(csv->titles, title, g_str_equal, &column))
        return -1;
    ck_csv_keep(csv, (int)column);
    return (int)column;
}

const char *ck_csv_field(const CkCsv *csv, int column)
{
    return column < 0 ? "" : csv->fields[column]->str;
}

static bool parse_plain_number(const char *text, double *number)
{
    char *end = NULL;
    *number = g_ascii_strtod(text, &end);
    return end != text && !*end;
}

void ck_csv_set_decimal_mark(CkCsv *csv, char mark)
{
    csv->decimal_mark = mark;
}

bool ck_csv_number(const CkCsv *csv, int column, double *number, GError **error)
{
    const char *text = ck_csv_field(csv, column);
    const bool has_point = csv->decimal_mark == '.';
    if ((has_point && parse_plain_number(text, number)) ||
        ck_number_parse(text, csv->decimal_mark, number))
        return true;
    *number = NAN;
    if (!*text || g_ascii_strcasecmp(text, "n/a") == 0)
        return true;
    const char *hint = has_point ? "\nDecimals must follow a point, not a comma."
                                 : "\nThe file's other decimals follow a comma, not a point.";
    return ck_csv_fail(csv, error, CK_ERROR_FORMAT, "%.80s is '%.40s', which is not a number%s",
                       ck_csv_title(csv, column), text, ck_number_decimal_mark(text) ? hint : "");
}

static void take_unusual_field(CkCsv *csv, int column, const char *text, size_t length)
{
    if (csv->fields)
        csv->row_overflows |= length > 0;
    else if (column < CK_CSV_MAX_COLUMNS)
        g_ptr_array_add(csv->titles, g_strstrip(g_strndup(length ? text : "", length)));
}

static void take_field(void *text, size_t length, void *data)
{
    CkCsv *csv = data;
    const int column = csv->column++;
    csv->after_separator = true;
    if (G_UNLIKELY(column >= csv->columns)) {
        csv->column = MIN(csv->column, CK_CSV_MAX_COLUMNS + 1);
        take_unusual_field(csv, column, text, length);
        return;
    }
    if (G_UNLIKELY(column == 0))
        csv->row_has_text = length > 0;
    GString *field = csv->fields[column];
    if (field) {
        memcpy(g_string_set_size(field, length)->str, length ? text : "", length);
        csv->row_has_text |= length > 0;
    }
}

static bool end_header(CkCsv *csv, GError **error)
{
    if (csv->column > CK_CSV_MAX_COLUMNS)
        return ck_csv_fail(csv, error, CK_ERROR_LIMIT, "more than %d columns", CK_CSV_MAX_COLUMNS);
    csv->columns = (int)csv->titles->len;
    csv->fields = g_new0(GString *, csv->columns);
    csv->next_parsed = g_new(int, csv->columns);
    for (int i = 0; i < csv->columns; i++)
        csv->next_parsed[i] = csv->columns - 1;
    for (const char *const *title = csv->format->required; *title; title++)
        if ((csv->key_column = ck_csv_keep_titled(csv, *title)) < 0)
            return ck_csv_fail(csv, error, CK_ERROR_FORMAT,
                               "no column is called %s\nColumns must be separated by commas, "
                               "not by semicolons or tabs.",
                               *title);
    return csv->format->on_header(csv, csv->data, error);
}

static bool end_data_row(CkCsv *csv, GError **error)
{
    if (!csv->row_has_text || (csv->format->short_rows && csv->column < csv->columns_needed))
        return true;
    if (csv->column < (csv->format->ragged ? csv->columns_needed : csv->columns))
        return ck_csv_fail(csv, error, CK_ERROR_FORMAT,
                           "the row has only %d of %d fields; the file is truncated or damaged",
                           csv->column, csv->columns);
    if (csv->row_overflows)
        return ck_csv_fail(csv, error, CK_ERROR_FORMAT,
                           "the row has more than the header's %d fields\n"
                           "A name that holds commas must be in double quotes.",
                           csv->columns);
    const bool repeats_header =
        g_str_equal(ck_csv_field(csv, csv->key_column), ck_csv_title(csv, csv->key_column));
    return repeats_header || csv->format->on_row(csv, csv->data, error);
}

static void end_row(int terminator, void *data)
{
    CkCsv *csv = data;
    if (csv->column > 0 && !csv->error)
        (csv->fields ? end_data_row : end_header)(csv, &csv->error);
    csv->column = 0;
    csv->after_separator = false;
    csv->row_overflows = false;
    csv->between_rows = true;
    csv->line += terminator == '\n';
}

static bool pass_error(CkCsv *csv, GError **error)
{
    if (!csv->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&csv->error));
    return false;
}

static bool parse(CkCsv *csv, const char *bytes, size_t length, GError **error)
{
    const size_t parsed = csv_parse(&csv->parser, bytes, length, take_field, end_row, csv);
    if (!pass_error(csv, error))
        return false;
    if (parsed != length || csv_get_buffer_size(&csv->parser) > CK_CSV_MAX_FIELD_BYTES)
        return ck_csv_fail(csv, error, CK_ERROR_LIMIT,
                           "a field is longer than 1 MiB; is a closing quote missing?");
    return true;
}

/* 1 or 0, as a sum: GCC does not vectorise the same test on booleans. */
static int needs_parser(char byte)
{
    return (byte == '"') + (byte == '\n') + (byte == '\r');
}

/* Counts the commas of a block that needs no parser. With no branch, the loop is vectorised. */
static bool count_commas(const char *block, int *count)
{
    guint8 commas = 0;
    guint8 others = 0;
    for (int i = 0; i < SKIP_BLOCK_BYTES; i++) {
        commas = (guint8)(commas + (block[i] == ','));
        others = (guint8)(others + needs_parser(block[i]));
    }
    *count = commas;
    return others == 0;
}

/* From the start of a field, passes whole fields that are not kept and hold no quote or line
 * break. They would leave the parser in the state that it is in. */
static const char *skip_fields(CkCsv *csv, const char *start, const char *end)
{
    const int target = csv->next_parsed[csv->column];
    const char *at = start;
    int column = csv->column;
    int commas = 0;
    if (column == target || start == end || needs_parser(*start))
        return start;
    while (end - at >= SKIP_BLOCK_BYTES && count_commas(at, &commas) && column + commas < target) {
        column += commas;
        at += SKIP_BLOCK_BYTES;
    }
    for (; at < end && column < target && !needs_parser(*at); at++)
        column += *at == ',';
    while (at > start && at[-1] != ',')
        at--;
    csv->column = column;
    return at;
}

/* The parser gets one comma at a time, and so tells whether that comma ended a field. */
static bool parse_sparsely(CkCsv *csv, const char *bytes, const char *end, GError **error)
{
    while (bytes < end) {
        const char *comma = memchr(bytes, ',', (size_t)(end - bytes));
        const char *next = comma ? comma + 1 : end;
        csv->after_separator = false;
        if (!parse(csv, bytes, (size_t)(next - bytes), error))
            return false;
        const bool can_skip = csv->after_separator && csv->column < csv->columns;
        bytes = can_skip ? skip_fields(csv, next, end) : next;
    }
    return true;
}

/* Lines above the header never reach the parser, where a stray quote would swallow the header. */
static bool judge_candidate(CkCsv *csv, GError **error)
{
    csv->saw_nul |= strlen(csv->candidate->str) < csv->candidate->len;
    for (const char *const *title = csv->format->required; *title; title++) {
        if (!strstr(csv->candidate->str, *title)) {
            g_string_truncate(csv->candidate, 0);
            return true;
        }
    }
    g_autoptr(GString) header = g_steal_pointer(&csv->candidate);
    const size_t mark =
        g_str_has_prefix(header->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    csv->header_is_quoted = header->str[mark] == '"';
    return parse(csv, header->str + mark, header->len - mark, error);
}

static bool starts_row(const CkCsv *csv, const char *line)
{
    if (csv->header_is_quoted && *line == '"' && strstr(line, "\",\""))
        return true;
    /* A spreadsheet drops the quotes around numbers, or all that it can. */
    int commas = 0;
    for (const char *comma = line; (comma = strchr(comma, ',')); comma++)
        commas++;
    return (!csv->header_is_quoted || strchr(line, '"')) &&
           line[strspn(line, G_CSET_DIGITS)] == ',' && commas + 1 >= csv->columns_needed;
}

/* Other lines never reach the parser, where a stray quote would swallow the rows that follow. */
static bool judge_line(CkCsv *csv, GError **error)
{
    GString *line = csv->unjudged;
    const bool is_text = csv->between_rows && !starts_row(csv, line->str);
    csv->line += is_text && line->len > 0 && line->str[line->len - 1] == '\n';
    csv->between_rows = is_text;
    const bool parsed = is_text || parse(csv, line->str, line->len, error);
    g_string_truncate(line, 0);
    return parsed;
}

static const char *find_line_end(const char *bytes, const char *end)
{
    while (bytes < end && *bytes != '\n' && *bytes != '\r')
        bytes++;
    return bytes;
}

static bool parse_amid_text(CkCsv *csv, const char *bytes, const char *end, GError **error)
{
    while (bytes < end) {
        const char *line_end = find_line_end(bytes, end);
        const char *next = line_end < end ? line_end + 1 : end;
        g_string_append_len(csv->unjudged, bytes, next - bytes);
        bytes = next;
        if (csv->unjudged->len > CK_CSV_MAX_HEADER_BYTES)
            return ck_csv_fail(csv, error, CK_ERROR_LIMIT, "the line is longer than 8 MiB");
        if (line_end < end && !judge_line(csv, error))
            return false;
    }
    return true;
}

static bool take_chunk(const char *bytes, size_t length, void *data, GError **error)
{
    CkCsv *csv = data;
    const char *const end = bytes + length;
    if (length > 0)
        csv->last_byte = end[-1];
    while (csv->candidate) {
        const char *stop = find_line_end(bytes, end);
        g_string_append_len(csv->candidate, bytes, stop - bytes);
        if (csv->candidate->len > CK_CSV_MAX_HEADER_BYTES)
            return ck_csv_fail(csv, error, CK_ERROR_LIMIT, "the line is longer than 8 MiB");
        if (stop == end)
            return true;
        if (!judge_candidate(csv, error))
            return false;
        bytes = csv->candidate ? stop + 1 : stop;
        csv->line += csv->candidate && *stop == '\n';
    }
    if (csv->format->amid_text)
        return parse_amid_text(csv, bytes, end, error);
    if (!csv->header_is_quoted && csv->columns >= SPARSE_COLUMNS * csv->columns_kept)
        return parse_sparsely(csv, bytes, end, error);
    return parse(csv, bytes, (size_t)(end - bytes), error);
}

static bool fail_without_header(const CkCsv *csv, GError **error)
{
    if (csv->saw_nul)
        return ck_fail(error, CK_ERROR_FORMAT, "%s is binary or UTF-16, not CSV in UTF-8",
                       csv->path);
    if (!csv->last_byte)
        return ck_fail(error, CK_ERROR_FORMAT, "%s is empty", csv->path);
    g_autofree char *titles = g_strjoinv("' and '", (char **)csv->format->required);
    return ck_fail(error, CK_ERROR_FORMAT, "%s has no header row with '%s'", csv->path, titles);
}

static bool finish(CkCsv *csv, GPtrArray *warnings, GError **error)
{
    if (csv->candidate && !judge_candidate(csv, error))
        return false;
    if (csv->candidate)
        return fail_without_header(csv, error);
    if (!judge_line(csv, error))
        return false;
    csv_set_opts(&csv->parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&csv->parser, take_field, end_row, csv) != 0)
        return ck_csv_fail(csv, error, CK_ERROR_FORMAT,
                           "the file ends inside quotes; it is truncated or damaged");
    if (!strchr("\n\r\"", csv->last_byte))
        ck_strings_addf(warnings,
                        "%s does not end with a line break; it may be "
                        "truncated, and its last value cut short",
                        csv->path);
    return pass_error(csv, error);
}

static void clear(CkCsv *csv)
{
    csv_free(&csv->parser);
    for (int i = 0; i < csv->columns; i++)
        if (csv->fields[i])
            g_string_free(csv->fields[i], TRUE);
    if (csv->candidate)
        g_string_free(csv->candidate, TRUE);
    g_string_free(csv->unjudged, TRUE);
    g_free(csv->fields);
    g_free(csv->next_parsed);
    g_ptr_array_unref(csv->titles);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkCsv, clear)

bool ck_csv_read(const char *path, const CkCsvFormat *format, void *data, GPtrArray *warnings,
                 GError **error)
{
    g_auto(CkCsv) csv = {
        .path = path,
        .format = format,
        .data = data,
        .candidate = g_string_new(NULL),
        .unjudged = g_string_new(NULL),
        .decimal_mark = '.',
        .line = 1,
        .titles = ck_strings_new(),
    };
    csv_init(&csv.parser, CSV_REPALL_NL);
    csv_set_blk_size(&csv.parser, (size_t)16 * 1024);
    return ck_input_each_chunk(path, take_chunk, &csv, error) && finish(&csv, warnings, error);
}
