sources = files('annealing.c', 'batch.c', 'conditional.c', 'sampling.c', 'samplers/cd.c', 'samplers/fpcd.c', 'samplers/pcd.c', 'samplers/samplers.c')
