/* Loops and differences on random programs, against slow and plain ways to find them. */
#include "kernel/diff.h"
#include "kernel/loops.h"

enum {
    MOST = 24
};

static CkInstruction *add(CkAssembly *assembly, const char *text)
{
    const CkInstruction instruction = {
        .text = text, .target = CK_NO_TARGET, .kind = CK_INSTRUCTION_OTHER};
    g_array_append_val(assembly->instructions, instruction);
    return ck_assembly_at(assembly, assembly->instructions->len - 1);
}

/* A digit is a conditional branch to that instruction, and a capital letter a jump: A to the first.
 * An m is a matrix instruction, and a full stop ends the program. */
static CkAssembly *parse(const char *program)
{
    CkAssembly *assembly = ck_assembly_new();
    for (const char *at = program; *at; at++) {
        const bool branches = g_ascii_isdigit(*at) || g_ascii_isupper(*at);
        CkInstruction *next =
            add(assembly, branches ? "" : g_string_chunk_insert_len(assembly->texts, at, 1));
        next->kind = *at == 'm' ? CK_INSTRUCTION_MATRIX : CK_INSTRUCTION_OTHER;
        next->ends_flow = *at == '.' || g_ascii_isupper(*at);
        if ((next->branches = branches))
            next->target = (guint)(*at - (g_ascii_isdigit(*at) ? '0' : 'A'));
    }
    ck_assembly_label(assembly);
    return assembly;
}

static void test_chosen_loop(void)
{
    static const char *const cases[][2] = {
        {"xxx.", "    "},       {"x4x.xC", "      "}, /* a jump back is not always a loop */
        {"xx1x0.", " ||   "},                         /* the inner one */
        {"x0xxx2.", "  |||| "},                       /* the larger */
        {"m0xxx2.", "||     "},                       /* the one with matrix instructions */
        {"mx1m0.", "||||| "},                         /* with the wait that it holds */
        {"mm1mm0.", " ||    "},                       /* but not with a loop that has some */
        {"x5x0.xC", "|||| ||"},                       /* with a block that was moved out of line */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(CkAssembly) assembly = parse(cases[i][0]);
        ck_assembly_mark_hot_loop(assembly);
        g_autoptr(GString) marks = g_string_new(NULL);
        for (guint j = 0; j < assembly->instructions->len; j++)
            g_string_append_c(marks, ck_assembly_at(assembly, j)->is_hot ? '|' : ' ');
        g_assert_cmpstr(marks->str, ==, cases[i][1]);
    }
}

static char *random_text(GRand *random, const char *alphabet, int shortest, int longest)
{
    char *text = g_strnfill((gsize)g_rand_int_range(random, shortest, longest + 1), ' ');
    for (char *at = text; *at; at++)
        *at = alphabet[g_rand_int_range(random, 0, (int)strlen(alphabet))];
    return text;
}

static void find_paths(const CkAssembly *assembly, bool leads[MOST][MOST])
{
    const guint count = assembly->instructions->len;
    for (guint i = 0; i < count; i++)
        for (guint j = 0; j < count; j++) {
            const CkInstruction *from = ck_assembly_at(assembly, i);
            leads[i][j] = from->target == j || (j == i + 1 && !from->ends_flow);
        }
    for (guint via = 0; via < count; via++)
        for (guint i = 0; i < count; i++)
            for (guint j = 0; j < count; j++)
                leads[i][j] |= leads[i][via] && leads[via][j];
}

static void test_loops_are_cycles(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autofree char *program = random_text(random, "xxxxxxxxxxmm..0369BEHJ", 10, MOST);
        g_autoptr(CkAssembly) assembly = parse(program);
        const CkLoop loop = ck_assembly_mark_hot_loop(assembly);
        bool leads[MOST][MOST] = {0};
        find_paths(assembly, leads);
        bool has_cycle = false;
        for (guint i = 0; program[i]; i++) {
            has_cycle |= leads[i][i];
            for (guint j = 0; program[j]; j++)
                if (ck_assembly_at(assembly, i)->is_hot && ck_assembly_at(assembly, j)->is_hot)
                    g_assert_true(leads[i][j]);
        }
        g_assert_true(has_cycle == (loop.instructions > 0));
    }
}

static guint count_edits(const char *before, const char *after)
{
    g_autoptr(CkAssembly) a = parse(before);
    g_autoptr(CkAssembly) b = parse(after);
    g_autoptr(GArray) lines = ck_assembly_diff(a, b);
    guint counts[2] = {0};
    for (guint i = 0; i < lines->len; i++) {
        const CkLine *line = &g_array_index(lines, CkLine, i);
        if (line->kind >= CK_LINE_ADDED && !g_str_has_suffix(line->text, ":"))
            counts[line->kind == CK_LINE_ADDED]++;
    }
    g_assert_cmpuint(strlen(before) - counts[0], ==, strlen(after) - counts[1]);
    return counts[0] + counts[1];
}

static void test_diff_is_shortest(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 1000; round++) {
        g_autofree char *a = random_text(random, "abc", 0, MOST);
        g_autofree char *b = random_text(random, "abc", 0, MOST);
        guint edits[MOST + 1][MOST + 1];
        for (guint i = 0; i <= strlen(a); i++)
            for (guint j = 0; j <= strlen(b); j++)
                edits[i][j] = !i || !j               ? i + j
                              : a[i - 1] == b[j - 1] ? edits[i - 1][j - 1]
                                                     : MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
        g_assert_cmpuint(count_edits(a, b), ==, edits[strlen(a)][strlen(b)]);
    }
}

static void test_diff_beyond_its_limit(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autofree char *a = random_text(random, "abcdefgh", 9000, 9000);
    g_autofree char *b = g_strdup(a);
    for (size_t i = 0; i < 9000; i += 5)
        b[i] = 'z';
    g_assert_cmpuint(count_edits(a, b), <, 2 * 9000 / 5 + 20);
}

static void test_diff_of_branches(void)
{
    g_assert_cmpuint(count_edits("abc1d.", "2abc2d."), ==, 1);
    g_assert_cmpuint(count_edits("abc1d.", "abc2d."), ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/assembly/chosen-loop", test_chosen_loop);
    g_test_add_func("/assembly/loops-are-cycles", test_loops_are_cycles);
    g_test_add_func("/assembly/diff-is-shortest", test_diff_is_shortest);
    g_test_add_func("/assembly/diff-beyond-limit", test_diff_beyond_its_limit);
    g_test_add_func("/assembly/diff-of-branches", test_diff_of_branches);
    return g_test_run();
}
