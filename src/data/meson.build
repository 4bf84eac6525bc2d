subdir('readers')
subdir('writers')
sources = files('dataset.c', 'matrix.c', 'preprocess.c', 'shuffle.c', 'source.c') + reader_sources + writer_sources
