#include "tree/commands.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

enum {
    MAX_FILES = 64,
    MAX_LINE_BYTES = 1024 * 1024,
    MAX_RESPONSE_FILES = 1024,
    MAX_NAMED_FILE_BYTES = 16 * 1024 * 1024,
};

typedef struct {
    char *language;
    bool is_hipcc;
    bool names_gpu;
} Rule;

typedef struct {
    CkCommands *commands;
    const char *dir;
    unsigned files;
    GHashTable *rules;          /* name -> Rule, of those that compile */
    Rule *rule;                 /* the one being defined */
    const Rule *step_rule;      /* that of the step being read, until its flags are */
    char *source;               /* the step's */
    GHashTable *seen_flags;     /* text -> FlagFacts */
    GHashTable *response_files; /* name -> FlagFacts */
    GPtrArray *hipcc_sources;   /* that hipcc compiles for its default GPU */
} Reader;

typedef enum {
    NAMES_GPU = 1 << 0,
    IS_GPU_CODE = 1 << 1,
    WAS_READ = 1 << 2,
} FlagFacts;

static void add_nvidia(GPtrArray *gpus, const char *number, bool has_ptx)
{
    g_autofree char *real = g_strconcat(number, "-real", NULL);
    guint index = 0;
    if (has_ptx && g_ptr_array_find_with_equal_func(gpus, real, g_str_equal, &index))
        g_ptr_array_remove_index(gpus, index);
    if (!ck_strings_contain(gpus, number))
        ck_strings_add_once(gpus, has_ptx ? number : real);
}

static const char *nvidia_number(const char *name)
{
    static const char *const prefixes[] = {"sm_", "compute_", "lto_", "cc"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]) && g_ascii_isdigit(name[strlen(prefixes[i])]))
            return name + strlen(prefixes[i]);
    return NULL;
}

/* `value` is as "gfx90a,gfx942", "sm_90" or "arch=compute_90,code=[compute_90,sm_90]". */
static bool add_option(CkCommands *commands, const char *option, const char *value)
{
    static const char *const unnumbered[] = {"native", "all", "all-major", NULL};
    const bool is_cpu_option = g_str_has_prefix(option, "-m");
    const char *code = strstr(value, "code=");
    g_auto(GStrv) names = ck_split_list(code ? code : value, "=,[]");
    bool found = false;
    for (size_t i = 0; names[i]; i++) {
        const char *name = names[i];
        const char *number = nvidia_number(name);
        if (g_str_has_prefix(name, "gfx") || g_str_equal(name, "amdgcnspirv"))
            ck_strings_add_once(commands->gpus[CK_VENDOR_AMD], name);
        else if (number)
            add_nvidia(commands->gpus[CK_VENDOR_NVIDIA], number, !code || *name == 'c');
        else if (!is_cpu_option && g_strv_contains(unnumbered, name))
            ck_strings_add_once(
                commands->gpus[strstr(option, "offload") ? CK_VENDOR_AMD : CK_VENDOR_NVIDIA], name);
        else
            continue;
        found = true;
    }
    return found;
}

/* NULL for a file that is not there, as one that the build has yet to make. */
static char *read_named_file(const Reader *reader, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, reader->dir);
    return ck_is_file(path) ? ck_file_read(path, MAX_NAMED_FILE_BYTES, NULL, NULL) : NULL;
}

static FlagFacts read_options(Reader *reader, const char *text);

static FlagFacts read_response_file(Reader *reader, const char *name)
{
    g_autofree char *text = g_hash_table_size(reader->response_files) < MAX_RESPONSE_FILES &&
                                    !g_hash_table_contains(reader->response_files, name)
                                ? read_named_file(reader, name)
                                : NULL;
    if (text) {
        /* Entered first, since a file may name itself. */
        g_hash_table_insert(reader->response_files, g_strdup(name), NULL);
        const FlagFacts facts = read_options(reader, text);
        g_hash_table_insert(reader->response_files, g_strdup(name), GUINT_TO_POINTER(facts));
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(reader->response_files, name));
}

