/* What a client and the ck inside a container say to each other, over the supervisor's socket or
 * over the standard streams of the engine's `exec`.
 *
 * A frame is its type and its payload's length, each 32 bits, little-endian, then the payload.
 * A supervisor outlives upgrades of ck, so the protocol only ever grows: both sides pass over
 * frame types and request fields that they do not know. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/ioctl.h>
#include <termios.h>

#define CK_FRAME_MAX_PAYLOAD (8u << 20)
/* The most input that may await its CK_FRAME_INPUT_TAKEN. It fits a pipe, so that a command which
 * reads no input never keeps a signal, or the end of the connection, from arriving. */
#define CK_INPUT_WINDOW 32768u

#define CK_HELLO_SEPARATOR "\f"

typedef enum {
    /* To the client. */
    CK_FRAME_HELLO = 1, /* warnings from the container's start, as text */
    CK_FRAME_STDOUT = 2,
    CK_FRAME_STDERR = 3,
    CK_FRAME_INPUT_TAKEN = 4,
    CK_FRAME_EXIT = 5,    /* the status, as a number */
    CK_FRAME_REFUSAL = 6, /* why nothing ran, as text */
    CK_FRAME_FILE_IDENTITY = 7,
    /* From the client. */
    CK_FRAME_REQUEST = 16,
    CK_FRAME_INPUT = 17,      /* empty at the end of the input */
    CK_FRAME_SIGNAL = 18,     /* a number */
    CK_FRAME_RESIZE = 19,     /* a number: rows << 16 | columns */
    CK_FRAME_WHICH_FILE = 20, /* a path; before the request, and not on the socket */
} CkFrameType;

typedef struct {
    uint32_t type;
    const char *payload; /* lasts until the channel is next used */
    size_t length;
} CkFrame;

typedef struct {
    int in;  /* not owned */
    int out; /* not owned */
    GString *buffer;
    size_t consumed;
    bool broken; /* closed, or sent something that is no frame */
} CkChannel;

CkChannel ck_channel_new(int in, int out);
void ck_channel_clear(CkChannel *channel);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkChannel, ck_channel_clear)

/* False when the other side is gone. SIGPIPE must be ignored or blocked. */
bool ck_channel_send(const CkChannel *channel, CkFrameType type, const char *payload,
                     size_t length);
bool ck_channel_send_number(const CkChannel *channel, CkFrameType type, uint32_t number);

/* Reads once, for when poll says so. */
void ck_channel_fill(CkChannel *channel);
/* The next whole frame that has been read, if any. */
bool ck_channel_take(CkChannel *channel, CkFrame *frame);
/* Reads until there is one. False when the channel breaks, or stays silent for `timeout_ms`
 * (-1 for ever). */
bool ck_channel_wait(CkChannel *channel, int timeout_ms, CkFrame *frame);

/* 0 when the payload is no number. */
uint32_t ck_frame_number(const CkFrame *frame);

/* After the hello, a client on the socket sends one byte, with its three standard descriptors
 * when the command is to use them directly. `fds` is NULL, or comes back as -1, for none. */
bool ck_socket_send_fds(int socket, const int *fds);
bool ck_socket_receive_fds(int socket, int fds[3]);

/* A command to run. */
typedef struct {
    GPtrArray *argv;
    GPtrArray *env; /* "NAME=value", on top of the container's own */
    char *dir;
    mode_t umask;
    bool pipelines; /* an argument "|" before a program's name is a pipe */
    bool shell;     /* an interactive one, whose status is only that of its last command */
    bool terminal;  /* give it a pseudo-terminal, set up as below */
    struct termios modes;
    uint32_t size; /* as in CK_FRAME_RESIZE */
} CkRequest;

CkRequest *ck_request_new(void);
void ck_request_free(CkRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkRequest, ck_request_free)

/* A sequence of fields, each a letter, text and a NUL. */
GString *ck_request_encode(const CkRequest *request);
CkRequest *ck_request_decode(const char *payload, size_t length, GError **error);
