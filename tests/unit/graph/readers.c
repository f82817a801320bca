#include "base/file.h"
#include "base/text.h"
#include "graph/deps_log.h"
#include "graph/flags.h"
#include "graph/reach.h"
#include "source/includes.h"
#include "tree/architectures.h"
#include "tree/presets.h"

#include <unistd.h>

static char *scratch;

static void put(const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    g_assert_true(ck_file_write(path, text, -1, NULL));
}

static void grow(const char *name, uint64_t size)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    g_assert_cmpint(truncate(path, (off_t)size), ==, 0);
}

static void assert_presets_refused(const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(ck_presets_load(scratch, &error));
    if (!strstr(error->message, cause))
        g_error("'%s' lacks '%s'", error->message, cause);
}

static void put_presets(const char *list)
{
    g_autofree char *text = g_strdup_printf("{'configurePresets': [%s]}", list);
    put("CMakePresets.json", g_strdelimit(text, "'", '"'));
}

static void test_preset_values(void)
{
    put_presets("{'name': 'base', 'hidden': true, 'environment': {'A': 'x', 'B': '$env{A}y'},"
                " 'cacheVariables': {'V': {'value': '$env{B}${dollar}'}, 'GONE': '1'},"
                " 'condition': {'type': 'notMatches', 'string': '${presetName}', 'regex': '^no'}},"
                "{'name': 'yes', 'inherits': 'base', 'cacheVariables': {'GONE': null}},"
                "{'name': 'not', 'inherits': 'base'}");
    g_autoptr(GPtrArray) presets = ck_presets_load(scratch, NULL);
    g_assert_cmpuint(presets->len, ==, 1);
    const CkPreset *preset = presets->pdata[0];
    g_assert_cmpstr(g_hash_table_lookup(preset->variables, "V"), ==, "xy$");
    g_assert_false(g_hash_table_contains(preset->variables, "GONE"));
}

static void test_preset_limits(void)
{
    put_presets("{'name': 'a', 'inherits': 'b'}, {'name': 'b', 'inherits': 'a'}");
    assert_presets_refused("inherits from itself");
    put_presets("{'name': 'a', 'environment': {'A': '$env{A}$env{A}'}}");
    assert_presets_refused("in a circle");
    g_autoptr(GString) chain = g_string_new("{'name': 'p0'}");
    for (int i = 1; i <= CK_PRESETS_MAX_DEPTH + 1; i++)
        g_string_append_printf(chain, ", {'name': 'p%d', 'inherits': 'p%d'}", i, i - 1);
    put_presets(chain->str);
    assert_presets_refused("more than 64 levels");
    for (int i = 0; i <= CK_PRESETS_MAX_FILES; i++) {
        g_autofree char *name = i ? g_strdup_printf("%d.json", i) : g_strdup("CMakePresets.json");
        g_autofree char *text = g_strdup_printf("{\"include\": [\"%d.json\"]}", i + 1);
        put(name, text);
    }
    assert_presets_refused("at most 256 files");
    grow("CMakePresets.json", CK_PRESETS_MAX_FILE_BYTES + 1);
    assert_presets_refused("larger than the limit");
}

static char *random_name(GRand *random)
{
    static const char letters[] = "ab $:#\\=\xc3\xa9";
    GString *name = g_string_new("n");
    for (int i = g_rand_int_range(random, 0, 12); i > 0; i--)
        g_string_append_c(name, letters[g_rand_int_range(random, 0, sizeof letters - 1)]);
    return g_string_free(name, FALSE);
}

static void append_path(GString *text, const char *path, GRand *random)
{
    static const char *const starts[] = {" ", " ${top}", " $\n    ./", " /b/x/../"};
    g_string_append(text, starts[g_rand_int_range(random, 0, G_N_ELEMENTS(starts))]);
    for (; *path; path++)
        g_string_append_printf(text, "%s%c", strchr(" $:", *path) ? "$" : "", *path);
}

static void test_manifest_paths_survive_any_spelling(void)
{
    for (guint32 seed = 0; seed < 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        static const char *const before[] = {"build", ": C_COMPILER__x", " |", " ||"};
        g_autoptr(GPtrArray) names = ck_strings_new();
        g_autoptr(GString) text = g_string_new("top = /b/\n");
        for (size_t i = 0; i < G_N_ELEMENTS(before); i++) {
            g_ptr_array_add(names, random_name(random));
            g_string_append(text, before[i]);
            append_path(text, names->pdata[i], random);
        }
        g_string_append(text, "\n  FLAGS = -O2 -Xclang -include -Xclang \"p h.h\" -isystem /s\n");
        g_autoptr(CkManifest) manifest = ck_manifest_parse("/b", text->str, text->len, NULL);
        g_auto(CkStepInputs) step = {0};
        ck_manifest_read_step(manifest, ck_manifest_node(manifest, names->pdata[0])->step, &step);
        g_assert_true(step.compiles && step.inputs->len == 2 && step.order_only->len == 1);
        g_assert_cmpstr(((CkNode *)step.inputs->pdata[0])->path, ==, names->pdata[1]);
        g_assert_cmpstr(((CkNode *)step.inputs->pdata[1])->path, ==, names->pdata[2]);
        g_assert_cmpstr(((CkNode *)step.order_only->pdata[0])->path, ==, names->pdata[3]);
        g_assert_cmpstr(step.forced_includes->pdata[0], ==, "p h.h");
        g_assert_cmpstr(ck_manifest_include_dirs(manifest)->pdata[0], ==, "/s");
    }
}

