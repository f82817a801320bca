#include "builder/diagnostics.h"

#include <string.h>

#define INCLUDED_FROM "In file included from "

struct CkDiagnostics {
    GPtrArray *errors;
    unsigned left_out;
    char *complaint;
    bool complains_first;

    CkDiagnostic *current; /* the error that notes belong to; NULL after a warning */
    CkRemark *quoted;      /* the remark whose source line may come next */
    char *unmarked;        /* a line that is its source line if a caret follows */
    GPtrArray *context;    /* gcc's steps, which come first and are not repeated */
    char *subject;         /* what gcc's next step instantiates */
    GPtrArray *includes;   /* likewise not repeated */
    char *included;        /* the file that they lead to; NULL until a remark has named it */
};

static void remark_clear(CkRemark *remark)
{
    g_free(remark->file);
    g_free(remark->message);
    g_free(remark->code);
    g_free(remark->caret);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkRemark, remark_clear)

static void remark_free(CkRemark *remark)
{
    remark_clear(remark);
    g_free(remark);
}

static GPtrArray *remarks_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)remark_free);
}

static CkRemark remark_at(const CkRemark *place, const char *message)
{
    return (CkRemark){g_strdup(place->file), place->line,           place->column,
                      g_strdup(message),     g_strdup(place->code), g_strdup(place->caret)};
}

static CkRemark *add_remark(GPtrArray *remarks, const CkRemark *place, const char *message)
{
    if (remarks->len == CK_DIAGNOSTICS_MAX_REMARKS)
        g_ptr_array_remove_index(remarks, remarks->len - 1);
    CkRemark *remark = g_new(CkRemark, 1);
    *remark = remark_at(place, message);
    g_ptr_array_add(remarks, remark);
    return remark;
}

static GPtrArray *copy_remarks(const GPtrArray *remarks)
{
    GPtrArray *copy = remarks_new();
    for (guint i = 0; i < remarks->len; i++)
        add_remark(copy, remarks->pdata[i], ((const CkRemark *)remarks->pdata[i])->message);
    return copy;
}

static void diagnostic_free(CkDiagnostic *diagnostic)
{
    remark_clear(&diagnostic->said);
    g_ptr_array_unref(diagnostic->steps);
    g_ptr_array_unref(diagnostic->includes);
    g_ptr_array_unref(diagnostic->notes);
    g_free(diagnostic);
}

char *ck_diagnostic_cause(const CkDiagnostic *error)
{
    const CkRemark *said = &error->said;
    const CkRemark *start = error->steps->len ? error->steps->pdata[error->steps->len - 1] : said;
    return g_strdup_printf("%s:%u:%u\n%s:%u\n%s", said->file, said->line, said->column, start->file,
                           start->line, said->message);
}

CkDiagnostics *ck_diagnostics_new(void)
{
    CkDiagnostics *diagnostics = g_new(CkDiagnostics, 1);
    *diagnostics = (CkDiagnostics){
        .errors = g_ptr_array_new_with_free_func((GDestroyNotify)diagnostic_free),
        .context = remarks_new(),
        .includes = remarks_new(),
    };
    return diagnostics;
}

void ck_diagnostics_free(CkDiagnostics *diagnostics)
{
    g_ptr_array_unref(diagnostics->errors);
    g_ptr_array_unref(diagnostics->context);
    g_ptr_array_unref(diagnostics->includes);
    g_free(diagnostics->complaint);
    g_free(diagnostics->unmarked);
    g_free(diagnostics->subject);
    g_free(diagnostics->included);
    g_free(diagnostics);
}

static void replace(char **field, char *text)
{
    g_free(*field);
    *field = text;
}

/* Returns what follows the digits, or NULL when there are none or too many. */
static const char *read_number(const char *text, unsigned *number)
{
    const size_t digits = strspn(text, G_CSET_DIGITS);
    if (digits == 0 || digits > 9)
        return NULL;
    *number = (unsigned)g_ascii_strtoull(text, NULL, 10);
    return text + digits;
}

/* "FILE:LINE:", "FILE:LINE:COLUMN:" or nvcc's "FILE(LINE):". gcc ends an include with a comma.
 * Returns what follows, or NULL. */
static const char *read_place(const char *text, CkRemark *place)
{
    for (const char *at = text; (at = strpbrk(at, ":(")) && at[1] != ' '; at++) {
        unsigned line = 0;
        unsigned column = 0;
        const char *end = at > text ? read_number(at + 1, &line) : NULL;
        if (end && *at == '(')
            end = *end == ')' ? end + 1 : NULL;
        else if (end && *end == ':' && g_ascii_isdigit(end[1]))
            end = read_number(end + 1, &column);
        if (!end || (*end != ':' && *end != ',') || (end[1] && end[1] != ' '))
            continue;
        *place = (CkRemark){g_strndup(text, (size_t)(at - text)), line, column, NULL, NULL, NULL};
        return end + 1;
    }
    return NULL;
}

