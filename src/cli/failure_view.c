#include "cli/failure_view.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "names/in_text.h"

#define MAX_SOURCE_BYTES (16 * CK_MIB)
enum {
    MESSAGE_ROWS = 5,
    REMARK_ROWS = 2,
    ASSERTION_ROWS = 4,
    /* Notes get what is left of these, so that ninja's and ck's last words fit the screen too. */
    DIGEST_ROWS = 20,
    INDENT = 2,
    MARGIN = 8,
};

typedef struct {
    const CkFailure *failure;
    unsigned columns;
    bool colour;
    GString *text;
    unsigned rows;
} Digest;

static void add_row(Digest *digest, const char *style, const char *row)
{
    g_autofree char *printable = ck_printable(row);
    if (style && digest->colour)
        g_string_append_printf(digest->text, "\033[%sm%s\033[0m\n", style, printable);
    else
        g_string_append_printf(digest->text, "%s\n", printable);
    digest->rows += 1 + (unsigned)(MAX(ck_text_width(printable), 1) - 1) / digest->columns;
}

static size_t width_of(const char *character)
{
    return g_unichar_iswide(g_utf8_get_char(character)) ? 2 : 1;
}

/* Where a row of printable text ends: at a blank, unless the next word needs more than a row. */
static const char *find_break(const char *text, size_t width)
{
    const char *blank = NULL;
    const char *at = text;
    for (size_t used = 0; *at && used + width_of(at) <= width; at = g_utf8_next_char(at)) {
        used += width_of(at);
        if (*g_utf8_next_char(at) == ' ')
            blank = g_utf8_next_char(at);
    }
    return *at && blank && strcspn(blank + 1, " ") <= width ? blank : at;
}

/* What does not fit is cut from the last row's middle, since an assertion's reason comes last. */
static void add_wrapped(Digest *digest, const char *message, unsigned rows)
{
    const size_t width = digest->columns - INDENT;
    g_autofree char *shortened = ck_names_shorten_in_text(message);
    g_autofree char *text = ck_printable(shortened);
    for (const char *rest = text; *rest && rows > 0; rows--) {
        const char *end = rows > 1 ? find_break(rest, width) : strchr(rest, '\0');
        g_autofree char *part = g_strndup(rest, (size_t)(end - rest));
        g_autofree char *fitted = ck_ellipsize(part, width);
        g_autofree char *row = g_strdup_printf("%*s%s", INDENT, "", fitted);
        add_row(digest, NULL, row);
        rest = end + strspn(end, " ");
    }
}

static char *describe_place(const Digest *digest, const CkRemark *remark)
{
    g_autofree char *path = ck_failure_path(digest->failure, remark);
    g_autofree char *shown = ck_path_display(path);
    return remark->column ? g_strdup_printf("%s:%u:%u:", shown, remark->line, remark->column)
                          : g_strdup_printf("%s:%u:", shown, remark->line);
}

static void add_remark(Digest *digest, const CkRemark *remark, const char *label, unsigned rows)
{
    g_autofree char *place = describe_place(digest, remark);
    g_autofree char *message = g_strconcat(label, remark->message, NULL);
    g_autofree char *whole = g_strconcat(place, " ", message, NULL);
    if (ck_text_width(whole) <= digest->columns) {
        add_row(digest, NULL, whole);
        return;
    }
    add_row(digest, NULL, place);
    add_wrapped(digest, message, rows);
}

/* The file's lines from the remark's on, at most `count`. Of strings. */
static GPtrArray *read_lines(const Digest *digest, const CkRemark *remark, unsigned count)
{
    g_autofree char *path = ck_failure_path(digest->failure, remark);
    g_autofree char *text =
        ck_is_file(path) ? ck_file_read_text(path, MAX_SOURCE_BYTES, NULL) : NULL;
    GPtrArray *lines = ck_strings_new();
    char *rest = remark->line > 0 ? text : NULL;
    for (unsigned number = 1; rest && lines->len < count; number++) {
        const char *line = strsep(&rest, "\n");
        if (number >= remark->line)
            g_ptr_array_add(lines, g_strchomp(g_strdup(line)));
    }
    return lines;
}

/* Returns whether all of it fitted. */
static bool add_code(Digest *digest, unsigned number, const char *code)
{
    g_autofree char *fitted = ck_ellipsize(code, digest->columns - MARGIN);
    g_autofree char *row = number ? g_strdup_printf("%5u | %s", number, fitted)
                                  : g_strdup_printf("      | %s", fitted);
    add_row(digest, number ? NULL : "32", row);
    return ck_text_width(code) <= digest->columns - MARGIN;
}