static void test_commands_and_response_files(void)
{
    put("build.ninja", "rule C_COMPILER__x\n  command = cc $FLAGS ${MORE} -c $in\n"
                       "build a.o: C_COMPILER__x a.c\n  FLAGS = @a.rsp\n  MORE = $$x\n"
                       "build b.o: C_COMPILER__x b.c\n  FLAGS = --options-file huge.rsp\n");
    put("a.rsp", "-DA=1 @a.rsp\n-I 'my dir'\n");
    put("huge.rsp", "");
    grow("huge.rsp", CK_RESPONSE_FILE_MAX_BYTES + 1);
    g_autoptr(CkManifest) manifest = ck_manifest_load(scratch, NULL);
    const CkStep *step = ck_manifest_node(manifest, "a.o")->step;
    g_autofree char *command = ck_manifest_command(manifest, step);
    g_assert_cmpstr(command, ==, "cc @a.rsp $x -c  ");
    g_assert_cmpstr(ck_manifest_include_dirs(manifest)->pdata[0], ==, "my dir");
    g_auto(CkStepInputs) known = {0};
    ck_manifest_read_step(manifest, step, &known);
    g_assert_cmpstr(((CkNode *)known.inputs->pdata[1])->path, ==, "a.rsp");
    g_assert_cmpstr(known.definitions->pdata[0], ==, "A=1");
    g_auto(CkStepInputs) unknown = {0};
    ck_manifest_read_step(manifest, ck_manifest_node(manifest, "b.o")->step, &unknown);
    g_assert_true(unknown.has_unknown_flags && !known.has_unknown_flags);
}

static void test_manifest_limits(void)
{
    g_autoptr(GError) error = NULL;
    put("build.ninja", "include build.ninja\n");
    g_assert_null(ck_manifest_load(scratch, &error));
    g_assert_error(error, CK_ERROR, CK_ERROR_LIMIT);
    g_clear_error(&error);
    put("build.ninja", "");
    grow("build.ninja", CK_MANIFEST_MAX_BYTES + 1);
    g_assert_null(ck_manifest_load(scratch, &error));
    g_assert_error(error, CK_ERROR, CK_ERROR_LIMIT);
}

static void test_beyond_a_limit_is_a_doubt(void)
{
    g_autoptr(GString) text = g_string_new("build huge.o: C_COMPILER__x huge.c\n");
    for (int i = 0; i < 3000; i++)
        g_string_append_printf(text, "build n%d: phony n%d\n", i, i + 1);
    put("build.ninja", text->str);
    put("huge.c", "");
    grow("huge.c", CK_INCLUDES_MAX_FILE_BYTES + 1);
    put(".ninja_deps", "");
    grow(".ninja_deps", CK_DEPS_LOG_MAX_BYTES + 1);
    g_autoptr(GPtrArray) paths = ck_strings_new();
    const CkChanges changes = {.paths = paths};
    g_autoptr(CkTree) tree = ck_tree_new(scratch, scratch);
    g_autoptr(CkReach) reach = ck_reach_new(tree, &changes, true, NULL);
    g_assert_null(ck_reach_reason(reach, "n2500"));
    g_assert_nonnull(strstr(ck_reach_reason(reach, "n0"), "too deep"));
    g_assert_nonnull(strstr(ck_reach_reason(reach, "huge.o"), "cannot be read"));
}

static void test_cut_deps_log_never_gives_a_short_list(void)
{
    g_autofree char *data = NULL;
    size_t size = 0;
    g_assert_true(g_file_get_contents(CK_SOURCE_DIR "/tests/fuzz/seeds/deps_log/one.bin", &data,
                                      &size, NULL));
    for (size_t length = 0; length <= size; length++) {
        g_autoptr(CkManifest) manifest = ck_manifest_parse("/b", "", 0, NULL);
        g_autoptr(GBytes) bytes = g_bytes_new(data, length);
        g_autoptr(CkDepsLog) log = ck_deps_log_parse(bytes, manifest);
        int64_t mtime = 0;
        g_autoptr(GPtrArray) read =
            ck_deps_log_find(log, ck_manifest_node(manifest, "a.o"), &mtime);
        g_assert_true(length == size ? read && read->len == 1 && mtime == 1 : !read);
    }
}

