sources = files('../base/error.c')
