#include "host/mount_points.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <string.h>

/* Lines are "ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE ...". An automounter's own line is there
 * whether or not its disk is. */
GPtrArray *ck_mount_points(void)
{
    g_autofree char *text = ck_file_read_text("/proc/self/mountinfo", 64 * CK_MIB, NULL);
    g_auto(GStrv) lines = ck_split_list(text ? text : "", "\n");
    GPtrArray *points = ck_strings_new();
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", 6);
        if (g_strv_length(fields) == 6 && !strstr(*line, " - autofs "))
            g_ptr_array_add(points, g_strcompress(fields[4]));
    }
    return points;
}

char *ck_mount_point_of(const char *path)
{
    g_autoptr(GPtrArray) points = ck_mount_points();
    const char *deepest = "/";
    for (guint i = 0; i < points->len; i++)
        if (ck_path_below(path, points->pdata[i]) && strlen(points->pdata[i]) > strlen(deepest))
            deepest = points->pdata[i];
    return g_strdup(deepest);
}
