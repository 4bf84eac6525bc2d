/* A PNG picture as one row of [channels, height, width], with the stored values and without transparency. */
#include <png.h>

#include "data/readers/refusals.h"

typedef struct {
    hm_reader *reader;
    png_structp png;
    png_infop info;
    hm_error *error; /* of the call in progress */
    bool failed;
    int passes;
} picture;

static bool recognises(const hm_stream *stream) { return hm_stream_holds(stream, 0, "\x89PNG\r\n\x1a\n"); }

static void on_error(png_structp png, const char *message) {
    const picture *state = png_get_error_ptr(png);
    if (!state->failed)
        hm_error_set(state->error, HM_BAD_INPUT, "%s: the PNG is damaged: %s", state->reader->place, message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) { (void)png, (void)message; }

static void read_bytes(png_structp png, png_bytep bytes, size_t size) {
    picture *state = png_get_io_ptr(png);
    state->failed = hm_stream_read(&state->reader->stream, bytes, size, state->error) != HM_OK;
    if (state->failed) png_error(png, "");
}

static hm_status read_header(picture *state) {
    png_structp png = state->png;
    if (setjmp(png_jmpbuf(png))) return state->error->status;
    png_set_read_fn(png, state, read_bytes);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* text, gamma, colour profiles */
    png_read_info(png, state->info);
    const int64_t width = png_get_image_width(png, state->info), height = png_get_image_height(png, state->info);
    const int colour = png_get_color_type(png, state->info);
    const hm_shape shape = {4, {1, colour & PNG_COLOR_MASK_COLOR ? 3 : 1, height, width}};
    HM_TRY(hm_reader_set_shape(state->reader, &shape, state->error));
    const double bytes = (double)png_get_rowbytes(png, state->info) * (double)height;
    HM_TRY(hm_reader_check_claim(state->reader, state->reader->stream.gzipped ? 0 : bytes, true, state->error));
    if (colour == PNG_COLOR_TYPE_PALETTE) png_set_palette_to_rgb(png);
    png_set_packing(png);
    state->passes = png_set_interlace_handling(png);
    png_read_update_info(png, state->info);
    return HM_OK;
}

static hm_status open_png(hm_reader *reader, const char *key, hm_error *error) {
    (void)key;
    picture *state = reader->state = HM_NEW(&reader->arena, picture, 1);
    if (!state) return hm_out_of_memory(error);
    *state = (picture){.reader = reader, .error = error};
    state->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, state, on_error, on_warning);
    state->info = png_create_info_struct(state->png);
    return state->info ? read_header(state) : hm_out_of_memory(error);
}

static hm_status read_pixels(const picture *state, png_bytep pixels, int64_t height, size_t line_bytes) {
    if (setjmp(png_jmpbuf(state->png))) return state->error->status;
    for (int64_t line = 0; line < state->passes * height; line++)
        png_read_row(state->png, pixels + (size_t)(line % height) * line_bytes, NULL);
    png_read_end(state->png, NULL);
    return HM_OK;
}

static hm_status next(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    (void)rows;
    picture *state = reader->state;
    state->error = error;
    const int64_t height = reader->shape.size[2], area = height * reader->shape.size[3];
    const size_t line_bytes = png_get_rowbytes(state->png, state->info);
    png_bytep pixels = hm_alloc(&reader->arena, (size_t)height, line_bytes);
    if (!pixels) return hm_out_of_memory(error);
    HM_TRY(read_pixels(state, pixels, height, line_bytes));
    const int stored_channels = png_get_channels(state->png, state->info);
    const bool wide = png_get_bit_depth(state->png, state->info) == 16;
    for (int64_t channel = 0; channel < reader->shape.size[1]; channel++)
        for (int64_t pixel = 0, at = channel; pixel < area; pixel++, at += stored_channels)
            *values++ = (float)(wide ? png_get_uint_16(pixels + 2 * at) : pixels[at]);
    return HM_OK;
}

static void close_png(hm_reader *reader) {
    picture *state = reader->state;
    if (state) png_destroy_read_struct(&state->png, &state->info, NULL);
}

const hm_reader_format hm_reader_png = {
    .name = "PNG", .is_one_row = true, .recognises = recognises, .open = open_png, .next = next, .close = close_png};
