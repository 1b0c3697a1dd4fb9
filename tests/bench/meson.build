executable('generate', 'generate.c', dependencies: store_dep)
if get_option('gui')
  executable('bench-window', 'window.c', link_with: driver_lib, dependencies: driver_deps)
endif
