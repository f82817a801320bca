#include "base/path.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool ck_is_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool ck_is_dir(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

bool ck_dir_has(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool ck_is_installed(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    return path != NULL;
}

bool ck_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool read_mount_id(const char *path, uint64_t *id)
{
    struct statx info;
    if (statx(AT_FDCWD, path, 0, STATX_MNT_ID, &info) != 0 || !(info.stx_mask & STATX_MNT_ID))
        return false;
    *id = info.stx_mnt_id;
    return true;
}

bool ck_is_on_root_mount(const char *path)
{
    g_autofree char *existing = ck_path_find_upward(path, ".");
    uint64_t root = 0;
    uint64_t mount = 0;
    return existing && read_mount_id("/", &root) && read_mount_id(existing, &mount) &&
           mount == root;
}

char *ck_path_resolve(const char *path, const char *base)
{
    if (!g_path_is_absolute(path)) {
        g_autofree char *start = base ? ck_path_resolve(base, NULL) : g_get_current_dir();
        g_autofree char *absolute = g_build_filename(start, path, NULL);
        return ck_path_resolve(absolute, NULL);
    }
    g_autofree char *existing = g_strdup(path);
    for (size_t length = strlen(path);;) {
        g_autofree char *real = realpath(length ? existing : "/", NULL);
        if (real || length == 0) {
            g_autofree char *whole = g_build_filename(real ? real : "/", path + length, NULL);
            return g_canonicalize_filename(whole, NULL);
        }
        length = (size_t)(strrchr(existing, '/') - existing);
        existing[length] = '\0';
    }
}

const char *ck_path_below(const char *path, const char *dir)
{
    const size_t length = g_str_equal(dir, "/") ? 0 : strlen(dir);
    if (strncmp(path, dir, length) != 0)
        return NULL;
    return path[length] == '/' ? path + length + 1 : path[length] ? NULL : path + length;
}

char *ck_path_find_upward(const char *start, const char *name)
{
    g_autofree char *dir = g_strdup(start);
    while (!ck_dir_has(dir, name)) {
        g_autofree char *child = dir;
        dir = g_path_get_dirname(child);
        if (g_str_equal(dir, child))
            return NULL;
    }
    return g_steal_pointer(&dir);
}

char *ck_path_display(const char *path)
{
    g_autofree char *here = ck_path_resolve(".", NULL);
    const char *below = g_str_equal(here, "/") ? NULL : ck_path_below(path, here);
    return g_strdup(below && *below ? below : path);
}

char *ck_self_path(void)
{
    char *path = g_file_read_link("/proc/self/exe", NULL);
    if (path && g_str_has_suffix(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    return path ? path : g_strdup("ck");
}
