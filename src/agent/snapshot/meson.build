agent_sources += files('calls.c', 'capture.c', 'errand.c', 'snapshot.c')
