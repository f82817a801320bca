#include "cli/live.h"

#include "base/fd.h"
#include "base/message.h"
#include "base/text.h"

#include <sys/ioctl.h>
#include <unistd.h>

static unsigned shown_lines;

unsigned ck_live_columns(void)
{
    const unsigned width = ck_terminal_width(STDERR_FILENO);
    return width > 1 ? width - 1 : 79;
}

static unsigned usable_rows(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 1 ? size.ws_row - 1U : 23;
}

/* A job that was sent to the background must not draw over the shell. */
static bool may_draw(void)
{
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return ck_is_terminal(STDERR_FILENO) && (foreground <= 0 || foreground == getpgrp());
}

/* In one write, and line over line, so that nothing flickers. */
static void redraw(const char *text, unsigned lines)
{
    g_autoptr(GString) out = g_string_new("\r");
    if (shown_lines)
        g_string_append_printf(out, "\033[%uA", shown_lines);
    g_string_append_printf(out, "%s\033[J", text);
    ck_fd_write(STDERR_FILENO, out->str, out->len);
    shown_lines = lines;
}

void ck_live_erase(void)
{
    if (shown_lines)
        redraw("", 0);
}

void ck_live_show(const GPtrArray *lines)
{
    if (!may_draw())
        return;
    const unsigned count = MIN(lines->len, usable_rows());
    const unsigned columns = ck_live_columns();
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_autofree char *line = ck_ellipsize(lines->pdata[i], columns);
        g_string_append_printf(text, "%s\033[K\n", line);
    }
    fflush(stdout);
    ck_message_set_eraser(ck_live_erase);
    redraw(text->str, count);
}

char *ck_live_bar(unsigned done, unsigned total, unsigned cells)
{
    GString *bar = g_string_new(NULL);
    for (unsigned cell = 0; cell < cells; cell++)
        g_string_append(bar, cell < (uint64_t)done * cells / total ? "█" : "░");
    return g_string_free(bar, FALSE);
}

char *ck_live_clock(double seconds)
{
    return seconds < 60 ? g_strdup_printf("%d s", (int)seconds) : ck_format_seconds(seconds);
}
