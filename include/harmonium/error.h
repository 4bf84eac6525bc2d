/* How Harmonium's functions fail. They never print and never exit. */
#pragma once

#define HM_API __attribute__((visibility("default")))
#define HM_MUST_CHECK __attribute__((warn_unused_result))

/* The values are the command's exit statuses. */
typedef enum {
    HM_OK = 0,
    HM_FAILED = 1,    /* the machine failed, or training diverged */
    HM_BAD_INPUT = 2, /* the job, the data or the request is wrong */
    HM_STOPPED = 75,  /* stopped early with its progress saved */
} hm_status;

/* Filled in whenever a function returns anything but HM_OK. The message is one line: the place, then the cause. */
typedef struct {
    hm_status status;
    char message[2048];
} hm_error;
