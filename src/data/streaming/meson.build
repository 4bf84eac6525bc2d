streaming_sources = files('seeker.c', 'transfer.c')
