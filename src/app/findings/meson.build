findings_sources = files('card.c', 'marks.c', 'show.c', 'view.c')
