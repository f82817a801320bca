#include "host/file_watch.h"

#include "base/fd.h"
#include "base/message.h"

#include <errno.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

struct CkFileWatch {
    CkFd inotify;
    GHashTable *paths; /* watch descriptor -> string */
};

static void warn_of_limit(const char *setting)
{
    static bool warned;
    if (!warned)
        ck_warn("inotify is at its limit, so a program can open an out-of-date file unnoticed\n"
                "Raise fs.inotify.%s with sysctl.",
                setting);
    warned = true;
}

CkFileWatch *ck_file_watch_new(const GPtrArray *paths)
{
    CkFileWatch *watch = g_new(CkFileWatch, 1);
    watch->inotify = paths->len > 0 ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;
    if (paths->len > 0 && watch->inotify < 0 && errno == EMFILE)
        warn_of_limit("max_user_instances");
    watch->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < paths->len && watch->inotify >= 0; i++) {
        const char *path = paths->pdata[i];
        struct stat info;
        if (lstat(path, &info) != 0 || !S_ISREG(info.st_mode))
            continue;
        const int id = inotify_add_watch(watch->inotify, path, IN_CLOSE | IN_MODIFY | IN_ONESHOT);
        if (id < 0 && errno == ENOSPC)
            warn_of_limit("max_user_watches");
        if (id >= 0 && !g_hash_table_contains(watch->paths, GINT_TO_POINTER(id)))
            g_hash_table_insert(watch->paths, GINT_TO_POINTER(id), g_strdup(path));
    }
    return watch;
}

void ck_file_watch_free(CkFileWatch *watch)
{
    ck_fd_close(&watch->inotify);
    g_hash_table_unref(watch->paths);
    g_free(watch);
}

GHashTable *ck_file_watch_read(CkFileWatch *watch)
{
    GHashTable *opened = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* Only the events of a folder have a name after them. */
    struct inotify_event event;
    while (read(watch->inotify, &event, sizeof event) == sizeof event) {
        const char *path = g_hash_table_lookup(watch->paths, GINT_TO_POINTER(event.wd));
        if (path && (event.mask & IN_CLOSE))
            g_hash_table_add(opened, g_strdup(path));
    }
    return opened;
}
