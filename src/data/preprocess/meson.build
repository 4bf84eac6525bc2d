preprocess_sources = files('binarize.c', 'contrast.c', 'crop.c', 'downsample.c', 'log_counts.c', 'mask.c', 'moments.c',
  'patches.c', 'pipeline.c', 'principal_axes.c', 'runner.c', 'scale.c', 'space.c', 'square_root.c', 'standardize.c',
  'states.c', 'step.c', 'whiten.c')
