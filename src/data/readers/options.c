#include "data/readers/options.h"

#include "job/words.h"

hm_status hm_refuse_idle_options(const hm_reader *reader, const char *format, const char *const *heeded,
                                 hm_error *error) {
    const hm_read_options *options = &reader->reading->options;
    const struct {
        const char *name;
        bool given;
    } keys[] = {{"key", reader->reading->key},  {"id", options->id},
                {"header", options->header},    {"skip", options->skip},
                {"decimal", options->decimal},  {"separator", options->separator},
                {"width", options->width},      {"zero_based", options->zero_based},
                {"alphabet", options->alphabet}};
    for (size_t i = 0; i < HM_COUNT(keys); i++)
        if (keys[i].given && hm_word_index(heeded, keys[i].name) < 0)
            return hm_reader_refuse(reader, error, "it is read as %s, where `%s` has no effect; leave it out", format,
                                    keys[i].name);
    return HM_OK;
}