static FlagFacts read_options(Reader *reader, const char *text)
{
    CkCommands *commands = reader->commands;
    static const char *const options[] = {"--offload-arch",
                                          "--amdgpu-target",
                                          "--cuda-gpu-arch",
                                          "-arch",
                                          "--gpu-architecture",
                                          "-gencode",
                                          "--generate-code",
                                          "-gpu",
                                          "-march",
                                          "-mcpu",
                                          NULL};
    g_autoptr(GString) unquoted = g_string_new(NULL);
    for (const char *p = text; *p; p++)
        if (!strchr("\"'\\", *p))
            g_string_append_c(unquoted, *p);
    g_auto(GStrv) arguments = ck_split_list(unquoted->str, " ;\t\r\n");
    FlagFacts facts = WAS_READ;
    for (size_t i = 0; arguments[i]; i++) {
        char *argument = arguments[i];
        const char *next = arguments[i + 1] ? arguments[i + 1] : "";
        if (*argument == '@')
            facts |= read_response_file(reader, argument + 1);
        if (*argument != '-')
            continue;
        if (argument[1] == 'x') {
            const char *language = argument[2] ? argument + 2 : next;
            if (g_str_equal(language, "hip") || g_str_has_prefix(language, "cu"))
                facts |= IS_GPU_CODE;
            commands->names_gpu_language |= (facts & IS_GPU_CODE) != 0;
        }
        if (argument[1] == 'O' ||
            (argument[1] == 'g' && (!argument[2] || g_ascii_isdigit(argument[2]))))
            commands->has_type_flags = true;
        char *equals = strchr(argument, '=');
        if (equals)
            *equals = '\0';
        const char *value = equals ? equals + 1 : next;
        if (g_str_equal(argument, "--options-file") || g_str_equal(argument, "-optf"))
            facts |= read_response_file(reader, value);
        else if (g_strv_contains(options, argument) && add_option(commands, argument, value))
            facts |= NAMES_GPU;
    }
    return facts;
}

/* Takes out ninja's escapes, and its variables, which in a rule stand for launchers. */
static char *unescape(const char *text)
{
    GString *plain = g_string_new(NULL);
    for (const char *p = text; *p; p++) {
        if (*p == '$' && p[1] == '{' && strchr(p, '}'))
            p = strchr(p, '}');
        else
            g_string_append_c(plain, *p == '$' && p[1] ? *++p : *p);
    }
    return g_string_free(plain, FALSE);
}

/* "LAUNCHER... COMPILER OPTION... $DEFINES ..." */
static void read_rule_command(Reader *reader, const char *command)
{
    const char *end = strstr(command, " $DEFINES");
    if (!end)
        end = strstr(command, " @$RSP_FILE");
    g_autofree char *escaped = g_strndup(command, end ? (size_t)(end - command) : 0);
    g_autofree char *front = unescape(escaped);
    g_auto(GStrv) arguments = NULL;
    int count = 0;
    if (!g_shell_parse_argv(front, &count, &arguments, NULL))
        return;
    while (count > 1 && (*arguments[count - 1] == '-' || !strchr(arguments[count - 1], '/')) &&
           !ck_is_installed(arguments[count - 1]))
        count--;
    const char *compiler = arguments[count - 1];
    reader->rule->is_hipcc = g_str_has_suffix(compiler, "hipcc");
    reader->rule->names_gpu = read_options(reader, front) & NAMES_GPU;
    if (!g_hash_table_contains(reader->commands->compilers, reader->rule->language))
        g_hash_table_insert(reader->commands->compilers, g_strdup(reader->rule->language),
                            g_strdup(compiler));
}

static void read_rule(Reader *reader, const char *name)
{
    const char *marker = strstr(name, "_COMPILER__");
    if (!marker)
        return;
    reader->rule = g_new0(Rule, 1);
    reader->rule->language = g_strndup(name, (size_t)(marker - name));
    g_hash_table_replace(reader->rules, g_strdup(name), reader->rule);
}

