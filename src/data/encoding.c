#include "data/encoding.h"

#include <math.h>
#include <string.h>

static size_t plane_bytes(hm_encoding encoding) { return (size_t)hm_words_for(encoding.columns) * 8; }

/* Without the gaps, which start on a whole word. */
static size_t value_bytes(hm_encoding encoding) {
    if (encoding.storage == HM_PACKED_BITS) return plane_bytes(encoding);
    const int64_t bytes = encoding.columns * (encoding.storage == HM_BYTES ? 1 : 4);
    return (size_t)(encoding.has_gaps ? hm_divide_up(bytes, 8) * 8 : bytes);
}

size_t hm_encoded_bytes(hm_encoding encoding) {
    return value_bytes(encoding) + (encoding.has_gaps ? plane_bytes(encoding) : 0);
}

/* A bit for each value that is missing, or for each that is above 0. */
__attribute__((always_inline)) static inline void pack(const float *values, int64_t columns, bool gaps,
                                                       uint64_t *words) {
    for (int64_t i = 0; i < columns; i += 64) {
        uint8_t flags[64] = {0};
        uint64_t eights[8], word = 0;
        for (int k = 0, count = (int)hm_min(64, columns - i); k < count; k++)
            flags[k] = gaps ? isnan(values[i + k]) != 0 : values[i + k] > 0;
        memcpy(eights, flags, sizeof flags);
        /* The product gathers the lowest bits of eight bytes in the highest byte. */
        for (int k = 0; k < 8; k++) word |= eights[k] * 0x0102040810204080 >> 56 << 8 * k;
        words[i / 64] = word;
    }
}

HM_WIDELY_VECTORISED static void encode_row(hm_encoding encoding, const float *restrict values, void *encoded) {
    const int64_t columns = encoding.columns;
    if (encoding.storage == HM_PACKED_BITS) {
        pack(values, columns, false, encoded);
    } else if (encoding.storage == HM_BYTES) {
        uint8_t *restrict bytes = encoded;
        for (int64_t i = 0; i < columns; i++) {
            const float level = hm_nearest_integer(values[i] * 255);
            bytes[i] = (uint8_t)(int32_t)(level > 0 ? level : 0);
        }
    } else {
        float *restrict floats = encoded;
        for (int64_t i = 0; i < columns; i++) floats[i] = isnan(values[i]) ? 0 : values[i];
    }
    if (encoding.has_gaps) pack(values, columns, true, (uint64_t *)((char *)encoded + value_bytes(encoding)));
}

void hm_encode(hm_encoding encoding, const float *values, int64_t rows, void *encoded) {
    const size_t bytes = hm_encoded_bytes(encoding);
    for (int64_t r = 0; r < rows; r++)
        encode_row(encoding, values + r * encoding.columns, (char *)encoded + (size_t)r * bytes);
}

static void set_where(const uint64_t *words, int64_t columns, float value, float *values) {
    for (int64_t i = 0; i < columns; i += 64)
        for (uint64_t word = words[i / 64]; word; word &= word - 1) values[i + __builtin_ctzll(word)] = value;
}

static const uint64_t *gap_plane(hm_encoding encoding, hm_row row) {
    return (const uint64_t *)((const char *)row.encoded + value_bytes(encoding));
}

HM_WIDELY_VECTORISED static void decode(hm_encoding encoding, const void *encoded, float *restrict values) {
    if (encoding.storage == HM_FLOATS) {
        memcpy(values, encoded, encoding.columns * sizeof *values);
    } else if (encoding.storage == HM_BYTES) {
        const uint8_t *restrict bytes = encoded;
        for (int64_t i = 0; i < encoding.columns; i++) values[i] = hm_value_of_byte(bytes[i]);
    } else {
        memset(values, 0, encoding.columns * sizeof *values);
        set_where(encoded, encoding.columns, 1, values);
    }
}

void hm_row_values(hm_encoding encoding, hm_row row, float missing, float *values) {
    if (row.encoded) {
        decode(encoding, row.encoded, values);
        if (encoding.has_gaps) set_where(gap_plane(encoding, row), encoding.columns, missing, values);
    } else if (row.indices) {
        memset(values, 0, encoding.columns * sizeof *values);
        for (int64_t i = 0; i < row.count; i++)
            values[row.indices[i]] = !row.values ? 1 : isnan(row.values[i]) ? missing : row.values[i];
    } else {
        for (int64_t i = 0; i < encoding.columns; i++) values[i] = missing;
    }
}

static void set_bit(uint64_t *words, int64_t at) { words[at / 64] |= UINT64_C(1) << at % 64; }

const uint64_t *hm_row_bits(hm_encoding encoding, hm_row row, uint64_t *words) {
    if (row.encoded) return row.encoded;
    memset(words, 0, plane_bytes(encoding));
    for (int64_t i = 0; row.indices && i < row.count; i++)
        if (!row.values || row.values[i] > 0) set_bit(words, row.indices[i]);
    return words;
}

const uint64_t *hm_row_gaps(hm_encoding encoding, hm_row row, uint64_t *words) {
    if (row.encoded && encoding.has_gaps) return gap_plane(encoding, row);
    const bool absent = hm_row_is_absent(row);
    memset(words, absent ? 0xFF : 0, plane_bytes(encoding));
    if (absent) words[(encoding.columns - 1) / 64] >>= -encoding.columns & 63;
    for (int64_t i = 0; row.indices && row.values && i < row.count; i++)
        if (isnan(row.values[i])) set_bit(words, row.indices[i]);
    return words;
}

int64_t hm_row_gap_count(hm_encoding encoding, hm_row row) {
    if (hm_row_is_absent(row)) return encoding.columns;
    int64_t count = 0;
    for (int64_t i = 0; encoding.has_gaps && row.encoded && i < hm_words_for(encoding.columns); i++)
        count += __builtin_popcountll(gap_plane(encoding, row)[i]);
    for (int64_t i = 0; encoding.has_gaps && row.values && i < row.count; i++) count += isnan(row.values[i]) != 0;
    return count;
}
