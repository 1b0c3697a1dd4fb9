snapshot_sources = files('threads-page.c')
