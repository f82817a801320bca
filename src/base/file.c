#include "base/file.h"

#include "base/dry_run.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static GString *read_to_end(int fd, const char *path, size_t limit, GError **error)
{
    struct stat info;
    const bool sized = fstat(fd, &info) == 0 && S_ISREG(info.st_mode);
    const off_t rest = sized ? info.st_size - lseek(fd, 0, SEEK_CUR) : 0;
    const size_t expected = (size_t)MAX(rest, 0);
    g_autoptr(GString) data = g_string_sized_new(expected <= limit ? expected : 0);
    while (MAX(expected, data->len) <= limit) {
        const ssize_t length = ck_fd_read_some(fd, data);
        if (length == 0)
            return g_steal_pointer(&data);
        if (length < 0) {
            ck_error_set_errno(error, "cannot read %s", path);
            return NULL;
        }
    }
    g_autofree char *size = ck_format_bytes(limit);
    ck_error_set(error, CK_ERROR_LIMIT, "%s is larger than the limit of %s", path, size);
    return NULL;
}

static int open_to_read(const char *path, GError **error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        ck_error_set_errno(error, "cannot read %s", path);
    return fd;
}

char *ck_file_read(const char *path, size_t limit, size_t *length, GError **error)
{
    g_auto(CkFd) fd = open_to_read(path, error);
    GString *data = fd < 0 ? NULL : read_to_end(fd, path, limit, error);
    if (!data)
        return NULL;
    if (length)
        *length = data->len;
    return g_string_free(data, FALSE);
}

char *ck_file_read_text(const char *path, size_t limit, GError **error)
{
    size_t length = 0;
    g_autofree char *text = ck_file_read(path, limit, &length, error);
    if (!text)
        return NULL;
    if (strlen(text) != length) {
        ck_error_set(error, CK_ERROR_FORMAT,
                     "%s holds NUL bytes: it is binary or UTF-16\nSave it as UTF-8 text.", path);
        return NULL;
    }
    const size_t mark = g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0;
    char *out = mark ? text : strchrnul(text, '\r');
    for (const char *in = out + mark; *in; in++)
        if (in[0] != '\r' || in[1] != '\n')
            *out++ = *in;
    *out = '\0';
    return g_steal_pointer(&text);
}

char *ck_file_read_tail(const char *path, size_t lines, GError **error)
{
    g_auto(CkFd) fd = open_to_read(path, error);
    return fd < 0 ? NULL : ck_file_read_tail_from(fd, path, lines, error);
}

char *ck_file_read_tail_from(int fd, const char *path, size_t lines, GError **error)
{
    const off_t window = 16 * CK_MIB;
    const off_t size = lseek(fd, 0, SEEK_END);
    lseek(fd, MAX(size - window, 0), SEEK_SET);
    g_autoptr(GString) data = read_to_end(fd, path, 2 * (size_t)window, error);
    if (!data)
        return NULL;
    size_t start = data->len;
    while (start > 0 && lines > 0)
        if (--start > 0 && data->str[start - 1] == '\n')
            lines--;
    return g_strdup(data->str + start);
}

CkAtomicFile *ck_atomic_file_open(const char *path, GError **error)
{
    g_autoptr(CkAtomicFile) file = g_new0(CkAtomicFile, 1);
    const char *target = ck_dry_run() ? "/dev/null" : path;
    struct stat info;
    const bool exists = stat(target, &info) == 0;
    if (exists && !S_ISREG(info.st_mode)) {
        file->path = g_strdup(path);
        file->stream = fopen(target, "we");
    } else {
        file->path = exists ? ck_path_resolve(path, NULL) : g_strdup(path);
        g_autofree char *dir = g_path_get_dirname(file->path);
        g_autofree char *temporary = g_build_filename(dir, ".ck-new-XXXXXX", NULL);
        const int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
        if (fd >= 0) {
            file->temporary = g_steal_pointer(&temporary);
            file->stream = fdopen(fd, "w");
            if (exists)
                fchmod(fd, info.st_mode & 0777);
        }
    }
    if (!file->stream) {
        ck_error_set_errno(error, "cannot write %s", path);
        return NULL;
    }
    return g_steal_pointer(&file);
}

