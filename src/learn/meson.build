sources = files('confinement.c', 'spectrum.c',
  'lateral.c', 'memories.c', 'optimizer.c',
  'penalties.c', 'recognition.c', 'schedule.c', 'statistics.c', 'trainer.c', 'variance.c', 'objectives/likelihood.c',
  'objectives/objectives.c', 'objectives/pretrain.c')