/* The compiler's own quotation, where there is one: the file may have been edited since. */
static void add_quote(Digest *digest, const CkRemark *remark, bool with_caret)
{
    g_autoptr(GPtrArray) lines = read_lines(digest, remark, remark->code ? 0 : 1);
    const char *code = lines->len > 0 ? lines->pdata[0] : remark->code;
    if (!code)
        return;
    const size_t indent = strspn(code, " \t");
    const bool is_whole = add_code(digest, remark->line, code + indent);
    if (with_caret && is_whole && remark->caret && strspn(remark->caret, " \t") >= indent)
        add_code(digest, 0, remark->caret + indent);
}

/* gcc and nvcc give its condition only by quoting a line, and it may have several. */
static bool add_assertion(Digest *digest, const CkRemark *said)
{
    if (!strstr(said->message, "static assertion failed") &&
        !strstr(said->message, "static_assert"))
        return false;
    g_autoptr(GPtrArray) lines = read_lines(digest, said, ASSERTION_ROWS);
    const char *first = lines->len > 0 ? lines->pdata[0] : ";";
    const size_t indent = strspn(first, " \t");
    if (strchr(first, ';') || (said->code && !strstr(said->code, first + indent)))
        return false;
    for (guint i = 0; i < lines->len && (i == 0 || !strchr(lines->pdata[i - 1], ';')); i++) {
        const char *line = lines->pdata[i];
        add_code(digest, said->line + i, line + MIN(indent, strspn(line, " \t")));
    }
    return true;
}

static void add_note(Digest *digest, const CkRemark *note, const CkRemark *said)
{
    g_autofree char *message = g_strconcat("note: ", note->message, NULL);
    if (note->line == said->line && g_str_equal(note->file, said->file))
        add_wrapped(digest, message, REMARK_ROWS);
    else
        add_remark(digest, note, "note: ", REMARK_ROWS);
    /* No editor can show a line of <inline asm>. */
    if (*note->file == '<')
        add_quote(digest, note, true);
}

/* Returns how many there was no room for. */
static unsigned add_notes(Digest *digest, const CkDiagnostic *error, unsigned last_row)
{
    for (guint i = 0; i < error->notes->len; i++) {
        const size_t length = digest->text->len;
        add_note(digest, error->notes->pdata[i], &error->said);
        if (digest->rows > last_row) {
            g_string_truncate(digest->text, length);
            return error->notes->len - i;
        }
    }
    return 0;
}

static void add_origins(Digest *digest, const CkDiagnostic *error)
{
    g_autoptr(GPtrArray) origins = ck_failure_origins(digest->failure, error);
    for (guint i = 0; i < origins->len; i++) {
        add_remark(digest, origins->pdata[i], "", REMARK_ROWS);
        add_quote(digest, origins->pdata[i], false);
    }
}

static void add_rest(Digest *digest, unsigned notes, unsigned errors)
{
    g_autoptr(GPtrArray) parts = ck_strings_new();
    if (notes > 0)
        ck_strings_addf(parts, "%u more note%s", notes, ck_plural(notes));
    if (errors > 0)
        ck_strings_addf(parts, "%u more error%s", errors, ck_plural(errors));
    g_autofree char *joined = ck_strings_join(parts, " and ");
    g_autofree char *row = g_strdup_printf("(%s in the log)", joined);
    if (parts->len > 0)
        add_row(digest, "2", row);
}

char *ck_failure_digest(const CkFailure *failure, unsigned columns, bool colour)
{
    const CkDiagnostic *error = ck_failure_first_error(failure);
    Digest digest = {failure, MAX(columns, 40), colour, g_string_new(NULL), 0};
    Digest origins = {failure, digest.columns, colour, g_string_new(NULL), 0};
    add_origins(&origins, error);

    g_autofree char *source = ck_path_display(failure->source);
    g_autofree char *heading = g_strconcat("FAILED: ", source, NULL);
    add_row(&digest, "31", heading);
    add_remark(&digest, &error->said, "error: ", MESSAGE_ROWS);
    if (colour)
        g_string_replace(digest.text, " error:", " \033[1;31merror:\033[0m", 1);
    if (!add_assertion(&digest, &error->said))
        add_quote(&digest, &error->said, true);
    const unsigned notes = add_notes(&digest, error, DIGEST_ROWS - MIN(origins.rows, DIGEST_ROWS));
    g_string_append(digest.text, origins.text->str);
    g_string_free(origins.text, TRUE);
    add_rest(&digest, notes, ck_diagnostics_count(failure->diagnostics) - 1);
    return g_string_free(digest.text, FALSE);
}
