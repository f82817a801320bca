/* Borrowed bytes of a binary file, whose offsets and sizes are not to be trusted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t length;
} CkBytes;

/* False when the part does not lie within the whole. */
static inline bool ck_bytes_slice(CkBytes whole, uint64_t offset, uint64_t length, CkBytes *part)
{
    if (offset > whole.length || length > whole.length - offset)
        return false;
    *part = (CkBytes){offset ? whole.data + offset : whole.data, (size_t)length};
    return true;
}

/* Moves the first `length` bytes of `rest` to `taken`. */
static inline bool ck_bytes_take(CkBytes *rest, uint64_t length, CkBytes *taken)
{
    return ck_bytes_slice(*rest, 0, length, taken) &&
           ck_bytes_slice(*rest, length, rest->length - length, rest);
}

/* Takes a little-endian number of up to 8 bytes. */
static inline bool ck_bytes_take_number(CkBytes *rest, size_t width, uint64_t *number)
{
    CkBytes digits;
    if (!ck_bytes_take(rest, width, &digits))
        return false;
    for (*number = 0; width > 0; width--)
        *number = *number << 8 | digits.data[width - 1];
    return true;
}

static inline void ck_bytes_skip_zeros(CkBytes *rest)
{
    while (rest->length > 0 && rest->data[0] == 0)
        *rest = (CkBytes){rest->data + 1, rest->length - 1};
}

/* The little-endian number of `width` bytes at `offset`; 0 when it does not lie within. */
static inline uint64_t ck_bytes_number_at(CkBytes bytes, uint64_t offset, size_t width)
{
    CkBytes digits;
    uint64_t number = 0;
    if (ck_bytes_slice(bytes, offset, width, &digits))
        ck_bytes_take_number(&digits, width, &number);
    return number;
}

static inline uint32_t ck_bytes_word_at(CkBytes bytes, uint64_t offset)
{
    return (uint32_t)ck_bytes_number_at(bytes, offset, sizeof(uint32_t));
}

/* Of a string literal, as an initialiser. */
#define CK_BYTES_INIT(literal)                          \
    {                                                   \
        (const uint8_t *)(literal), sizeof(literal) - 1 \
    }

static inline bool ck_bytes_start_with(CkBytes bytes, const char *text)
{
    return bytes.length >= strlen(text) && memcmp(bytes.data, text, strlen(text)) == 0;
}

static inline bool ck_bytes_equal(CkBytes bytes, const char *text)
{
    return bytes.length == strlen(text) && ck_bytes_start_with(bytes, text);
}
