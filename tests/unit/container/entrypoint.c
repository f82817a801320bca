#include "container/entrypoint.h"

static void assert_servers(const char *const *lines, bool expected)
{
    for (; *lines; lines++) {
        g_auto(GStrv) argv = NULL;
        g_assert_true(g_shell_parse_argv(*lines, NULL, &argv, NULL));
        if (ck_entrypoint_is_server(argv) != expected)
            g_error("wrong for %s", *lines);
    }
}

static void test_servers(void)
{
    static const char *const lines[] = {
        "sleep infinity",
        "/bin/sh -c 'tail -f /dev/null'",
        "/bin/bash -lc 'service ssh start && exec sleep infinity'",
        "/usr/sbin/sshd -D",
        "tini -g -- jupyter lab --allow-root",
        "/bin/ollama",
        "python3 -m vllm.entrypoints.openai.api_server",
        "/usr/bin/python3",
        NULL,
    };
    assert_servers(lines, true);
}

static void test_what_may_run_a_command(void)
{
    static const char *const lines[] = {
        "/opt/nvidia/nvidia_entrypoint.sh",
        "/usr/local/bin/_entrypoint.sh",
        "/bin/bash",
        "/bin/sh -c /bin/bash",
        "tini --",
        "conda run -n vllm",
        "/activate.sh -c vllm",
        "/opt/jupyter/start.sh",
        "/sleep-then-run.sh",
        "python3 /entrypoint.py",
        "python3 -m poetry run",
        "/bin/sh -c 'sleep 1; . /env.sh; bash'",
        "/bin/sh -c 'sleep 1\nbash'",
        "/bin/sh -c '. /env.sh; \"$0\"; sleep infinity'",
        NULL,
    };
    assert_servers(lines, false);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/entrypoint/servers", test_servers);
    g_test_add_func("/entrypoint/others", test_what_may_run_a_command);
    return g_test_run();
}
