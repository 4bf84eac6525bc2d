/* The result of `status`, as a table with a line for each run. */
#pragma once
#include "report/results.h"

hm_describer hm_describe_status;
