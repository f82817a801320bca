#include "profile/metrics/formula.h"

#include "base/text.h"
#include "profile/read/dispatches.h"

#include <math.h>

typedef struct {
    const char *text;
    CkOp op;
    int rank; /* of an operator, how tightly it binds; of a function, how many arguments it takes */
} Token;

enum {
    TIGHTEST_RANK = 2,
};

/* Longer operators come before their prefixes. */
static const Token operators[] = {
    {"*", CK_OP_MULTIPLY, 2}, {"/", CK_OP_DIVIDE, 2},         {"%", CK_OP_MODULO, 2},
    {"+", CK_OP_ADD, 1},      {"-", CK_OP_SUBTRACT, 1},       {"!=", CK_OP_UNEQUAL, 0},
    {"==", CK_OP_EQUAL, 0},   {"<=", CK_OP_LESS_OR_EQUAL, 0}, {">=", CK_OP_GREATER_OR_EQUAL, 0},
    {"<", CK_OP_LESS, 0},     {">", CK_OP_GREATER, 0},
};

static const Token functions[] = {
    {"AVG", CK_OP_MEAN, 1},
    {"MIN", CK_OP_MINIMUM, 1},
    {"MAX", CK_OP_MAXIMUM, 1},
    {"TO_INT", CK_OP_TRUNCATE, 1},
    {"SUM", CK_OP_SUM, 1},
    {"STD", CK_OP_DEVIATION, 1},
    {"MEDIAN", CK_OP_MEDIAN, 1},
    {"MIN", CK_OP_SMALLER_OF, 2},
    {"MAX", CK_OP_LARGER_OF, 2},
    {"ROUND", CK_OP_ROUND, 2},
    {"MOD", CK_OP_MODULO, 2},
    {"QUANTILE", CK_OP_QUANTILE, 2},
    {"NOISE_CLAMP", CK_OP_NOISE_CLAMP, 2},
};

typedef struct {
    const char *at;
    const char *level;
    GHashTable *variables;
    GArray *steps;
    int depth;
    GError **error;
} Parser;

static bool parse_choice(Parser *parser);

static bool emit(Parser *parser, CkStep step)
{
    g_array_append_val(parser->steps, step);
    return true;
}

static char peek(Parser *parser)
{
    while (g_ascii_isspace(*parser->at))
        parser->at++;
    return *parser->at;
}

/* Nsight Compute's names hold dots. */
static size_t name_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '_' || text[length] == '.')
        length++;
    return length;
}

static bool accept(Parser *parser, const char *token)
{
    if (peek(parser) != *token || !g_str_has_prefix(parser->at, token) ||
        (g_ascii_isalpha(*token) && name_length(parser->at) != strlen(token)))
        return false;
    parser->at += strlen(token);
    return true;
}

static bool fail_expecting(Parser *parser, const char *expected)
{
    if (!peek(parser))
        return ck_fail(parser->error, CK_ERROR_FORMAT, "expected %s at the end", expected);
    return ck_fail(parser->error, CK_ERROR_FORMAT, "expected %s at '%.20s'", expected, parser->at);
}

static bool parse_nested(Parser *parser, bool (*parse)(Parser *parser))
{
    if (++parser->depth > CK_FORMULA_MAX_DEPTH)
        return ck_fail(parser->error, CK_ERROR_LIMIT, "nested more than %d deep",
                       CK_FORMULA_MAX_DEPTH);
    const bool parsed = parse(parser);
    parser->depth--;
    return parsed;
}

static bool parse_whole(Parser *parser)
{
    return parse_nested(parser, parse_choice) &&
           (!peek(parser) || fail_expecting(parser, "an operator"));
}

static bool parse_variable(Parser *parser)
{
    g_autofree char *name = g_strndup(parser->at, name_length(parser->at));
    if (!*name)
        return fail_expecting(parser, "a variable's name");
    parser->at += strlen(name);
    const char *text = g_hash_table_lookup(parser->variables, name);
    if (!text)
        return emit(parser, (CkStep){.op = CK_OP_COUNTER, .counter = g_strconcat("$", name, NULL)});
    Parser inner = *parser;
    inner.at = text;
    inner.level = NULL;
    return parse_whole(&inner);
}

static bool parse_call(Parser *parser, const char *name, size_t length)
{
    int arguments = 0;
    do {
        if (!parse_nested(parser, parse_choice))
            return false;
        arguments++;
    } while (accept(parser, ","));
    if (!accept(parser, ")"))
        return fail_expecting(parser, "')'");
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (functions[i].rank == arguments && strncmp(functions[i].text, name, length) == 0 &&
            !functions[i].text[length])
            return emit(parser, (CkStep){.op = functions[i].op});
    return ck_fail(parser->error, CK_ERROR_FORMAT, "no function %.*s takes %d argument%s",
                   (int)length, name, arguments, ck_plural((uint64_t)arguments));
}

