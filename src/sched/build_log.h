/* The build log takes ninja's output, and ck's own messages about the build. */
#pragma once

#include <glib.h>

/* `log` is its descriptor, or -1 when there is none. */
void ck_build_log_add(int log, const char *message);

/* Shows a message through `say`, which is ck_note or ck_warn, and adds it to the log. */
typedef void (*CkSayFunc)(const char *format, ...);
void ck_build_log_say(int log, CkSayFunc say, const char *format, ...) G_GNUC_PRINTF(3, 4);
