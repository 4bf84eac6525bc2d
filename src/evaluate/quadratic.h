/* Models with real units on both sides. Their energy is a quadratic form, which need not be positive. Local. */
#pragma once
#include "model/model.h"

bool hm_is_all_gaussian(const hm_model *model);
/* HM_BAD_INPUT unless Z is sure to be finite. Where all units are Gaussian, also sets `log_z`. */
HM_MUST_CHECK hm_status hm_integrate_quadratic(const hm_model *model, double *log_z, hm_error *error);
