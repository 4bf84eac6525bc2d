subdir('preprocess')
subdir('readers')
subdir('streaming')
subdir('writers')
sources = files('column_names.c', 'dataset.c', 'encoding.c', 'feeder.c', 'fingerprint.c', 'fitting.c', 'intake.c',
  'join.c', 'loader.c', 'matrix.c', 'matrix_read.c', 'pairing.c', 'shuffle.c', 'source.c', 'splits.c', 'survey.c', 'weights.c') + preprocess_sources + reader_sources + writer_sources
sources += streaming_sources
