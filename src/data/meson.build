subdir('preprocess')
subdir('readers')
subdir('streaming')
subdir('writers')
sources = files('column_names.c', 'dataset.c', 'encoding.c', 'feeder.c', 'loader.c', 'survey.c', 'splits.c', 'matrix.c', 'preprocess.c', 'shuffle.c', 'source.c') + preprocess_sources + reader_sources + writer_sources
sources += streaming_sources
