# Without implicit include folders, because strings.h and error.h would hide the C library's.
base_deps = [dependency('glib-2.0', version: '>= 2.74'), cc.find_library('m')]
base_lib = static_library('base',
  'error.c',
  'id-map.c',
  'memory.c',
  'output.c',
  'paths.c',
  'preferences.c',
  'relay.c',
  'sandbox.c',
  'sort.c',
  'span.c',
  'strings.c',
  'text.c',
  'units.c',
  include_directories: includes,
  implicit_include_directories: false,
  dependencies: base_deps,
)
base_dep = declare_dependency(link_with: base_lib, include_directories: includes, dependencies: base_deps)
