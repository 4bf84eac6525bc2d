subdir('readers')
subdir('writers')
sources = reader_sources + writer_sources
