#include "graph/absent.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "graph/file_kinds.h"
#include "project/git.h"
#include "tree/cmake_output.h"

#define MOST_LOG_BYTES (64 * CK_MIB)
#define BETWEEN_WORDS " \t\r\"'`():,;/"
enum {
    MOST_QUOTED_LINES = 3
};

/* As "PATH:LINE", or NULL. Adds the sources on that line to `sources`. */
static char *find_definition(const CkTree *tree, const char *name, GPtrArray *sources)
{
    g_autoptr(CkProc) git =
        ck_git_command(tree->root, "grep", "-znwF", "--no-color", "--no-column", "--no-full-name",
                       "-e", name, "--", "*CMakeLists.txt", "*.cmake", NULL);
    g_autofree char *matches = ck_proc_capture(git, NULL);
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strconcat(
        "^\\s*(?i:\\w*add_\\w*(executable|library|target|gtest|example)\\w*)\\s*\\(\\s*", escaped,
        "(?![^\\s)])", NULL);
    /* Each match is "PATH\0LINE\0TEXT\n". */
    for (char *rest = matches; rest && *rest;) {
        const char *file = rest;
        const char *number = file + strlen(file) + 1;
        rest = strchr(number, '\0') + 1;
        const char *text = strsep(&rest, "\n");
        if (!g_regex_match_simple(pattern, text, G_REGEX_RAW, 0))
            continue;
        g_auto(GStrv) words = ck_split_list(text, BETWEEN_WORDS);
        for (size_t i = 0; words[i]; i++)
            if (ck_file_is_source(words[i]))
                ck_strings_add_once(sources, words[i]);
        g_autofree char *path = g_build_filename(tree->root, file, NULL);
        g_autofree char *shown = ck_path_display(path);
        return g_strconcat(shown, ":", number, NULL);
    }
    return NULL;
}

static bool tells_of_leaving_out(const char *line, const GPtrArray *subjects)
{
    g_auto(GStrv) words = ck_split_list(line, BETWEEN_WORDS);
    bool names_one = false;
    for (size_t i = 0; words[i]; i++) {
        if (g_str_has_suffix(words[i], "."))
            *strrchr(words[i], '.') = '\0';
        names_one |= ck_strings_contain(subjects, words[i]);
    }
    return names_one && g_regex_match_simple("skip|remov|disabl|exclud|omit|ignor|drop|waiv|"
                                             "unsupported|requires|needs|\\bnot\\b|\\bonly\\b",
                                             line, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* NULL once CMake has run without ck's listening. */
static char *read_log(const CkTree *tree)
{
    g_autofree char *log = g_build_filename(tree->dir, CK_TREE_CONFIGURE_LOG, NULL);
    g_autofree char *manifest = g_build_filename(tree->dir, "build.ninja", NULL);
    struct stat logged;
    struct stat generated;
    if (stat(log, &logged) != 0 || stat(manifest, &generated) != 0 ||
        logged.st_mtime < generated.st_mtime)
        return NULL;
    return ck_file_read_text(log, MOST_LOG_BYTES, NULL);
}

static GPtrArray *find_remarks(const CkTree *tree, const GPtrArray *subjects)
{
    GPtrArray *remarks = ck_strings_new();
    g_autofree char *log = read_log(tree);
    for (char *rest = log; rest && remarks->len < MOST_QUOTED_LINES;) {
        const char *line = g_strstrip(strsep(&rest, "\n"));
        if (tells_of_leaving_out(line, subjects))
            ck_strings_add_once(remarks, line + (g_str_has_prefix(line, "-- ") ? 3 : 0));
    }
    return remarks;
}

bool ck_absent_target_explain(const CkTree *tree, const char *name, GError **error)
{
    g_autoptr(GPtrArray) subjects = ck_strings_new();
    g_ptr_array_add(subjects, g_strdup(name));
    g_autofree char *place = tree->root && *name ? find_definition(tree, name, subjects) : NULL;
    g_autoptr(GPtrArray) remarks = find_remarks(tree, subjects);
    if (place)
        ck_error_hint(error, "%s adds it, but not in this configuration.", place);
    for (guint i = 0; i < remarks->len; i++)
        ck_error_hint(error, "CMake said: %s", (const char *)remarks->pdata[i]);
    return place != NULL;
}