static bool parse_name(Parser *parser)
{
    const char *name = parser->at;
    size_t length = name_length(name);
    parser->at += length;
    if (accept(parser, "("))
        return parse_call(parser, name, length);
    if (name[length] == '[') {
        length += 1 + strspn(name + length + 1, "0123456789");
        parser->at = name + length;
        if (name[length++] != ']')
            return fail_expecting(parser, "']'");
        parser->at++;
    }
    char *counter = parser->level ? g_strdup_printf("%s%c%.*s", parser->level, CK_LEVEL_SEPARATOR,
                                                    (int)length, name)
                                  : g_strndup(name, length);
    return emit(parser, (CkStep){.op = CK_OP_COUNTER, .counter = counter});
}

static bool parse_operand(Parser *parser)
{
    const char first = peek(parser);
    if (accept(parser, "("))
        return parse_nested(parser, parse_choice) &&
               (accept(parser, ")") || fail_expecting(parser, "')'"));
    if (accept(parser, "$"))
        return parse_variable(parser);
    if (accept(parser, "-"))
        return emit(parser, (CkStep){.op = CK_OP_NUMBER}) && parse_nested(parser, parse_operand) &&
               emit(parser, (CkStep){.op = CK_OP_SUBTRACT});
    if (accept(parser, "None"))
        return emit(parser, (CkStep){.op = CK_OP_NUMBER, .number = NAN});
    if (g_ascii_isalpha(first) || first == '_')
        return parse_name(parser);
    if (!g_ascii_isdigit(first) && !(first == '.' && g_ascii_isdigit(parser->at[1])))
        return fail_expecting(parser, "a value");
    char *end = NULL;
    const double number = g_ascii_strtod(parser->at, &end);
    parser->at = end;
    return emit(parser, (CkStep){.op = CK_OP_NUMBER, .number = number});
}

static const Token *accept_operator(Parser *parser, int rank)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (operators[i].rank == rank && accept(parser, operators[i].text))
            return &operators[i];
    return NULL;
}

static bool parse_operations(Parser *parser, int rank)
{
    if (rank > TIGHTEST_RANK)
        return parse_operand(parser);
    if (!parse_operations(parser, rank + 1))
        return false;
    for (const Token *next = NULL; (next = accept_operator(parser, rank));) {
        if (!parse_operations(parser, rank + 1))
            return false;
        emit(parser, (CkStep){.op = next->op});
    }
    return true;
}

static bool parse_choice(Parser *parser)
{
    if (!parse_operations(parser, 0))
        return false;
    if (!accept(parser, "if"))
        return true;
    return parse_operations(parser, 0) &&
           (accept(parser, "else") || fail_expecting(parser, "'else'")) &&
           parse_nested(parser, parse_choice) && emit(parser, (CkStep){.op = CK_OP_CHOOSE});
}

CkFormula *ck_formula_parse(const char *text, const char *level, GHashTable *variables,
                            GError **error)
{
    if (strlen(text) > CK_FORMULA_MAX_BYTES) {
        ck_error_set(error, CK_ERROR_LIMIT, "longer than %d bytes", CK_FORMULA_MAX_BYTES);
        return NULL;
    }
    g_autoptr(CkFormula) formula = g_new0(CkFormula, 1);
    formula->steps = g_array_new(FALSE, FALSE, sizeof(CkStep));
    Parser parser = {text, level, variables, formula->steps, 0, error};
    return parse_whole(&parser) ? g_steal_pointer(&formula) : NULL;
}

CkFormula *ck_formula_of_counter(const char *name, CkOp summary)
{
    const CkStep steps[] = {{.op = CK_OP_COUNTER, .counter = g_strdup(name)}, {.op = summary}};
    CkFormula *formula = g_new0(CkFormula, 1);
    formula->steps = g_array_new(FALSE, FALSE, sizeof(CkStep));
    g_array_append_vals(formula->steps, steps, G_N_ELEMENTS(steps));
    return formula;
}

void ck_formula_free(CkFormula *formula)
{
    if (!formula)
        return;
    for (guint i = 0; i < formula->steps->len; i++)
        g_free(g_array_index(formula->steps, CkStep, i).counter);
    g_array_unref(formula->steps);
    g_free(formula);
}

GHashTable *ck_counter_names_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void ck_formula_list_counters(const CkFormula *formula, GHashTable *names)
{
    for (guint i = 0; i < formula->steps->len; i++) {
        const char *counter = g_array_index(formula->steps, CkStep, i).counter;
        if (counter)
            g_hash_table_add(names, g_strdup(counter));
    }
}
