html_sources = files('report.c', 'secrets.c')
