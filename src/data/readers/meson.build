reader_sources = files('convert.c', 'hdf5.c', 'idx.c', 'npy.c', 'packed.c', 'reader.c', 'stream.c')
