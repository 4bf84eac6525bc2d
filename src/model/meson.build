sources = files('model.c', 'connections/connections.c', 'connections/dense.c', 'units/bernoulli.c', 'units/units.c')
