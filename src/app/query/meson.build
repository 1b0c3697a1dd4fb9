query_sources = files('query-page.c', 'schema-list.c')
