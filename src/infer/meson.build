sources = files('annealing.c', 'batch.c', 'sampling.c', 'samplers/cd.c', 'samplers/pcd.c', 'samplers/samplers.c')