static void free_rule(gpointer rule)
{
    g_free(((Rule *)rule)->language);
    g_free(rule);
}

/* "OUTPUT: RULE SOURCE ..." */
static void read_step(Reader *reader, const char *text)
{
    const char *marker = strstr(text, "_COMPILER__");
    const char *blank = marker ? memrchr(text, ' ', (size_t)(marker - text)) : NULL;
    if (!blank)
        return;
    g_autofree char *name = g_strndup(blank + 1, strcspn(blank + 1, " "));
    reader->step_rule = g_hash_table_lookup(reader->rules, name);
    const char *source = blank + 1 + strlen(name);
    source += *source == ' ';
    size_t length = 0;
    while (source[length] && source[length] != ' ')
        length += source[length] == '$' && source[length + 1] ? 2 : 1;
    g_free(reader->source);
    reader->source = g_strndup(source, length);
}

/* A step without flags has no line for them, so its end gives "". */
static void read_flags(Reader *reader, const char *flags)
{
    const Rule *rule = g_steal_pointer(&reader->step_rule);
    if (!rule)
        return;
    FlagFacts facts = GPOINTER_TO_UINT(g_hash_table_lookup(reader->seen_flags, flags));
    if (!facts) {
        facts = read_options(reader, flags);
        g_hash_table_insert(reader->seen_flags, g_strdup(flags), GUINT_TO_POINTER(facts));
    }
    if ((facts & NAMES_GPU) || rule->names_gpu || reader->commands->default_gpu_flags)
        return;
    if ((facts & IS_GPU_CODE) || g_str_equal(rule->language, "HIP") ||
        g_str_equal(rule->language, "CUDA"))
        reader->commands->default_gpu_flags = g_strconcat("CMAKE_", rule->language, "_FLAGS", NULL);
    else if (rule->is_hipcc)
        g_ptr_array_add(reader->hipcc_sources, unescape(reader->source));
}

static const char *after(const char *line, const char *prefix)
{
    return g_str_has_prefix(line, prefix) ? line + strlen(prefix) : NULL;
}

/* The old FindCUDA and FindHIP modules compile each source through a script, which has the flags.
 */
static void read_module_script(Reader *reader, const char *command)
{
    g_autofree char *plain = unescape(command);
    g_auto(GStrv) arguments = NULL;
    if (!g_shell_parse_argv(plain, NULL, &arguments, NULL))
        return;
    size_t at = 0;
    while (arguments[at] && !g_str_equal(arguments[at], "-P"))
        at++;
    g_autofree char *script =
        arguments[at] && arguments[at + 1] ? read_named_file(reader, arguments[at + 1]) : NULL;
    if (!script || strstr(script, "\nset(host_flag \"TRUE\")"))
        return;
    const char *variable = strstr(script, "\nset(CUDA_NVCC_FLAGS ")   ? "CUDA_NVCC_FLAGS"
                           : strstr(script, "\nset(HIP_HIPCC_FLAGS ") ? "HIP_HIPCC_FLAGS"
                                                                      : NULL;
    FlagFacts facts = 0;
    for (char *rest = script; variable && rest;) {
        char *line = strsep(&rest, "\n");
        if (after(line, "set(CUDA_NVCC_FLAGS") || after(line, "set(HIP_"))
            facts |= read_options(reader, g_strdelimit(line, ")", ' '));
    }
    if (!(facts & NAMES_GPU) && !reader->commands->default_gpu_flags)
        reader->commands->default_gpu_flags = g_strdup(variable);
}

static void read_custom_command(Reader *reader, const char *command)
{
    if (strstr(command, " -D generated_file:STRING="))
        read_module_script(reader, command);
    else if (strstr(command, "gfx") || strstr(command, "sm_"))
        read_options(reader, command);
}

static void read_file(Reader *reader, const char *name);

