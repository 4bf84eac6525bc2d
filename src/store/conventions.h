/* What other programs mean by the groups and attributes that they put in HDF5 files. Private to store/. */
#pragma once
#include "store/dataset.h"
#include "store/file.h"

/* Whether a group, named without a final slash, holds a sparse matrix in SciPy's layout or in MATLAB's. */
bool hm_h5_is_sparse(hm_h5_task *task, const char *group);
/* If the task's name is such a group, fills in the layout's shape and parts. */
bool hm_h5_describe_sparse(hm_h5_task *task, hm_arena *arena, hm_dataset_layout *layout);
/* Fails if MATLAB marks the dataset as something other than the numbers that it holds. */
void hm_h5_check_matlab_class(hm_h5_task *task, hid_t dataset);
