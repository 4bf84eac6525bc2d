writer_sources = files('csv.c', 'hdf5.c', 'npy.c', 'png.c', 'writer.c')
