/* A PNG sheet: each row of the result is a picture in a grid, or one line of a raster if it has no picture's shape. */
#include <inttypes.h>
#include <math.h>
#include <png.h>
#include <string.h>

#include "data/writers/format.h"

enum { ZOOMED_SIDE = 1024, MOST_ZOOM = 16, LONGEST_SIDE = 65535, MOST_PIXELS = 1 << 26, BORDER_SHADE = 128 };

typedef struct {
    int64_t height, width, channels;
    bool channels_first, is_line;
} picture;

typedef struct {
    picture cell;
    int64_t across, zoom, border, height, width;
    png_byte *pixels;
    float *values; /* all rows, since the shades may depend on all */
} sheet;

static bool is_channel_count(int64_t size) { return size == 1 || size == 3; }

/* Has no channels if a row cannot be drawn. */
static picture picture_of(const hm_shape *shape, int64_t columns) {
    const int64_t *size = shape->size, side = llround(sqrt((double)columns));
    if (shape->axes <= 2 && side * side == columns) return (picture){.height = side, .width = side, .channels = 1};
    if (shape->axes <= 2) return (picture){.height = 1, .width = columns, .channels = 1, .is_line = true};
    if (shape->axes == 3) return (picture){.height = size[1], .width = size[2], .channels = 1};
    if (shape->axes == 4 && is_channel_count(size[1]))
        return (picture){.height = size[2], .width = size[3], .channels = size[1], .channels_first = true};
    if (shape->axes == 4 && is_channel_count(size[3]))
        return (picture){.height = size[1], .width = size[2], .channels = size[3]};
    return (picture){0};
}

static sheet lay_out(picture cell, int64_t count) {
    sheet page = {.cell = cell, .border = !cell.is_line, .across = 1};
    const double square = sqrt((double)count * (double)cell.height / (double)cell.width);
    if (!cell.is_line) page.across = hm_min(count, (int64_t)ceil(square));
    const int64_t down = hm_divide_up(count, page.across);
    const int64_t longer_side = hm_max(down * cell.height, page.across * cell.width);
    page.zoom = hm_max(1, hm_min(MOST_ZOOM, ZOOMED_SIDE / longer_side));
    page.height = down * (cell.height * page.zoom + page.border) + page.border;
    page.width = page.across * (cell.width * page.zoom + page.border) + page.border;
    return page;
}

static hm_status open_png(hm_writer *writer, hm_error *error) {
    const hm_result *result = &writer->result;
    const int64_t count = result->shape.size[0];
    if (result->white == 0)
        return hm_fail(error, HM_BAD_INPUT, "%s: these values are not pictures; write .npy, .h5 or .csv", writer->path);
    if (count == 0 || writer->columns == 0)
        return hm_fail(error, HM_BAD_INPUT, "%s: there is nothing to draw", writer->path);
    const picture cell = picture_of(&result->shape, writer->columns);
    if (cell.channels == 0)
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: a picture has two axes, and may have a third of 1 or 3 channels; write .npy, .h5 or .csv",
                       writer->path);
    sheet *page = writer->state = HM_NEW(&writer->arena, sheet, 1);
    if (!page) return hm_out_of_memory(error);
    *page = lay_out(cell, count);
    if (hm_max(page->height, page->width) > LONGEST_SIDE || page->height * page->width > MOST_PIXELS)
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: a picture of %" PRId64 " x %" PRId64 " pixels is too large; draw fewer rows, or write .npy",
                       writer->path, page->width, page->height);
    const size_t bytes = (size_t)(page->height * page->width * cell.channels);
    page->pixels = hm_alloc(&writer->arena, bytes, 1);
    page->values = HM_NEW(&writer->arena, float, (count * writer->columns));
    if (!page->pixels || !page->values) return hm_out_of_memory(error);
    memset(page->pixels, BORDER_SHADE, bytes);
    return hm_writer_create_file(writer, error);
}

/* NaN is black. */
static png_byte shade(double brightness) { return (png_byte)lrint(255 * fmin(fmax(brightness, 0), 1)); }

static void draw(const hm_writer *writer, int64_t place, double black, double white) {
    const sheet *page = writer->state;
    const picture *cell = &page->cell;
    const int64_t height = cell->height * page->zoom, width = cell->width * page->zoom;
    const int64_t top = page->border + place / page->across * (height + page->border);
    const int64_t left = page->border + place % page->across * (width + page->border);
    for (int64_t y = 0; y < height; y++) {
        png_byte *out = page->pixels + ((top + y) * page->width + left) * cell->channels;
        for (int64_t x = 0; x < width; x++) {
            const int64_t pixel = y / page->zoom * cell->width + x / page->zoom;
            for (int64_t c = 0; c < cell->channels; c++) {
                const int64_t at =
                    cell->channels_first ? c * cell->height * cell->width + pixel : pixel * cell->channels + c;
                *out++ = shade((page->values[place * writer->columns + at] - black) / (white - black));
            }
        }
    }
}

static hm_status append(hm_writer *writer, const void *values, int64_t rows, hm_error *error) {
    (void)error;
    float *to = ((sheet *)writer->state)->values + writer->rows_written * writer->columns;
    for (int64_t i = 0; i < rows * writer->columns; i++) to[i] = (float)hm_writer_value(writer, values, i);
    return HM_OK;
}

static hm_status finish(hm_writer *writer, hm_error *error) {
    const sheet *page = writer->state;
    double black = isnan(writer->result.white) ? NAN : 0, white = writer->result.white;
    for (int64_t i = 0; isnan(writer->result.white) && i < writer->rows_written * writer->columns; i++) {
        black = fmin(black, page->values[i]);
        white = fmax(white, page->values[i]);
    }
    for (int64_t row = 0; row < writer->rows_written; row++) draw(writer, row, black, white);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)page->width,
                       .height = (png_uint_32)page->height,
                       .format = page->cell.channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY};
    if (png_image_write_to_stdio(&image, writer->file, false, page->pixels, 0, NULL)) return HM_OK;
    return hm_fail(error, HM_FAILED, "%s: cannot write: %s", writer->path, image.message);
}

const hm_writer_format hm_writer_png = {.open = open_png, .append = append, .finish = finish};
