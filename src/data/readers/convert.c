#include "data/readers/convert.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline float from_half(uint16_t half) {
    const uint32_t exponent = (half >> 10) & 31U, fraction = half & 1023U;
    const uint32_t bits = (exponent == 31 ? 255 : exponent + 127 - 15) << 23 | fraction << 13;
    float size = 0;
    memcpy(&size, &bits, sizeof size);
    return copysignf(exponent == 0 ? (float)fraction * 0x1p-24F : size, (float)(int16_t)half);
}

static inline float from_boolean(uint8_t byte) { return byte ? 1.0F : 0.0F; }
static inline uint8_t swap8(uint8_t byte) { return byte; }
static inline uint16_t swap16(uint16_t bits) { return __builtin_bswap16(bits); }
static inline uint32_t swap32(uint32_t bits) { return __builtin_bswap32(bits); }
static inline uint64_t swap64(uint64_t bits) { return __builtin_bswap64(bits); }

/* A loop for each type, so that the compiler can vectorise it. */
#define CONVERT(width, type, to_float)                                                                                 \
    for (size_t i = 0; i < count; i++) {                                                                               \
        uint##width##_t bits;                                                                                          \
        type number;                                                                                                   \
        memcpy(&bits, (const char *)elements + i * sizeof bits, sizeof bits);                                          \
        if (element.big_endian) bits = swap##width(bits);                                                              \
        memcpy(&number, &bits, sizeof number);                                                                         \
        values[i] = to_float(number);                                                                                  \
    }                                                                                                                  \
    break

#define TYPE(kind, size) (16 * (kind) + (size))

void hm_to_floats(hm_element element, const void *restrict elements, size_t count, float *restrict values) {
    switch (TYPE(element.kind, element.size)) {
    case TYPE(HM_BOOLEAN, 1): CONVERT(8, uint8_t, from_boolean);
    case TYPE(HM_UNSIGNED, 1): CONVERT(8, uint8_t, (float));
    case TYPE(HM_UNSIGNED, 2): CONVERT(16, uint16_t, (float));
    case TYPE(HM_UNSIGNED, 4): CONVERT(32, uint32_t, (float));
    case TYPE(HM_UNSIGNED, 8): CONVERT(64, uint64_t, (float));
    case TYPE(HM_SIGNED, 1): CONVERT(8, int8_t, (float));
    case TYPE(HM_SIGNED, 2): CONVERT(16, int16_t, (float));
    case TYPE(HM_SIGNED, 4): CONVERT(32, int32_t, (float));
    case TYPE(HM_SIGNED, 8): CONVERT(64, int64_t, (float));
    case TYPE(HM_REAL, 2): CONVERT(16, uint16_t, from_half);
    case TYPE(HM_REAL, 4): CONVERT(32, float, (float));
    case TYPE(HM_REAL, 8): CONVERT(64, double, (float));
    default: break;
    }
}

int64_t hm_integer_at(hm_element element, const void *elements, int64_t index) {
    const unsigned spare = 64 - 8 * element.size;
    uint64_t bits = 0;
    memcpy(&bits, (const char *)elements + index * element.size, element.size);
    bits = element.big_endian ? swap64(bits) : bits << spare;
    return element.kind == HM_SIGNED ? (int64_t)bits >> spare : (int64_t)(bits >> spare);
}

void hm_convert(hm_reader *reader, hm_element element, const void *restrict elements, size_t count,
                float *restrict values) {
    hm_to_floats(element, elements, count, values);
    if (element.kind == HM_REAL || element.size < sizeof(float)) return;
    for (size_t i = 0; i < count; i++)
        if (fabsf(values[i]) >= 0x1p24F && (long double)values[i] != hm_integer_at(element, elements, (int64_t)i))
            reader->rounded_integers = true;
}