/* The message after " error: ", nvcc's " error #20-D: " and the like; or NULL. */
static const char *after_severity(const char *text, const char *severity)
{
    if (*text != ' ' || !g_str_has_prefix(text + 1, severity))
        return NULL;
    const char *rest = text + 1 + strlen(severity);
    if (g_str_has_prefix(rest, " #"))
        rest += strcspn(rest, ":");
    return *rest == ':' ? rest + 1 + strspn(rest + 1, " ") : NULL;
}

static const char *error_message(const char *text)
{
    static const char *const severities[] = {"error", "fatal error", "catastrophic error",
                                             "internal compiler error", "sorry, unimplemented"};
    const char *message = NULL;
    for (size_t i = 0; !message && i < G_N_ELEMENTS(severities); i++)
        message = after_severity(text, severities[i]);
    return message;
}

static bool is_known(const CkDiagnostics *diagnostics, const CkRemark *place, const char *message)
{
    for (guint i = 0; i < diagnostics->errors->len; i++) {
        const CkRemark *said = &((const CkDiagnostic *)diagnostics->errors->pdata[i])->said;
        if (said->line == place->line && said->column == place->column &&
            g_str_equal(said->file, place->file) && g_str_equal(said->message, message))
            return true;
    }
    return false;
}

static void take_error(CkDiagnostics *diagnostics, const CkRemark *place, const char *message)
{
    diagnostics->current = NULL;
    if (is_known(diagnostics, place, message))
        return;
    if (diagnostics->errors->len == CK_DIAGNOSTICS_MAX_ERRORS) {
        diagnostics->left_out++;
        return;
    }
    CkDiagnostic *error = g_new(CkDiagnostic, 1);
    *error = (CkDiagnostic){
        .said = remark_at(place, message),
        .steps = copy_remarks(diagnostics->context),
        .includes = g_strcmp0(diagnostics->included, place->file) == 0
                        ? copy_remarks(diagnostics->includes)
                        : remarks_new(),
        .notes = remarks_new(),
    };
    if (diagnostics->errors->len == 0)
        diagnostics->complains_first = diagnostics->complaint != NULL;
    g_ptr_array_add(diagnostics->errors, error);
    diagnostics->current = error;
    diagnostics->quoted = &error->said;
}

static void take_note(CkDiagnostics *diagnostics, const CkRemark *place, const char *message)
{
    const CkDiagnostic *error = diagnostics->current;
    if (!error || g_str_has_prefix(message, "(skipping "))
        return;
    const bool is_step = g_str_has_prefix(message, "in ") || g_str_has_prefix(message, "while ") ||
                         g_str_has_prefix(message, "called by ");
    diagnostics->quoted = add_remark(is_step ? error->steps : error->notes, place, message);
}

/* gcc names each template one line before the place that required it. */
static void take_context(CkDiagnostics *diagnostics, const CkRemark *place, const char *text)
{
    g_autofree char *subject = g_steal_pointer(&diagnostics->subject);
    g_autofree char *message = subject ? g_strconcat("in instantiation of ", subject, NULL) : NULL;
    diagnostics->quoted = add_remark(diagnostics->context, place, message ? message : text);
    const char *next = strstr(text, "required from ");
    if (next && !g_str_has_suffix(text, " from here"))
        diagnostics->subject = g_strdup(next + strlen("required from "));
}

static bool take_placed(CkDiagnostics *diagnostics, const char *line)
{
    g_auto(CkRemark) place = {0};
    const char *rest = *line == ' ' ? NULL : read_place(line, &place);
    if (!rest)
        return false;
    const char *error = error_message(rest);
    const char *note = after_severity(rest, "note");
    const bool is_context = g_str_has_prefix(rest, "   ");
    if (!error && !note && !is_context && !after_severity(rest, "warning") &&
        !after_severity(rest, "remark"))
        return false;
    diagnostics->quoted = NULL;
    if (!diagnostics->included && !is_context)
        diagnostics->included = g_strdup(place.file);
    if (error)
        take_error(diagnostics, &place, error);
    else if (note)
        take_note(diagnostics, &place, note);
    else if (is_context)
        take_context(diagnostics, &place, rest + strspn(rest, " "));
    else
        diagnostics->current = NULL;
    return true;
}

/* clang goes inward, with a whole sentence on each line; gcc goes outward. */
static bool take_include(CkDiagnostics *diagnostics, const char *line)
{
    const char *text = line + strspn(line, " ");
    const bool goes_outward = text > line && !diagnostics->included &&
                              diagnostics->includes->len > 0 && g_str_has_prefix(text, "from ");
    if (!goes_outward && !g_str_has_prefix(line, INCLUDED_FROM))
        return false;
    g_auto(CkRemark) place = {0};
    if (!read_place(text + strlen(goes_outward ? "from " : INCLUDED_FROM), &place))
        return false;
    GPtrArray *includes = diagnostics->includes;
    if (diagnostics->included)
        g_ptr_array_set_size(includes, 0);
    replace(&diagnostics->included, NULL);
    diagnostics->quoted = NULL;
    add_remark(includes, &place, "included here");
    if (!goes_outward)
        g_ptr_array_insert(includes, 0, g_ptr_array_steal_index(includes, includes->len - 1));
    return true;
}

