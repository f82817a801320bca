/* The floor for reading JSON: yajl over a file, with a callback that only counts objects. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <yajl/yajl_parse.h>

static int count_object(void *objects)
{
    ++*(size_t *)objects;
    return 1;
}

int main(int argc, char **argv)
{
    const int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    if (fd < 0) {
        fputs("usage: bare_yajl FILE\n", stderr);
        return 1;
    }
    static const yajl_callbacks callbacks = {.yajl_start_map = count_object};
    static unsigned char chunk[1 << 16];
    size_t objects = 0;
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &objects);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    ssize_t length = 0;
    while ((length = read(fd, chunk, sizeof chunk)) > 0)
        yajl_parse(parser, chunk, (size_t)length);
    const yajl_status status = yajl_complete_parse(parser);
    yajl_free(parser);
    printf("%zu objects\n", objects);
    return length < 0 || status != yajl_status_ok;
}
