executable('bench-store', 'bench-store.c', dependencies: store_dep)
executable('paint', 'paint.c', dependencies: [import_dep, draw_dep])
