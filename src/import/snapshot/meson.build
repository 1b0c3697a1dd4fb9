snapshot_import_sources = files('agent-snapshot.c', 'diagnose-tools.c')
