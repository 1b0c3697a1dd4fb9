ingest_deps = [store_dep, symbols_dep]
ingest_lib = static_library('ingest',
  'ingest.c',
  'metrics-children.c',
  'metrics.c',
  'off-cpu.c',
  'samples.c',
  'sched.c',
  'slices.c',
  'sorter.c',
  'symbolise.c',
  'threads.c',
  'warnings.c',
  include_directories: includes,
  implicit_include_directories: false,
  dependencies: ingest_deps,
)
ingest_dep = declare_dependency(link_with: ingest_lib, include_directories: includes, dependencies: ingest_deps)
