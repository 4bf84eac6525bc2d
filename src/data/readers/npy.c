/* NumPy's .npy: a signature, the version, the header's length, the header, the values. The header is a Python literal:
 *   {'descr': '<f4', 'fortran_order': False, 'shape': (60000, 784), } */
#include "data/readers/npy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_HEADER = 1 << 20 };
static const char SIGNATURE[] = "\x93NUMPY";

static bool recognises(const hm_stream *stream) { return hm_stream_holds(stream, 0, SIGNATURE); }

static bool is_quote(char c) { return c == '\'' || c == '"'; }
static const char *skip_spaces(const char *text) { return text + strspn(text, " \t\r\n"); }

/* The text from the key's value on; empty if there is no such key. */
static const char *value_of(const char *header, const char *key) {
    for (const char *at = strstr(header, key); at; at = strstr(at + 1, key)) {
        const char *end = at + strlen(key);
        if (at == header || !is_quote(at[-1]) || !is_quote(*end)) continue;
        const char *colon = skip_spaces(end + 1);
        if (*colon == ':') return skip_spaces(colon + 1);
    }
    return "";
}

static hm_status damaged(const hm_reader *reader, const char *key, hm_error *error) {
    return hm_reader_refuse(reader, error, "the .npy header is damaged: its '%s' is missing or makes no sense", key);
}

static hm_status parse_type(const hm_reader *reader, const char *text, hm_element *element, hm_error *error) {
    static const char KINDS[] = {[HM_BOOLEAN] = 'b', [HM_UNSIGNED] = 'u', [HM_SIGNED] = 'i', [HM_REAL] = 'f', '\0'};
    if (*text == '[')
        return hm_reader_refuse(reader, error, "it holds a structured array; save its fields as columns of numbers");
    if (!is_quote(*text++)) return damaged(reader, "descr", error);
    element->big_endian = *text == '>';
    if (*text && strchr("<>|=", *text)) text++;
    const char letter = *text;
    if (!letter) return damaged(reader, "descr", error);
    const char *others = letter == 'O'           ? "Python objects (as a ragged list becomes)"
                         : letter == 'c'         ? "complex numbers"
                         : letter == 'V'         ? "raw bytes"
                         : strchr("SUa", letter) ? "strings"
                         : strchr("mM", letter)  ? "dates or times"
                                                 : NULL;
    if (others) return hm_reader_refuse(reader, error, "it holds %s, not plain numbers", others);
    const char *kind = strchr(KINDS, letter);
    char *end = NULL;
    const size_t size = strtoul(text + 1, &end, 10);
    if (!kind || !is_quote(*end)) return damaged(reader, "descr", error);
    element->kind = (hm_number_kind)(kind - KINDS);
    element->size = (unsigned)size;
    if (element->kind == HM_REAL && size > sizeof(double))
        return hm_reader_refuse(reader, error, "it holds long doubles, which differ between machines; save as float64");
    const bool known = size == 1 ? letter != 'f' : letter != 'b' && (size == 2 || size == 4 || size == 8);
    return known ? HM_OK : damaged(reader, "descr", error);
}

static bool parse_shape(const char *text, hm_shape *shape) {
    if (*text != '(') return false;
    for (text = skip_spaces(text + 1); *text != ')'; shape->axes++) {
        if (!isdigit((unsigned char)*text)) return false;
        char *end = NULL;
        const int64_t size = strtoll(text, &end, 10); /* saturates */
        if (shape->axes < HM_MAX_AXES) shape->size[shape->axes] = size;
        text = skip_spaces(end + (*end == 'L')); /* from Python 2 */
        if (*text != ',' && *text != ')') return false;
        if (*text == ',') text = skip_spaces(text + 1);
    }
    return true;
}

static hm_status read_header(hm_reader *reader, char **header, hm_error *error) {
    unsigned char start[8];
    HM_TRY(hm_stream_read(&reader->stream, start, sizeof start, error));
    if (memcmp(start, SIGNATURE, strlen(SIGNATURE)) != 0) return hm_reader_refuse(reader, error, "it is not .npy");
    const int version = start[6];
    if (version < 1 || version > 3)
        return hm_reader_refuse(reader, error, "it is .npy of version %d; versions 1 to 3 are read", version);
    uint32_t length = 0;
    HM_TRY(hm_stream_read(&reader->stream, &length, version == 1 ? 2 : 4, error));
    if (length > LONGEST_HEADER)
        return hm_reader_refuse(reader, error, "the .npy header is damaged: it claims to be %u bytes long", length);
    *header = HM_NEW(&reader->arena, char, length + 1);
    if (!*header) return hm_out_of_memory(error);
    return hm_stream_read(&reader->stream, *header, length, error);
}

hm_status hm_npy_read_header(hm_reader *reader, hm_packing *packing, hm_error *error) {
    char *header = NULL;
    HM_TRY(read_header(reader, &header, error));
    *packing = (hm_packing){0};
    HM_TRY(parse_type(reader, value_of(header, "descr"), &packing->element, error));
    const char *order = value_of(header, "fortran_order");
    packing->column_major = strncmp(order, "True", 4) == 0;
    if (!packing->column_major && strncmp(order, "False", 5) != 0) return damaged(reader, "fortran_order", error);
    return parse_shape(value_of(header, "shape"), &packing->shape) ? HM_OK : damaged(reader, "shape", error);
}

hm_status hm_npy_read_word(hm_reader *reader, char *word, size_t size, hm_error *error) {
    char *header = NULL;
    HM_TRY(read_header(reader, &header, error));
    size_t length = 0;
    for (int64_t left = reader->stream.member->left; left > 0 && length + 1 < size; left--) {
        HM_TRY(hm_stream_read(&reader->stream, word + length, 1, error));
        length += word[length] != '\0'; /* a Unicode string has four bytes for each letter */
    }
    word[length] = '\0';
    return HM_OK;
}

static hm_status open_npy(hm_reader *reader, const char *key, hm_error *error) {
    (void)key;
    hm_packing packing;
    HM_TRY(hm_npy_read_header(reader, &packing, error));
    HM_TRY(hm_packed_open(reader, &packing, error));
    if (!reader->stream.gzipped && !reader->stream.member && !packing.column_major)
        hm_place_rows(reader, (hm_part){.element = packing.element, .offset = gztell(reader->stream.file)});
    return HM_OK;
}

const hm_reader_format hm_reader_npy = {
    .name = ".npy", .recognises = recognises, .open = open_npy, .next = hm_packed_next};