static void test_includes(void)
{
    static const char *const cases[][2] = {
        {"\xEF\xBB\xBF#include \"a.h\"\r\n\t# include<b/c.h> // x", "\"a.h <b/c.h"},
        {"#include \\\r\n \"a.h\"\n#include_next \"b.h\"", "\"a.h <b.h"},
        {"/*\n# include the rest\n*/ #included\n", ""},
        {"\xEF\xBB\xBF#include NAME", NULL},
        {"#include JOIN(a, b)\n", NULL},
        {"#include /* why */ \"a.h\"\n", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) names = ck_strings_new();
        const bool complete = ck_includes_scan(cases[i][0], strlen(cases[i][0]), names);
        g_autofree char *found = complete ? ck_strings_join(names, " ") : NULL;
        g_assert_cmpstr(found, ==, cases[i][1]);
    }
}

static char *describe_mentions(const char *text)
{
    g_autoptr(CkMentions) mentions = ck_mentions_scan(text);
    g_autofree char *embedded = ck_strings_join(mentions->embedded, ",");
    g_autofree char *probed = ck_strings_join(mentions->probed, ",");
    g_autofree char *strings = ck_strings_join(mentions->strings, ",");
    const bool *can = mentions->can;
    return g_strdup_printf("%s|%s|%s|%d%d%d%d", embedded, probed, strings, can[0], can[1], can[2],
                           can[3]);
}

static void test_mentions(void)
{
    static const char *const cases[][2] = {
        {"\xEF\xBB\xBF# embed <a.bin>\r\n.incbin \"b.co\"\r\n", "a.bin,b.co||b.co|0000"},
        {"#if __has_include(<a.h>) || FMT_HAS_INCLUDE( <b/c.h> )", "|a.h,b/c.h||0000"},
        {"#include \"a.h\"\n// \"b\" system(x)\n/* \"c\" */ '\"' '\\\"' \"d\"", "||d|0000"},
        {"system(\"sync\"); dlopen(\"libm.so\", 1); a.system(x); thrust::system::f();",
         "||sync,libm.so|0000"},
        {"std::system(\"ls \" + x); fs::directory_iterator it{x};", "||ls |1001"},
        {"dlopen(x); nvrtcCreateProgram(x);", "|||0110"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = describe_mentions(cases[i][0]);
        g_assert_cmpstr(found, ==, cases[i][1]);
        /* Cut anywhere, it is still read within its bounds. */
        for (size_t length = 0; length < strlen(cases[i][0]); length++) {
            g_autofree char *start = g_strndup(cases[i][0], length);
            g_autoptr(CkMentions) mentions = ck_mentions_scan(start);
            for (guint j = 0; j < mentions->strings->len; j++)
                g_assert_nonnull(strstr(start, mentions->strings->pdata[j]));
        }
    }
}

static void test_architectures(void)
{
    g_assert_true(ck_architectures_cover("gfx908;gfx90a:xnack+", "gfx90a"));
    g_assert_true(ck_architectures_cover("gfx9-4-generic", "gfx950"));
    g_assert_true(ck_architectures_cover("amdgcnspirv", "gfx1201"));
    g_assert_false(ck_architectures_cover("gfx9-generic;gfx11-generic", "gfx90a"));
    g_assert_true(ck_architectures_cover("all", "sm_90"));
    g_assert_true(ck_architectures_cover("all-major", "sm_86"));
    g_assert_true(ck_architectures_cover("75", "sm_90"));
    g_assert_true(ck_architectures_cover("80-real", "sm_86"));
    g_assert_false(ck_architectures_cover("80-real;90a;120", "sm_100"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch = g_dir_make_tmp("ck-readers-XXXXXX", NULL);
    g_test_add_func("/presets/values", test_preset_values);
    g_test_add_func("/presets/limits", test_preset_limits);
    g_test_add_func("/manifest/commands", test_commands_and_response_files);
    g_test_add_func("/manifest/spellings", test_manifest_paths_survive_any_spelling);
    g_test_add_func("/manifest/limits", test_manifest_limits);
    g_test_add_func("/reach/limits", test_beyond_a_limit_is_a_doubt);
    g_test_add_func("/deps-log/cut", test_cut_deps_log_never_gives_a_short_list);
    g_test_add_func("/includes/forms", test_includes);
    g_test_add_func("/mentions/forms", test_mentions);
    g_test_add_func("/architectures/cover", test_architectures);
    const int status = g_test_run();
    ck_remove_tree(scratch, NULL);
    g_free(scratch);
    return status;
}
