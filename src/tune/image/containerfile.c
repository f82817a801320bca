#include "tune/image/containerfile.h"

#include "base/text.h"
#include "format/json.h"
#include "tune/image/contract.h"

#define SOURCE_DIR "/opt/tensile-source"
#define PYTHON_DIR "/opt/tensile-python"
#define MODULE_LINK PYTHON_DIR "/module"
#define FIND_MODULE "sh " PYTHON_DIR "/module.sh"

const char ck_entry_point_script[] =
    "#!/bin/sh\n"
    "# Tunes the one config in /TaskDir into /ResultDir. Arguments go to Tensile.\n"
    "exec >>" CK_TUNE_LOG_MOUNT "/runlog.log 2>&1\n"
    "found=0\n"
    "for file in " CK_TUNE_TASK_MOUNT "/*.yaml " CK_TUNE_TASK_MOUNT "/*.yml; do\n"
    "    [ -f \"$file\" ] && config=$file && found=$((found + 1))\n"
    "done\n"
    "if [ \"$found\" != 1 ]; then\n"
    "    echo \"run.sh: " CK_TUNE_TASK_MOUNT " must hold exactly one YAML file, not $found\"\n"
    "    exit 2\n"
    "fi\n"
    "cd /Tensile || exit\n"
    "export PYTHONUNBUFFERED=1\n"
    "[ ! -d " MODULE_LINK " ] || export PYTHONPATH=" MODULE_LINK "${PYTHONPATH:+:$PYTHONPATH}\n"
    "exec /Tensile/bin/Tensile \"$config\" " CK_TUNE_RESULT_MOUNT
    " --prebuilt-client=" CK_TUNE_CLIENT " \"$@\"\n";

const char ck_python_install_script[] =
    "# Installs what requirements.txt lists and the base image lacks.\n"
    "set -eu\n"
    "list=" PYTHON_DIR "/requirements.txt\n"
    "grep -q '^[[:space:]]*[^#[:space:]]' \"$list\" || exit 0\n"
    "if ! python3 -m pip --version >/dev/null 2>&1; then\n"
    "    # Bare names that the distribution has installed need no pip.\n"
    "    if python3 -c 'import importlib.metadata as m, sys\n"
    "for line in open(sys.argv[1]):\n"
    "    name = line.split(\"#\")[0].strip()\n"
    "    name and m.version(name)' \"$list\" 2>/dev/null; then\n"
    "        exit 0\n"
    "    elif command -v apt-get >/dev/null; then\n"
    "        apt-get update\n"
    "        DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \\\n"
    "            ca-certificates python3 python3-pip\n"
    "        rm -rf /var/lib/apt/lists/*\n"
    "    elif command -v dnf >/dev/null; then\n"
    "        dnf install -y python3 python3-pip\n"
    "        dnf clean all\n"
    "    else\n"
    "        echo 'The base image needs python3 with pip, or apt-get or dnf to install them.' >&2\n"
    "        exit 1\n"
    "    fi\n"
    "fi\n"
    "PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --no-cache-dir -r \"$list\"\n"
    "python3 -m pip freeze >" PYTHON_DIR "/installed.txt\n";

const char ck_python_module_script[] =
    "# TensileLite imports the compiled module rocisa: one that is installed, or was built here.\n"
    "cd /\n"
    "imports() { python3 -c 'import rocisa; assert rocisa.__file__'; }\n"
    "imports 2>/dev/null && exit\n"
    "find " SOURCE_DIR " -name 'rocisa.*so' -o -name '_rocisa.*so' 2>/dev/null | sort |\n"
    "    while read -r file; do\n"
    "        dir=${file%/*}\n"
    "        case $file in */_rocisa.*) dir=${dir%/*} ;; esac\n"
    "        (export PYTHONPATH=\"$dir\"; imports) && ln -s \"$dir\" " MODULE_LINK " && break\n"
    "    done\n"
    "[ -d " MODULE_LINK " ] && exit\n"
    "echo 'TensileLite needs its module rocisa. Build or install it in --client-build.' >&2\n"
    "exit 1\n";

/* Takes the client from the source tree when the command left exactly one there. TensileLite's
 * stays in its build, where it finds its libraries. */
static const char collect_client[] =
    "RUN set -e; client=" CK_TUNE_CLIENT "; \\\n"
    "    [ -e $client ] || lite=$(find " SOURCE_DIR " -type f -name " CK_TUNE_LITE_CLIENT "); \\\n"
    "    [ ! -f \"$lite\" ] || ln -s \"../..$lite\" $client; \\\n"
    "    [ -e $client ] || found=$(find " SOURCE_DIR " -type f -name tensile_client); \\\n"
    "    [ -e $client ] || cp \"$found\" $client || \\\n"
    "    { echo \"The command must leave the client at $client.\" >&2; exit 1; }; \\\n"
    "    [ -s $client ]; chmod a+rx $client; " FIND_MODULE "\n";

static void append_label(GString *text, const char *name, const char *value)
{
    g_autofree char *printable = ck_printable(value);
    g_autoptr(GString) escaped = g_string_new(printable);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_replace(escaped, "$", "\\$", 0);
    g_string_append_printf(text, " \\\n    %s=\"%s\"", name, escaped->str);
}

static void append_client(GString *text, const char *command)
{
    if (!command) {
        g_string_append(text, "COPY " CK_CONTEXT_CLIENT " " CK_TUNE_CLIENT "\n");
        return;
    }
    /* The exec form of an instruction is JSON. */
    g_autofree char *json =
        ck_json_to_text(&(CkJson){.type = CK_JSON_STRING, .text = (char *)command});
    g_string_append(text, "COPY " CK_CONTEXT_SOURCE " " SOURCE_DIR "\n"
                          "WORKDIR " SOURCE_DIR "\n");
    g_string_append_printf(text, "RUN [\"/bin/sh\", \"-ec\", %s]\n%s", g_strchomp(json),
                           collect_client);
}

char *ck_containerfile(const char *base, const CkImageSource *source, const char *ref,
                       const char *client_command)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "FROM %s\n"
                    "USER root\n"
                    "# The source's Python requirements; for Tensile: pyyaml, msgpack and joblib.\n"
                    "COPY " CK_CONTEXT_PYTHON " " PYTHON_DIR "\n"
                    "RUN sh " PYTHON_DIR "/install.sh && mkdir -p " CK_TUNE_TASK_MOUNT
                    " " CK_TUNE_RESULT_MOUNT " " CK_TUNE_LOG_MOUNT "%s\n"
                    "COPY " CK_CONTEXT_TENSILE " /Tensile\n",
                    base, client_command ? "" : " && " FIND_MODULE);
    append_client(text, client_command);
    g_string_append(text, "COPY " CK_CONTEXT_ENTRY_POINT " " CK_TUNE_ENTRY_POINT "\n"
                          "WORKDIR /Tensile\n"
                          "ENTRYPOINT [\"" CK_TUNE_ENTRY_POINT "\"]\n"
                          "CMD []\n"
                          "LABEL ck.tune.image=\"1\"");
    append_label(text, "org.opencontainers.image.base.name", base);
    append_label(text, "org.opencontainers.image.source", source->origin);
    const char *no_commit = source->tree ? "none" : "<the commit, once fetched>";
    append_label(text, "org.opencontainers.image.revision", source->commit ?: no_commit);
    append_label(text, "ck.tune.ref", ref ?: "");
    append_label(text, "ck.tune.dirty", source->dirty ? "true" : "false");
    g_string_append_c(text, '\n');
    return g_string_free(text, FALSE);
}
