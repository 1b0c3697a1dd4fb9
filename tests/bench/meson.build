executable('bench-store', 'bench-store.c', dependencies: store_dep)
