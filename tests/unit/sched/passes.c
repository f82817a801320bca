/* What real compilers never do: tests/cli/sched/passes.bats has what they do. */
#include "base/file.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/signals.h"
#include "base/text.h"
#include "sched/passes/depfile.h"
#include "sched/passes/program.h"
#include "sched/passes/run.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <unistd.h>

/* With ' for ". */
static const char two_gpus[] =
    "clang version 19.1.7\n"
    "Target: x86_64-pc-linux-gnu\n"
    "clang++: warning: -lm: 'linker' input unused\n"
    " '/b/clang' '-cc1' '-fcuda-is-device' '-cuid=aa' '-o' '/t/1.o' '-x' 'hip' 'a \\$\\\\.hip'\n"
    " '/b/lld' '-o' '/t/1.out' '/t/1.o'\n"
    " '/b/clang' '-cc1' '-fcuda-is-device' '-cuid=aa' '-o' '/t/2.o' '-x' 'hip' 'a.hip'\n"
    " '/b/lld' '-o' '/t/2.out' '/t/2.o'\n"
    " '/b/clang-offload-bundler' '-input=/t/1.out' '-input=/t/2.out' '-output=/t/fb'\n"
    " '/b/clang' '-cc1' '-emit-obj' '-fcuda-include-gpubinary' '/t/fb' '-cuid=aa' '-o' 'a.o' '-x' "
    "'hip' 'a.hip'\n";

static CkPassPlan *parse_with(const char *old, const char *replacement, const char *temporary)
{
    g_autoptr(GString) text = g_string_new(two_gpus);
    g_assert_cmpuint(g_string_replace(text, old, replacement, 0), >, 0);
    return ck_pass_plan_parse(g_strdelimit(text->str, "'", '"'), temporary);
}

static const CkPassStep *step(const CkPassPlan *plan, guint index)
{
    return &g_array_index(plan->steps, CkPassStep, index);
}

static void test_plan(void)
{
    g_autoptr(CkPassPlan) plan = parse_with("a.o", "a.o", "/t");
    const uint64_t needs[] = {0, 1, 0, 4, 2 | 8, 0};
    g_assert_cmpuint(plan->steps->len, ==, G_N_ELEMENTS(needs));
    for (guint i = 0; i < G_N_ELEMENTS(needs); i++)
        g_assert_cmpuint(step(plan, i)->needs, ==, needs[i]);
    g_assert_cmpstr(ck_pass_step_value(step(plan, 0), "hip"), ==, "a $\\.hip");
    g_assert_true(g_str_has_prefix(plan->warnings->str, "clang++: warning: -lm"));

    g_assert_false(ck_pass_plan_take_unit_id(
        plan, " \"/b/clang\" \"-cc1\" \"-fcuda-is-other\" \"-cuid=bb\" \"-o\""));
    g_assert_true(ck_pass_plan_take_unit_id(
        plan, " \"/b/clang\" \"-cc1\" \"-fcuda-is-device\" \"-cuid=bb\" \"-o\""));
    for (guint i = 0; i < plan->steps->len; i++)
        g_assert_true(ck_strings_contain(step(plan, i)->arguments, "-cuid=bb") ==
                      step(plan, i)->is_pass);
}

