writer_sources = files('csv.c', 'fasta.c', 'hdf5.c', 'npy.c', 'png.c', 'words.c', 'writer.c')
