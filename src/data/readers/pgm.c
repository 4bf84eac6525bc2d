/* A PGM picture as one row of [1, height, width]. "P5" or "P2", the width, the height and the value of white are
 * followed by the pixels: after P5 in one or two bytes each, and after P2 in decimal. */
#include <ctype.h>
#include <string.h>

#include "data/readers/packed.h"
#include "data/readers/refusals.h"

static bool is_decimal(const hm_stream *stream) { return hm_stream_holds(stream, 0, "P2"); }

static bool recognises(const hm_stream *stream) {
    size_t at = 2;
    while (at < stream->head_size && isspace(stream->head[at])) at++;
    return (is_decimal(stream) || hm_stream_holds(stream, 0, "P5")) && at > 2 && at < stream->head_size &&
           (isdigit(stream->head[at]) || stream->head[at] == '#');
}

/* The next character, with a comment read as the line's end; negative at the end of the file. */
static int next_character(gzFile file) {
    int character = gzgetc(file);
    if (character == '#')
        while (character >= 0 && character != '\n' && character != '\r') character = gzgetc(file);
    return character;
}

static int skip_spaces(gzFile file) {
    int character = ' ';
    while (isspace(character)) character = next_character(file);
    return character;
}

/* Takes the one space that follows, too. */
static hm_status read_number(hm_reader *reader, int64_t largest, int64_t *number, hm_error *error) {
    int character = skip_spaces(reader->stream.file);
    if (character < 0) return hm_reader_refuse(reader, error, "the file is cut off");
    for (*number = 0; isdigit(character) && *number <= largest; character = next_character(reader->stream.file))
        *number = 10 * *number + character - '0';
    if (*number <= largest && (character < 0 || isspace(character))) return HM_OK;
    return hm_reader_refuse(reader, error, "the PGM is damaged: a number is too large, or is no number");
}

static hm_status open_pgm(hm_reader *reader, const char *key, hm_error *error) {
    (void)key;
    char magic[2];
    hm_packing packing = {.shape = {4, {1, 1}}};
    int64_t white = 0;
    HM_TRY(hm_stream_read(&reader->stream, magic, sizeof magic, error));
    HM_TRY(read_number(reader, INT32_MAX, &packing.shape.size[3], error));
    HM_TRY(read_number(reader, INT32_MAX, &packing.shape.size[2], error));
    HM_TRY(read_number(reader, UINT16_MAX, &white, error));
    packing.element = (hm_element){HM_UNSIGNED, white > UINT8_MAX ? 2 : 1, true};
    if (!is_decimal(&reader->stream)) return hm_packed_open(reader, &packing, error);
    HM_TRY(hm_reader_set_shape(reader, &packing.shape, error));
    return hm_reader_check_claim(reader, (double)hm_shape_product(&packing.shape, 0), reader->stream.gzipped, error);
}

static hm_status next(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    if (!is_decimal(&reader->stream)) return hm_packed_next(reader, values, rows, error);
    for (int64_t i = 0, count = hm_shape_product(&reader->shape, 0), pixel = 0; i < count; i++) {
        HM_TRY(read_number(reader, UINT16_MAX, &pixel, error));
        values[i] = (float)pixel;
    }
    if (skip_spaces(reader->stream.file) >= 0)
        return hm_reader_refuse(reader, error, "it has more pixels than its header claims");
    return hm_stream_end(&reader->stream, error);
}

const hm_reader_format hm_reader_pgm = {
    .name = "PGM", .is_one_row = true, .recognises = recognises, .open = open_pgm, .next = next};
