/* The bytes of a file, in order, unpacked if it is gzipped. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

#include "base/error.h"

/* A member of an archive, whose bytes a stream gives in place of the file's. */
typedef struct {
    hm_status (*read_up_to)(void *owner, void *bytes, size_t size, size_t *got, hm_error *error);
    void *owner;
    int64_t left; /* as the archive claims */
} hm_member;

enum { HM_DEFLATE_BEST_RATIO = 1032 };

/* Starts as {0}. */
typedef struct {
    const char *path;
    gzFile file;
    const hm_member *member; /* usually NULL */
    bool gzipped;
    int64_t file_bytes;
    size_t head_size;
    unsigned char head[4096 + 8]; /* a copy of the first bytes, for telling the format; then zeros */
} hm_stream;

/* `path` must outlive the stream, which must be closed even if this fails. */
HM_MUST_CHECK hm_status hm_stream_open(hm_stream *stream, const char *path, hm_error *error);
bool hm_stream_holds(const hm_stream *stream, size_t offset, const char *signature);
/* Fewer than `size` bytes only at the end of the file. */
HM_MUST_CHECK hm_status hm_stream_read_up_to(hm_stream *stream, void *bytes, size_t size, size_t *got, hm_error *error);
/* All `size` bytes, or the file is cut off. */
HM_MUST_CHECK hm_status hm_stream_read(hm_stream *stream, void *bytes, size_t size, hm_error *error);
/* Fails unless exactly `size` bytes remain, as far as that can be told without reading them. */
HM_MUST_CHECK hm_status hm_stream_expect(const hm_stream *stream, int64_t size, hm_error *error);
/* Fails if any bytes remain, or gzip's checksum is wrong or missing. */
HM_MUST_CHECK hm_status hm_stream_end(hm_stream *stream, hm_error *error);
void hm_stream_close(hm_stream *stream);
