#include "model/connections/connections.h"

extern const hm_connection_type hm_connection_dense;

const hm_connection_type *const hm_connection_types[] = {&hm_connection_dense, NULL};
