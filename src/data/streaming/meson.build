streaming_sources = files('cursor.c', 'disk.c', 'seeker.c', 'transfer.c', 'windows.c')
