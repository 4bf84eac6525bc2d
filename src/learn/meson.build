sources = files('optimizer.c', 'schedule.c', 'statistics.c', 'trainer.c', 'objectives/likelihood.c',
  'objectives/objectives.c')
