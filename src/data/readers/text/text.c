#include "data/readers/text/text.h"

#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#define UTF8_MARK "\xEF\xBB\xBF"
enum { END_BYTES = 1 + HM_TEXT_PADDING }; /* with a last newline */

static bool is_utf16(const hm_stream *stream) {
    return hm_stream_holds(stream, 0, "\xFF\xFE") || hm_stream_holds(stream, 0, "\xFE\xFF");
}

bool hm_stream_is_text(const hm_stream *stream) {
    return is_utf16(stream) || !memchr(stream->head, 0, stream->head_size);
}

/* Faults on small pages would take a sixth of the time of reading a table. */
static void ask_for_huge_pages(char *start, size_t size) {
    enum { HUGE_PAGE = 2 << 20 };
    const size_t skipped = -(uintptr_t)start % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE) madvise(start + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static hm_status read_bytes(hm_stream *stream, hm_text *text, hm_error *error) {
    for (size_t size = 0, room = (size_t)stream->file_bytes + 1;; room *= 2) {
        char *grown = realloc(text->start, room + END_BYTES);
        if (!grown) return hm_out_of_memory(error);
        text->start = grown;
        if (!stream->gzipped) ask_for_huge_pages(grown, room); /* which would keep it from growing in place */
        size_t got = 0;
        HM_TRY(hm_stream_read_up_to(stream, grown + size, room - size, &got, error));
        size += got;
        text->end = grown + size;
        if (size < room) return hm_stream_end(stream, error);
    }
}

static hm_status decode_utf16(hm_text *text, hm_error *error) {
    char *encoded = text->start, *in = encoded;
    size_t left = (size_t)(text->end - encoded), room = left / 2 * 3;
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)decoder == -1) return hm_fail(error, HM_FAILED, "%s: this system cannot decode UTF-16", text->path);
    text->start = text->end = malloc(room + END_BYTES);
    if (text->start) iconv(decoder, &in, &left, &text->end, &room);
    iconv_close(decoder);
    free(encoded);
    if (!text->start) return hm_out_of_memory(error);
    return left ? hm_text_refuse(text, text->end, error, "the UTF-16 text is damaged or cut off") : HM_OK;
}

/* Python's csv module on Windows ends lines with CR CR LF. */
static void unify_line_ends(hm_text *text) {
    *text->end = '\0';
    char *out = memchr(text->start, '\r', (size_t)(text->end - text->start));
    if (!out) return;
    for (const char *in = out; in < text->end;) {
        const size_t returns = strspn(in, "\r");
        in += returns;
        if (*in != '\n') out = (char *)memset(out, '\n', returns) + returns;
        const char *next = memchr(in, '\r', (size_t)(text->end - in));
        const size_t size = (size_t)((next ? next : text->end) - in);
        out = (char *)memmove(out, in, size) + size;
        in += size;
    }
    text->end = out;
}

hm_status hm_text_read(hm_stream *stream, hm_text *text, hm_error *error) {
    *text = (hm_text){.path = stream->path};
    HM_TRY(read_bytes(stream, text, error));
    if (is_utf16(stream)) HM_TRY(decode_utf16(text, error));
    const size_t mark = strlen(UTF8_MARK);
    if (hm_span_size(hm_text_all(text)) >= mark && memcmp(text->start, UTF8_MARK, mark) == 0) {
        text->end -= mark;
        memmove(text->start, text->start + mark, hm_span_size(hm_text_all(text)));
    }
    unify_line_ends(text);
    if (text->end == text->start || text->end[-1] != '\n') *text->end++ = '\n';
    memset(text->end, 0, HM_TEXT_PADDING);
    const char *zero = rawmemchr(text->start, 0);
    return zero == text->end ? HM_OK : hm_text_refuse(text, zero, error, "a zero byte, which text never holds");
}

hm_status hm_text_load(const char *path, hm_text *text, hm_error *error) {
    hm_stream stream = {0};
    *text = (hm_text){0};
    hm_status status = hm_stream_open(&stream, path, error);
    if (status == HM_OK) status = hm_text_read(&stream, text, error);
    hm_stream_close(&stream);
    return status;
}

int64_t hm_text_count(hm_span span, char character) {
    int64_t count = 0;
    for (const char *at = span.start; at < span.end;) {
        uint8_t some = 0; /* so narrow that the loop is vectorised by bytes */
        for (const char *end = at + hm_min(span.end - at, 3 << 6); at < end; at++) some += *at == character;
        count += some;
    }
    return count;
}

void hm_text_locate(const hm_text *text, const char *at, hm_error *error) {
    hm_error_prefix(error, "%s: line %" PRId64, text->path, hm_text_count((hm_span){text->start, at}, '\n') + 1);
}
