#include "container/protocol.h"
#include "container/client.h"
#include "container/path_filter.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static char *random_text(GRand *random)
{
    GString *text = g_string_new(NULL);
    for (int length = g_rand_int_range(random, 0, 20); length > 0; length--)
        g_string_append_c(text, (char)g_rand_int_range(random, 1, 256));
    return g_string_free(text, FALSE);
}

static void assert_same_strings(const GPtrArray *a, const GPtrArray *b)
{
    g_assert_cmpuint(a->len, ==, b->len);
    for (guint i = 0; i < a->len; i++)
        g_assert_cmpstr(a->pdata[i], ==, b->pdata[i]);
}

static void test_requests_survive_the_trip(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        g_autoptr(CkRequest) sent = ck_request_new();
        for (int words = g_rand_int_range(random, 1, 6); words > 0; words--) {
            g_ptr_array_add(sent->argv, random_text(random));
            g_ptr_array_add(sent->env, random_text(random));
        }
        sent->dir = random_text(random);
        sent->umask = g_rand_int(random) & 0777;
        sent->terminal = true;
        sent->modes.c_lflag = sent->size = g_rand_int(random);

        g_autoptr(GString) encoded = ck_request_encode(sent);
        g_string_append_len(encoded, "?from a later version", 22);
        g_autoptr(CkRequest) got = ck_request_decode(encoded->str, encoded->len, NULL);
        assert_same_strings(got->argv, sent->argv);
        assert_same_strings(got->env, sent->env);
        g_assert_cmpstr(got->dir, ==, sent->dir);
        g_assert_cmpuint(got->umask, ==, sent->umask);
        g_assert_cmpuint(got->size, ==, sent->size);
        g_assert_cmpuint(got->modes.c_lflag, ==, sent->modes.c_lflag);
        g_assert_null(ck_request_decode(encoded->str, encoded->len - 1, NULL));
    }
}

/* Supervisors that run today must understand every later client, so these bytes are fixed. */
static void test_wire_format(void)
{
    static const char wire[] = "\020\0\0\0\025\0\0\0Als\0EA=1\0D/src\0M18\0P";
    int ends[2];
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), ==, 0);
    g_auto(CkChannel) sender = ck_channel_new(ends[0], ends[0]);
    g_autoptr(CkRequest) request = ck_request_decode(wire + 8, sizeof wire - 8, NULL);
    g_autoptr(GString) encoded = ck_request_encode(request);
    g_assert_true(ck_channel_send(&sender, CK_FRAME_REQUEST, encoded->str, encoded->len));
    char received[64];
    const ssize_t length = read(ends[1], received, sizeof received);
    g_assert_cmpmem(received, length, wire, sizeof wire);
    close(ends[0]);
    close(ends[1]);
}

static void test_frames_arrive_in_pieces(void)
{
    static const char wire[] = "\5\0\0\0\4\0\0\0\52\0\0\0";
    g_auto(CkChannel) channel = ck_channel_new(-1, -1);
    CkFrame frame;
    for (size_t i = 0; i < sizeof wire - 1; i++) {
        g_assert_false(ck_channel_take(&channel, &frame));
        g_string_append_c(channel.buffer, wire[i]);
    }
    g_assert_true(ck_channel_take(&channel, &frame));
    g_assert_cmpuint(frame.type, ==, CK_FRAME_EXIT);
    g_assert_cmpuint(ck_frame_number(&frame), ==, 42);

    g_string_append_len(channel.buffer, "\2\0\0\0\1\0\200\0", 8); /* one byte over the limit */
    g_assert_false(ck_channel_take(&channel, &frame));
    g_assert_true(channel.broken);
}

static void test_paths_are_rewritten_wherever_output_is_cut(void)
{
    static const char text[] =
        "/workspace/a.cpp:1 \033[1m/workspace/b '/workspace' /home/workspace/c "
        "/workspace2 /work /workspace";
    static const char wanted[] = "/src/a.cpp:1 \033[1m/src/b '/src' /home/workspace/c "
                                 "/workspace2 /work /src";
    for (size_t cut = 0; cut < sizeof text; cut++) {
        CkPathFilter filter = {.from = "/workspace", .to = "/src"};
        g_autoptr(GString) out = g_string_new(NULL);
        ck_path_filter_feed(&filter, text, cut, out);
        ck_path_filter_feed(&filter, text + cut, sizeof text - 1 - cut, out);
        ck_path_filter_finish(&filter, out);
        g_assert_cmpstr(out->str, ==, wanted);
    }
}

/* A file with room for the request alone stands for a peer that is gone right after it. */
static void test_an_answer_counts_though_the_peer_has_left(void)
{
    umask(022);
    g_autoptr(CkRequest) request = ck_request_new();
    g_ptr_array_add(request->argv, g_strdup("true"));
    g_autoptr(GString) encoded = ck_request_encode(request);
    const int room = memfd_create("request", MFD_ALLOW_SEALING);
    g_assert_cmpint(ftruncate(room, (off_t)(2 * sizeof(uint32_t) + encoded->len)), ==, 0);
    g_assert_cmpint(fcntl(room, F_ADD_SEALS, F_SEAL_GROW), ==, 0);

    int answer[2];
    g_assert_cmpint(pipe(answer), ==, 0);
    g_auto(CkChannel) peer = ck_channel_new(-1, answer[1]);
    g_assert_true(ck_channel_send(&peer, CK_FRAME_STDOUT, "said", 4));
    g_assert_true(ck_channel_send_number(&peer, CK_FRAME_EXIT, 7));
    close(answer[1]);

    g_auto(CkChannel) channel = ck_channel_new(answer[0], room);
    g_autoptr(GString) output = g_string_new(NULL);
    const CkClientOptions options = {.captured = output};
    int status = 0;
    g_assert_true(ck_client_run(&channel, request, &options, &status, NULL));
    g_assert_cmpint(status, ==, 7);
    g_assert_cmpstr(output->str, ==, "said");
    close(answer[0]);
    close(room);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/protocol/requests", test_requests_survive_the_trip);
    g_test_add_func("/protocol/wire-format", test_wire_format);
    g_test_add_func("/protocol/frames", test_frames_arrive_in_pieces);
    g_test_add_func("/protocol/paths", test_paths_are_rewritten_wherever_output_is_cut);
    g_test_add_func("/protocol/early-answer", test_an_answer_counts_though_the_peer_has_left);
    return g_test_run();
}
