/* A made-up machine under CK_SYSROOT, new for each test, with nothing on PATH but its own bin/. */
#pragma once

#include "base/file.h"
#include "host/sysroot.h"

#include <sys/stat.h>
#include <unistd.h>

static inline void put(const char *absolute_path, const char *text)
{
    g_autofree char *path = ck_sysroot_path(absolute_path);
    g_autofree char *dir = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(dir, 0755), ==, 0);
    unlink(path);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0755, NULL));
}

static inline void reset_machine(void)
{
    g_autofree char *root = ck_sysroot_path("/");
    g_assert_true(ck_remove_tree(root, NULL));
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_suffix(*name, "_VISIBLE_DEVICES") || g_str_has_prefix(*name, "HSA_") ||
            g_str_equal(*name, "CUDA_DEVICE_ORDER"))
            g_unsetenv(*name);
}

static inline void run_on_new_machine(const void *test)
{
    g_autofree char *dir = g_dir_make_tmp("ck-sysroot-XXXXXX", NULL);
    g_autofree char *root = g_build_filename(dir, "root", NULL);
    g_autofree char *bin = g_build_filename(root, "bin", NULL);
    g_setenv("CK_SYSROOT", root, true);
    g_setenv("ROCM_PATH", root, true);
    g_setenv("PATH", bin, true);
    reset_machine();
    ((void (*)(void))test)();
    g_assert_true(ck_remove_tree(dir, NULL));
}

static inline void add_machine_test(const char *name, void (*test)(void))
{
    g_test_add_data_func(name, (const void *)test, run_on_new_machine);
}