bool ck_atomic_file_commit(CkAtomicFile *file, GError **error)
{
    if (!ck_stream_flush(file->stream))
        return ck_fail_errno(error, "cannot write %s", file->path);
    /* A crash must not leave an empty file where a good one was. A new file has none to lose. */
    const bool replaces = file->temporary && access(file->path, F_OK) == 0;
    if (replaces && fdatasync(fileno(file->stream)) != 0)
        return ck_fail_errno(error, "cannot write %s", file->path);
    if (fclose(g_steal_pointer(&file->stream)) != 0)
        return ck_fail_errno(error, "cannot write %s", file->path);
    if (file->temporary && rename(file->temporary, file->path) != 0)
        return ck_fail_errno(error, "cannot write %s", file->path);
    g_clear_pointer(&file->temporary, g_free);
    return true;
}

void ck_atomic_file_free(CkAtomicFile *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    g_free(file->temporary);
    g_free(file->path);
    g_free(file);
}

bool ck_file_is_python_script(const char *path)
{
    g_autoptr(FILE) file = fopen(path, "re");
    char line[256];
    return file && fgets(line, sizeof line, file) && g_str_has_prefix(line, "#!") &&
           strstr(line, "python");
}

bool ck_file_write(const char *path, const char *data, gssize length, GError **error)
{
    g_autoptr(CkAtomicFile) file = ck_atomic_file_open(path, error);
    if (!file)
        return false;
    fwrite(data, 1, length < 0 ? strlen(data) : (size_t)length, file->stream);
    return ck_atomic_file_commit(file, error);
}

bool ck_file_copy(const char *from, const char *to, GError **error)
{
    if (ck_dry_run())
        return true;
    g_auto(CkFd) source = open_to_read(from, error);
    g_autoptr(CkAtomicFile) copy = source < 0 ? NULL : ck_atomic_file_open(to, error);
    if (!copy)
        return false;
    ssize_t sent = 0;
    do
        sent = TEMP_FAILURE_RETRY(sendfile(fileno(copy->stream), source, NULL, 64 * CK_MIB));
    while (sent > 0);
    struct stat info;
    if (sent < 0 || fstat(source, &info) != 0)
        return ck_fail_errno(error, "cannot copy %s to %s", from, to);
    if (copy->temporary && fchmod(fileno(copy->stream), info.st_mode & 0777) != 0)
        return ck_fail_errno(error, "cannot copy %s to %s", from, to);
    return ck_atomic_file_commit(copy, error);
}

static bool sync_one(const char *path, GError **error)
{
    g_auto(CkFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    /* Some file systems have nothing to sync for a folder, and say so with EINVAL. */
    return (fd >= 0 && (fsync(fd) == 0 || errno == EINVAL)) ||
           ck_fail_errno(error, "cannot sync %s", path);
}

bool ck_file_sync(const char *path, GError **error)
{
    g_autofree char *dir = g_path_get_dirname(path);
    return ck_dry_run() || (sync_one(path, error) && sync_one(dir, error));
}

bool ck_dir_make(const char *path, GError **error)
{
    return ck_dry_run() || g_mkdir_with_parents(path, 0777) == 0 ||
           ck_fail_errno(error, "cannot make the folder %s", path);
}

GPtrArray *ck_dir_list(const char *path, GError **error)
{
    DIR *dir = opendir(path);
    if (!dir) {
        ck_error_set_errno(error, "cannot list %s", path);
        return NULL;
    }
    GPtrArray *names = ck_strings_new();
    for (const struct dirent *entry = readdir(dir); entry; entry = readdir(dir))
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    closedir(dir);
    ck_strings_sort(names);
    return names;
}

static int remove_entry(const char *path, const struct stat *info G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

void ck_remove_temporary(const char *path)
{
    nftw(path, remove_entry, 64, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool ck_remove_tree(const char *path, GError **error)
{
    struct stat info;
    if (lstat(path, &info) != 0 && errno == ENOENT)
        return true;
    if (ck_dry_run()) {
        g_autoptr(CkProc) rm = ck_proc_new("rm", "-rf", path, NULL);
        return ck_proc_run(rm, error);
    }
    return nftw(path, remove_entry, 64, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 ||
           ck_fail_errno(error, "cannot remove %s", path);
}
