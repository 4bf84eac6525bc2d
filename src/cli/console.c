#include "cli/console.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/duration.h"

enum { BAR_WIDTH = 20 };
static const double BAR_SECONDS = 0.1, FIRST_LOG_SECONDS = 5, LAST_LOG_SECONDS = 300;

static void end_bar(console *self) {
    if (self->bar_shown) fputc('\n', stderr);
    self->bar_shown = false;
}

void console_say(console *self, const char *line) {
    end_bar(self);
    fprintf(stderr, "harmonium: %s\n", line);
}

static void note(void *user, const char *line) { console_say(user, line); }

static void result(void *user, const char *json, const char *text) {
    console *self = user;
    end_bar(self);
    printf(self->json ? "%s\n" : "%s", self->json ? json : text);
    fflush(stdout);
}

static void show(console *self, const hm_progress *progress, double elapsed) {
    const bool ended = progress->done == progress->total;
    const double share = (double)progress->done / (double)progress->total;
    const double each = elapsed / (double)MAX(1, progress->done - self->first_done);
    const double seconds = ended ? elapsed : each * (double)(progress->total - progress->done);
    hm_arena scratch = {0};
    char bar[BAR_WIDTH + 4] = "", line[256];
    if (self->terminal)
        snprintf(bar, sizeof bar, "[%-*.*s] ", BAR_WIDTH, (int)(share * BAR_WIDTH), "####################");
    snprintf(line, sizeof line, "%s %s%3d%%  %s %s  %s", progress->task, bar, (int)(100 * share),
             hm_duration_text(&scratch, seconds), ended ? "taken" : "left", progress->detail);
    hm_arena_free(&scratch);
    if (!self->terminal) {
        console_say(self, line);
        return;
    }
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 79, line);
    self->bar_shown = true;
    if (ended) end_bar(self);
}

static void progress(void *user, const hm_progress *progress) {
    console *self = user;
    const double now = hm_now();
    if (strcmp(progress->task, self->task) != 0 || progress->done < self->last_done) {
        end_bar(self);
        snprintf(self->task, sizeof self->task, "%s", progress->task);
        self->first_done = progress->done;
        self->started_at = self->shown_at = now;
    }
    self->last_done = progress->done;
    /* A log's lines grow further apart as the task goes on. A task that ends before its first line needs none. */
    const double elapsed = now - self->started_at;
    const double gap = self->terminal ? BAR_SECONDS : MIN(MAX(FIRST_LOG_SECONDS, elapsed / 4), LAST_LOG_SECONDS);
    if (now - self->shown_at < gap && !(progress->done == progress->total && self->shown_at > self->started_at)) return;
    self->shown_at = now;
    show(self, progress, elapsed);
}

hm_listener console_listener(console *self, bool json) {
    *self = (console){.json = json, .terminal = isatty(STDERR_FILENO)};
    return (hm_listener){self, note, progress, result};
}
