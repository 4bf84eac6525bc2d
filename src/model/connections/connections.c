#include "model/connections/connections.h"

const hm_connection_type *const hm_connection_types[] = {&hm_connection_dense, &hm_connection_lateral, NULL};
