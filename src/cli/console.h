/* Results go to standard output. Progress goes to standard error: as a bar on a terminal, as sparse lines in a log. */
#pragma once
#include <harmonium/listener.h>
#include <stdbool.h>

typedef struct {
    bool json, terminal, bar_shown;
    char task[64];
    int64_t first_done, last_done;
    double started_at, shown_at;
} console;

hm_listener console_listener(console *self, bool json);
/* Ends the bar's line, if there is one, and prints this one. */
void console_say(console *self, const char *line);
