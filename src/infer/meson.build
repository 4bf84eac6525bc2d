sources = files('annealing.c', 'batch.c', 'conditional.c', 'directed.c', 'loading.c',
  'ladder.c', 'mean_field.c', 'prediction.c',
  'replicas.c', 'sampling.c', 'tempering.c',
  'samplers/cd.c', 'samplers/fpcd.c', 'samplers/ladders.c', 'samplers/pcd.c', 'samplers/pt.c', 'samplers/ptt.c',
  'samplers/mirror.c', 'samplers/samplers.c', 'samplers/scouts.c')
