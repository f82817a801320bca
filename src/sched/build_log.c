#include "sched/build_log.h"

#include "base/fd.h"

void ck_build_log_add(int log, const char *message)
{
    g_autofree char *line = g_strconcat("ck: ", message, "\n", NULL);
    if (log >= 0)
        ck_fd_write(log, line, strlen(line));
}

void ck_build_log_say(int log, CkSayFunc say, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    ck_build_log_add(log, text);
    say("%s", text);
}
