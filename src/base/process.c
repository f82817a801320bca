#include "base/process.h"

#include "base/file.h"
#include "base/path.h"

#include <sys/stat.h>
#include <unistd.h>

static char *read_entry(pid_t pid, const char *name, size_t *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return ck_file_read(path, 16 * CK_MIB, length, NULL);
}

static void append_numbered_entries(const char *path, GArray *pids)
{
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        const pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid > 0)
            g_array_append_val(pids, pid);
    }
}

static GArray *new_pids(void)
{
    return g_array_new(FALSE, FALSE, sizeof(pid_t));
}

/* Each thread has children of its own. */
static void append_listed_children(pid_t pid, GArray *pids)
{
    g_autofree char *tasks = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GArray) threads = new_pids();
    append_numbered_entries(tasks, threads);
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *name =
            g_strdup_printf("task/%d/children", g_array_index(threads, pid_t, i));
        g_autofree char *list = read_entry(pid, name, NULL);
        char *rest = list;
        for (pid_t child; rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
            g_array_append_val(pids, child);
    }
}

/* /proc/PID/stat is "pid (name) state parent ...", and the name may hold anything. */
pid_t ck_process_parent(pid_t pid)
{
    g_autofree char *stat = read_entry(pid, "stat", NULL);
    const char *after_name = stat ? strrchr(stat, ')') : NULL;
    return after_name && strlen(after_name) > 4 ? (pid_t)strtol(after_name + 4, NULL, 10) : 0;
}

typedef struct {
    pid_t pid;
    pid_t parent;
} Process;

/* All processes, or NULL where the kernel lists children itself (CONFIG_PROC_CHILDREN). */
static GArray *read_process_table(void)
{
    if (access("/proc/thread-self/children", F_OK) == 0)
        return NULL;
    g_autoptr(GArray) pids = new_pids();
    append_numbered_entries("/proc", pids);
    GArray *table = g_array_new(FALSE, FALSE, sizeof(Process));
    for (guint i = 0; i < pids->len; i++) {
        const pid_t pid = g_array_index(pids, pid_t, i);
        const Process process = {pid, ck_process_parent(pid)};
        g_array_append_val(table, process);
    }
    return table;
}

static void append_children(const GArray *table, pid_t pid, GArray *pids)
{
    if (!table)
        append_listed_children(pid, pids);
    for (guint i = 0; table && i < table->len; i++)
        if (g_array_index(table, Process, i).parent == pid)
            g_array_append_val(pids, g_array_index(table, Process, i).pid);
}

GArray *ck_process_children(pid_t pid)
{
    g_autoptr(GArray) table = read_process_table();
    GArray *children = new_pids();
    append_children(table, pid, children);
    return children;
}

GArray *ck_process_family(pid_t pid)
{
    g_autoptr(GArray) table = read_process_table();
    GArray *family = new_pids();
    g_array_append_val(family, pid);
    for (guint i = 0; i < family->len; i++)
        append_children(table, g_array_index(family, pid_t, i), family);
    return family;
}

GArray *ck_process_find_named(const char *name)
{
    GArray *pids = new_pids();
    append_numbered_entries("/proc", pids);
    for (guint i = pids->len; i-- > 0;) {
        g_autofree char *own = read_entry(g_array_index(pids, pid_t, i), "comm", NULL);
        if (!own || !g_str_equal(g_strchomp(own), name))
            g_array_remove_index_fast(pids, i);
    }
    return pids;
}

static bool has_environment_entry(pid_t pid, const char *entry)
{
    size_t length = 0;
    g_autofree char *entries = read_entry(pid, "environ", &length);
    for (size_t at = 0; entries && at < length; at += strlen(entries + at) + 1)
        if (g_str_equal(entries + at, entry))
            return true;
    return false;
}

GArray *ck_process_find_marked(const char *entry)
{
    GArray *pids = new_pids();
    append_numbered_entries("/proc", pids);
    for (guint i = pids->len; i-- > 0;) {
        const pid_t pid = g_array_index(pids, pid_t, i);
        if (getsid(pid) != getsid(0) || !has_environment_entry(pid, entry))
            g_array_remove_index_fast(pids, i);
    }
    return pids;
}

void ck_process_measure(pid_t pid, CkFootprint *footprint)
{
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    g_autoptr(GArray) family = ck_process_family(pid);
    for (guint i = 0; i < family->len; i++) {
        g_autofree char *figures = read_entry(g_array_index(family, pid_t, i), "statm", NULL);
        char *rest = figures ? strchr(figures, ' ') : NULL;
        if (!rest)
            continue;
        const uint64_t resident = g_ascii_strtoull(rest, &rest, 10);
        const uint64_t shared = g_ascii_strtoull(rest, NULL, 10);
        footprint->resident += resident * page;
        footprint->anonymous += (resident - MIN(resident, shared)) * page;
    }
}

char *ck_process_command(pid_t pid)
{
    size_t length = 0;
    char *command = read_entry(pid, "cmdline", &length);
    if (!command)
        return g_strdup("");
    for (size_t i = 0; i + 1 < length; i++)
        if (command[i] == '\0')
            command[i] = ' ';
    return command;
}

char *ck_process_program(pid_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *path = g_file_read_link(link, NULL);
    return path ? g_path_get_basename(path) : g_strdup("");
}

bool ck_process_works_in(pid_t pid, const char *dir)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cwd", pid);
    return ck_same_file(path, dir);
}
