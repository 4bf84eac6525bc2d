sources = files('copies.c', 'layer.c', 'model.c', 'views.c', 'connections/connections.c', 'connections/dense.c',
  'connections/lateral.c', 'units/bernoulli.c',
  'units/gaussian.c', 'units/rectified.c', 'units/softmax.c', 'units/units.c')