static void test_plans_not_understood(void)
{
    static const char *const changes[][2] = {
        {"Target:", "hipcc-cmd:"},
        {"warning:", "error:"},
        {"'/b/lld'", "'/b/ptxas'"},
        {"'/b/lld'", "'lld'"},
        {"'hip'", "'cuda'"},
        {"'-emit-obj'", "'-emit-llvm-bc'"},
        {"'-emit-obj'", "'-emit-obj' '-stack-usage-file' 'a.su'"},
        {"'-emit-obj'", "'-emit-obj' '-split-dwarf-output' 'a.dwo'"},
        {"'-emit-obj'", "'-emit-obj' '-dwarf-debug-flags' 'clang -### a.hip'"},
        {"'-emit-obj'", "'-emit-obj' '-include' '/t/1.o'"},
        {"'-emit-obj'", "'-emit-obj' '-v'"},
        {"/t/2.o'", "2.o'"},
        {" '-input=/t/2.out'", ""},
        {"gpubinary' '/t/fb'", "gpubinary' '/t/other'"},
        {"'a.hip'\n", "'a.hip\n"},
        {"'a.hip'\n", "'-'\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        g_assert_null(parse_with(changes[i][0], changes[i][1], "/t"));
}

static void test_damaged_text(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    for (int round = 0; round < 300; round++) {
        g_autofree char *text = g_strdelimit(g_strdup(two_gpus), "'", '"');
        for (int i = g_rand_int_range(random, 1, 4); i > 0; i--)
            text[g_rand_int_range(random, 0, sizeof two_gpus - 1)] =
                "\"\\ \n:x"[g_rand_int_range(random, 0, 7)];
        g_autoptr(CkPassPlan) plan = ck_pass_plan_parse(text, "/t");
        for (guint i = 0; plan && i < plan->steps->len; i++)
            g_assert_cmpuint(step(plan, i)->needs >> i, ==, 0);
        g_autoptr(GPtrArray) arguments = g_ptr_array_new();
        g_autofree char *depfile = ck_depfile_add_headers(text, text, arguments);
        g_assert_true(!depfile || strlen(depfile) > strlen(text));
    }
}

static void write_script(const char *name, const char *body)
{
    g_autofree char *text = g_strconcat("#!/bin/sh\n", body, "\n", NULL);
    g_assert_true(ck_file_write(name, text, -1, NULL));
    g_assert_cmpint(g_chmod(name, 0755), ==, 0);
}

/* `host` is shell text that makes the object $7 from the bundle $4. Returns the object, or NULL if
 * the file was left to the driver. */
static char *run_with_host(const char *host)
{
    g_autofree char *temporary = g_dir_make_tmp("ck-test-XXXXXX", NULL);
    g_autofree char *clang = g_strconcat("[ $2 = -emit-obj ] || exit 0\n", host, NULL);
    write_script("clang", clang);
    write_script("lld", "");
    write_script("clang-offload-bundler", "echo device code >${3#*=}");
    g_autoptr(GString) text = g_string_new(strstr(two_gpus, " '/b/"));
    g_string_replace(text, "'/b/", "'/proc/self/cwd/", 0);
    g_autofree char *folder = g_strconcat(temporary, "/", NULL);
    g_string_replace(text, "/t/", folder, 0);
    g_autoptr(CkPassPlan) plan = ck_pass_plan_parse(g_strdelimit(text->str, "'", '"'), temporary);
    g_autoptr(GPtrArray) environment = ck_strings_new();
    CkLoan loan = {.link = -1, .cores = 3};
    int status = -1;
    g_unlink("a.o");
    const bool compiled = ck_passes_run(plan, environment, temporary, &loan, &status);
    ck_remove_temporary(temporary);
    g_assert_false(ck_is_file("a.o.ck-part"));
    g_assert_true(ck_is_file("a.o") == compiled);
    return compiled && status == 0 ? ck_file_read("a.o", CK_MIB, NULL, NULL) : NULL;
}

static void test_object_is_checked(void)
{
    static const char *const hosts[][2] = {
        {"cat $4 >$7", "device code\n"},
        {"cat $4 >/dev/null; cat $4 >$7", "device code\n"},
        {"echo no kernel >$7", "no kernel\n"},
        {"head -c 6 $4 >$7", NULL},
        {"echo an empty .hip_fatbin >$7", NULL},
        {"echo $4 is not a regular file >&2; exit 1", NULL},
        {"rm $4; exec tail -f /dev/null", NULL},
        {"echo half >$7; kill -KILL $$", NULL},
    };
    signal(SIGPIPE, SIG_IGN);
    ck_signals_hold();
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        g_autofree char *object = run_with_host(hosts[i][0]);
        g_assert_cmpstr(object, ==, hosts[i][1]);
    }
    ck_signals_release();
}

static void test_only_plain_scripts_are_asked(void)
{
    static const struct {
        const char *body;
        bool is_asked;
    } scripts[] = {
        {"exec CLANG \"$@\"", true},
        {"# a; b\nset -eu\n\nexport A=$B:/c\nD=1 E= exec \"CLANG\" -O2 \"$@\"\n", true},
        {"CLANG \"$@\"", false},
        {"exec CLANG -O2 \\\n    \"$@\"\n", true},
        {"# a \\\ndate\nexec CLANG \"$@\"", false},
        {"date\nexec CLANG \"$@\"", false},
        {"A=1 date\nexec CLANG \"$@\"", false},
        {"A=1\tdate\nexec CLANG \"$@\"", false},
        {"A=$(date) exec CLANG \"$@\"", false},
        {"exec CLANG \"$@\" 2>>log", false},
        {"exec /usr/bin/env CLANG \"$@\"", false},
    };
    g_autofree char *clang = g_canonicalize_filename("clang-19", NULL);
    g_assert_true(ck_file_write(clang, "\177ELF", -1, NULL));
    g_assert_cmpint(g_chmod(clang, 0755), ==, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        g_autoptr(GString) body = g_string_new(scripts[i].body);
        g_string_replace(body, "CLANG", clang, 0);
        write_script("hipcc", body->str);
        g_autofree char *compiler = ck_passes_find_compiler("./hipcc");
        g_assert_cmpint(compiler != NULL, ==, scripts[i].is_asked);
    }
}

static void test_depfile(void)
{
    static const char *const files[] = {"host.h", "z.h", "a $#.h", "real/up.h", "real/deep/x.h"};
    g_assert_true(ck_dir_make("real/deep", NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_assert_true(ck_file_write(files[i], "", -1, NULL));
    g_assert_cmpint(symlink("real/deep", "link"), ==, 0);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autofree char *merged = ck_depfile_add_headers(
        "a\\ b.o: /s/a.hip \\\n  host.h\n\nhost.h:\n",
        "./z.h\n./host.h\n<built-in>\ngone.h\na $#.h\nz.h\nlink/../up.h\n", none);
    g_autofree char *up = ck_path_resolve("real/up.h", NULL);
    g_autofree char *expected =
        g_strdup_printf("a\\ b.o: /s/a.hip \\\n  host.h \\\n  %s \\\n"
                        "  a\\ $$\\#.h \\\n  z.h \\\n  /./s/a.hip\n\nhost.h:\n",
                        up);
    g_assert_cmpstr(merged, ==, expected);
    g_assert_null(ck_depfile_add_headers("", "z.h\n", none));
}

static void test_probed_files(void)
{
    static const char *const files[] = {"data/far.bin", "inc/near.bin", "inc/probed.h",
                                        "inc/table.bin"};
    g_assert_true(ck_dir_make("data", NULL) && ck_dir_make("inc", NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_assert_true(ck_file_write(files[i], "", -1, NULL));
    g_assert_true(ck_file_write("k #.hip",
                                "#if __has_include (<probed.h>) || __has_include(\"no.h\")\n"
                                "# embed <far.bin>\nasm(\".incbin \\\"table.bin\\\"\");\n",
                                -1, NULL));
    g_assert_true(
        ck_file_write("inc/a.h", "// # embed the table\n#embed \"near.bin\" limit(1)", -1, NULL));
    g_assert_true(ck_dir_make("build", NULL) && chdir("build") == 0);
    g_autoptr(CkProc) clang =
        ck_proc_new("clang", "-isystem", "../inc", "--embed-dir=../data", "-I.", "-c", NULL);
    static const char depfile[] = "k.o: ../k\\ \\#.hip ../inc/a.h\n";
    g_autofree char *merged = ck_depfile_add_headers(depfile, "../inc/a.h\n", clang->argv);
    g_assert_cmpstr(
        merged, ==,
        "k.o: ../k\\ \\#.hip ../inc/a.h \\\n  ../data/far.bin \\\n  ../inc/near.bin \\\n"
        "  ../inc/probed.h \\\n  ../inc/table.bin \\\n  ./../k\\ \\#.hip\n");
    g_autoptr(GPtrArray) inputs = ck_depfile_inputs(depfile);
    g_autofree char *listed = ck_strings_join(inputs, "|");
    g_assert_cmpstr(listed, ==, "../k #.hip|../inc/a.h");

    static const char *const unknowns[] = {"#embed TABLE\n", "#embed <generated.bin>\n"};
    g_assert_true(ck_file_write("generated.bin", "", -1, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(unknowns); i++) {
        g_assert_true(ck_file_write("../inc/a.h", unknowns[i], -1, NULL));
        g_autofree char *incomplete =
            ck_depfile_add_headers("k.o: k.hip\n", "../inc/a.h\n", clang->argv);
        g_assert_cmpstr(incomplete, ==, "k.o: k.hip \\\n  ../inc/a.h\n");
    }
    g_assert_cmpint(chdir(".."), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *folder = g_dir_make_tmp("ck-test-XXXXXX", NULL);
    g_assert_cmpint(chdir(folder), ==, 0);
    g_test_add_func("/passes/plan", test_plan);
    g_test_add_func("/passes/not-understood", test_plans_not_understood);
    g_test_add_func("/passes/damaged-text", test_damaged_text);
    g_test_add_func("/passes/object-is-checked", test_object_is_checked);
    g_test_add_func("/passes/scripts", test_only_plain_scripts_are_asked);
    g_test_add_func("/passes/depfile", test_depfile);
    g_test_add_func("/passes/probed-files", test_probed_files);
    const int result = g_test_run();
    ck_remove_temporary(folder);
    return result;
}