static void read_line(Reader *reader, const char *line)
{
    if (*line != ' ') {
        read_flags(reader, "");
        reader->rule = NULL;
    }
    if (after(line, "build "))
        read_step(reader, line);
    else if (after(line, "  FLAGS = "))
        read_flags(reader, after(line, "  FLAGS = "));
    else if (after(line, "  COMMAND = "))
        read_custom_command(reader, after(line, "  COMMAND = "));
    else if (after(line, "rule "))
        read_rule(reader, after(line, "rule "));
    else if (after(line, "  command = ") && reader->rule)
        read_rule_command(reader, after(line, "  command = "));
    else if (after(line, "include "))
        read_file(reader, after(line, "include "));
}

/* CMake never continues a line. The longest are the inputs of steps that compile nothing. */
static void read_file(Reader *reader, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, reader->dir);
    if (++reader->files > MAX_FILES || !ck_is_file(path))
        return;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    const char *text = file ? g_mapped_file_get_contents(file) : NULL;
    const size_t size = text ? g_mapped_file_get_length(file) : 0;
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t at = 0; at < size;) {
        const char *end = memchr(text + at, '\n', size - at);
        const size_t length = end ? (size_t)(end - text) - at : size - at;
        g_string_truncate(line, 0);
        g_string_append_len(line, text + at, (gssize)MIN(length, MAX_LINE_BYTES));
        read_line(reader, line->str);
        at += length + 1;
    }
    read_line(reader, "");
}

/* hipcc takes all C++ for HIP, so its command is the same whether or not there is a kernel. */
static bool has_hip_source(const Reader *reader)
{
    for (guint i = 0; i < reader->hipcc_sources->len; i++) {
        g_autofree char *text = read_named_file(reader, reader->hipcc_sources->pdata[i]);
        if (text &&
            (strstr(text, "__global__") || strstr(text, "<<<") || strstr(text, "hipLaunchKernel")))
            return true;
    }
    return false;
}

static int by_number(gconstpointer a, gconstpointer b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

CkCommands *ck_commands_read(const CkTree *tree)
{
    CkCommands *commands = g_new(CkCommands, 1);
    *commands = (CkCommands){
        .gpus = {ck_strings_new(), ck_strings_new()},
        .compilers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_autoptr(GHashTable) rules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_rule);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) sources = ck_strings_new();
    Reader reader = {commands,
                     tree->dir,
                     .rules = rules,
                     .seen_flags = seen,
                     .response_files = files,
                     .hipcc_sources = sources};
    read_file(&reader, "build.ninja");
    g_free(reader.source);
    if (!ck_commands_have_gpu_code(commands) && has_hip_source(&reader))
        commands->default_gpu_flags = g_strdup("CMAKE_CXX_FLAGS");
    g_ptr_array_sort(commands->gpus[CK_VENDOR_NVIDIA], by_number);
    return commands;
}

void ck_commands_free(CkCommands *commands)
{
    g_ptr_array_unref(commands->gpus[CK_VENDOR_AMD]);
    g_ptr_array_unref(commands->gpus[CK_VENDOR_NVIDIA]);
    g_free(commands->default_gpu_flags);
    g_hash_table_unref(commands->compilers);
    g_free(commands);
}

bool ck_commands_have_gpu_code(const CkCommands *commands)
{
    return commands->gpus[CK_VENDOR_AMD]->len > 0 || commands->gpus[CK_VENDOR_NVIDIA]->len > 0 ||
           commands->default_gpu_flags;
}

char *ck_commands_describe_gpus(const CkCommands *commands)
{
    g_autoptr(GPtrArray) names = ck_strings_new();
    for (CkVendor vendor = CK_VENDOR_AMD; vendor <= CK_VENDOR_NVIDIA; vendor++) {
        for (guint i = 0; i < commands->gpus[vendor]->len; i++) {
            const char *name = commands->gpus[vendor]->pdata[i];
            g_ptr_array_add(names, g_ascii_isdigit(*name)
                                       ? g_strdup_printf("sm_%.*s", (int)strcspn(name, "-"), name)
                                       : g_strdup(name));
        }
    }
    if (commands->default_gpu_flags)
        g_ptr_array_add(names, g_strdup("the compiler's default GPU"));
    return ck_strings_join(names, ", ");
}
