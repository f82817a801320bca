#include "kernel/sum.h"

#include <glib.h>

/* The mixing step of SplitMix64. It can be undone, so a change in one word always shows. */
static inline uint64_t mix(uint64_t state, uint64_t word)
{
    uint64_t x = (state ^ word) + UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

void ck_sum_number(CkSum *sum, uint64_t number)
{
    sum->value = mix(sum->value, number);
}

void ck_sum_bytes(CkSum *sum, CkBytes bytes)
{
    uint64_t state = mix(sum->value, bytes.length);
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= bytes.length; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        state = mix(state, GUINT64_FROM_LE(word));
    }
    sum->value =
        at < bytes.length ? mix(state, ck_bytes_number_at(bytes, at, bytes.length - at)) : state;
}
