snapshot_export_sources = files('snapshot-text.c')