/* gcc's "FILE: In function 'f':" and "FILE: In instantiation of 'A<1>':". */
static bool take_heading(CkDiagnostics *diagnostics, const char *line)
{
    static const char instantiation[] = ": In instantiation of ";
    if (*line == ' ' || !g_str_has_suffix(line, ":") ||
        !(strstr(line, ": In ") || strstr(line, ": At ")))
        return false;
    diagnostics->quoted = NULL;
    g_ptr_array_set_size(diagnostics->context, 0);
    const char *subject = strstr(line, instantiation);
    subject = subject ? subject + strlen(instantiation) : "";
    replace(&diagnostics->subject, *subject ? g_strndup(subject, strlen(subject) - 1) : NULL);
    return true;
}

/* `instantiation of "..." at line 5 of FILE`, where the file is left out if it is the error's. */
static bool take_nvcc_step(CkDiagnostics *diagnostics, const char *line)
{
    static const char at_line[] = "\" at line ";
    const CkDiagnostic *error = diagnostics->current;
    const char *end = error && *line == ' ' ? g_strrstr(line, at_line) : NULL;
    CkRemark place = {0};
    const char *rest = end ? read_number(end + strlen(at_line), &place.line) : NULL;
    if (!rest)
        return false;
    place.file = g_str_has_prefix(rest, " of ") ? (char *)rest + strlen(" of ") : error->said.file;
    const char *start = line + strspn(line, " ");
    if (g_str_has_prefix(start, "detected during "))
        start += strlen("detected during ");
    g_autofree char *message = g_strdup_printf("in %.*s", (int)MAX(end + 1 - start, 0), start);
    add_remark(error->steps, &place, message);
    diagnostics->quoted = NULL;
    return true;
}

/* What follows a margin such as "  12 | ", or NULL. */
static const char *after_margin(const char *line)
{
    const char *bar = line + strspn(line, " " G_CSET_DIGITS);
    return bar > line && *bar == '|' ? bar + 1 + (bar[1] == ' ') : NULL;
}

static bool is_caret(const char *text)
{
    return strchr(text, '^') && !text[strspn(text, " \t^~")];
}

/* nvcc and older clang have no margin, so only a caret shows that a line was source. */
static bool take_quote(CkDiagnostics *diagnostics, const char *line)
{
    g_autofree char *unmarked = g_steal_pointer(&diagnostics->unmarked);
    CkRemark *remark = diagnostics->quoted;
    const char *inside = after_margin(line);
    const char *text = inside ? inside : line;
    if (is_caret(text) && unmarked && g_strcmp0(unmarked, diagnostics->complaint) == 0)
        replace(&diagnostics->complaint, NULL);
    if (remark && !remark->code && unmarked && is_caret(text)) {
        remark->code = g_steal_pointer(&unmarked);
        remark->caret = g_strdup(text);
        return true;
    }
    diagnostics->unmarked = g_strdup(text);
    return inside != NULL;
}

static bool complains(const char *line)
{
    static const char *const signs[] = {"error:",
                                        "error :",
                                        "error   :",
                                        "fatal   :",
                                        "undefined reference",
                                        "multiple definition"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(line, signs[i]))
            return true;
    return false;
}

void ck_diagnostics_read(CkDiagnostics *diagnostics, const char *line)
{
    const size_t length = strlen(line);
    const int half = CK_DIAGNOSTICS_MAX_LINE / 2;
    g_autofree char *text = length > CK_DIAGNOSTICS_MAX_LINE
                                ? g_strdup_printf("%.*s…%s", half, line, line + length - half)
                                : g_strdup(line);
    g_strchomp(text);
    const bool is_message = !after_margin(text) &&
                            (take_include(diagnostics, text) || take_placed(diagnostics, text) ||
                             take_heading(diagnostics, text) || take_nvcc_step(diagnostics, text));
    if (is_message)
        replace(&diagnostics->unmarked, NULL);
    else if (!take_quote(diagnostics, text) && !diagnostics->complaint && complains(text))
        diagnostics->complaint = g_steal_pointer(&text);
}

const GPtrArray *ck_diagnostics_errors(const CkDiagnostics *diagnostics)
{
    return diagnostics->errors;
}

unsigned ck_diagnostics_count(const CkDiagnostics *diagnostics)
{
    return diagnostics->errors->len + diagnostics->left_out;
}

const char *ck_diagnostics_complaint(const CkDiagnostics *diagnostics)
{
    return diagnostics->complaint;
}

bool ck_diagnostics_start_with_complaint(const CkDiagnostics *diagnostics)
{
    return diagnostics->errors->len == 0 || diagnostics->complains_first;
}
